//! Prints an Arrow batch in a format of your choice:
//!
//! ```text
//! cargo run -p bucketline-encode --example print_batch -- csv
//! ```

use std::{io::Write, sync::Arc};

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use bucketline_encode::{Encoder, Encoding};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let format = std::env::args().nth(1).unwrap_or("ndjson".into()).parse()?;
    let ids: ArrayRef = Arc::new(Int64Array::from(vec![1, 2, 3]));
    let notes: ArrayRef = Arc::new(StringArray::from(vec![Some("a, b"), Some(""), None]));

    let mut encoder = Encoder::new(Encoding::new(format, None)?);
    encoder.write(&RecordBatch::try_from_iter([("id", ids), ("note", notes)])?.into())?;
    Ok(std::io::stdout().write_all(&encoder.finish()?.concat())?)
}

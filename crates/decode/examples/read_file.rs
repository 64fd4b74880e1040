//! Decodes a file of any format, and prints the columns and the number of rows of each block:
//!
//! ```text
//! cargo run -p bucketline-decode --example read_file -- examples/orders.csv
//! ```

use std::sync::Arc;

use bucketline_core::{Position, Result};
use bucketline_decode::{Decoded, Options, Splitter};
use bucketline_schema::Overrides;
use bytes::Bytes;

fn main() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or("examples/orders.csv".into());
    let (input, asked) = (Arc::new(Bytes::from(std::fs::read(&path)?)), Overrides::default());
    for block in Splitter::open(&path, input, &Options::default(), vec![], Position::default())? {
        let block = block?;
        let columns = block.observe(&asked)?.resolve(&asked)?;
        if let Decoded::Chunk(output) = block.decode(&columns)? {
            println!("{}{} rows", columns.to_text(), output.chunk.rows());
        }
    }
    Ok(())
}

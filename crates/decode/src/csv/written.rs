//! CSV that Bucketline wrote, whose types are known and need no inference.

use std::collections::HashMap;

use arrow_schema::DataType;
use bucketline_core::Result;
use bucketline_schema::{Chunk, Columns, Kind, Overrides, Shape};

use super::CsvRecords;
use crate::{Decoded, Output, block::Origin, stored::StoredRecords, table, text::quote};

/// The columns of a header with these `names`. One that `types` lacks is text.
pub(super) fn columns(names: &[String], types: &[(String, Kind)]) -> Result<Columns> {
    readable(names, types, true)
}

fn readable(names: &[String], types: &[(String, Kind)], with_times: bool) -> Result<Columns> {
    let types: HashMap<_, _> = types.iter().map(|it| (&it.0, &it.1)).collect();
    let line = |name: &String| match types.get(name) {
        Some(kind) if is_parsed(kind, with_times) => format!("{}: {kind}\n", quote(name)),
        Some(Kind::Plain(_)) | None => format!("{}: string\n", quote(name)),
        Some(_) => format!("{}: json\n", quote(name)),
    };
    let text: String = names.iter().map(line).collect();
    Shape::default().resolve(&Overrides::from_schema_text(&text)?)
}

/// Whether every value of `kind` can be read from its text.
fn is_parsed(kind: &Kind, with_times: bool) -> bool {
    use DataType::*;
    match kind {
        Kind::Plain(Utf8 | Boolean | Float32 | Float64) => true,
        Kind::Plain(Date32 | Timestamp(..)) => with_times,
        Kind::Plain(Decimal128(_, scale)) => *scale >= 0,
        Kind::Plain(other) => other.is_integer(),
        Kind::List(item) => is_parsed(item, with_times),
        Kind::Struct(fields) => fields.iter().all(|(_, it)| is_parsed(it, with_times)),
        Kind::Map(..) => false,
        Kind::Unseen | Kind::EmptyObject | Kind::Json => true,
    }
}

impl CsvRecords {
    /// The records in their own `columns`, to be treated as those of Parquet are.
    pub(super) fn stored(&self, origin: &Origin, columns: &Columns) -> Result<StoredRecords> {
        let origin = Origin { constants: Vec::new(), rejects: false, ..origin.clone() };
        // Years past 9999 are written, but can only be read as text.
        let decoded = table::decode(self, &origin, columns).or_else(|_| {
            let types = self.header.options.types.as_deref().unwrap_or_default();
            table::decode(self, &origin, &readable(&self.header.names, types, false)?)
        });
        let Decoded::Chunk(Output { chunk: Chunk::Batch(batch), .. }) = decoded? else {
            unreachable!("each name of the header has a column of a chosen type")
        };
        let (names, rows_before) = (self.header.names[..].into(), self.text.lines_before);
        Ok(StoredRecords { batch, names, rows_before })
    }
}

//! What the formats with fixed columns ask of a chunk.

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};
use bucketline_core::{Error, Result};
use bucketline_schema::Chunk;

/// The columns of one object, which its first batch fixes.
pub(crate) struct Table {
    format: &'static str,
    first: Option<SchemaRef>,
}

impl Table {
    pub(crate) fn new(format: &'static str) -> Self {
        Self { format, first: None }
    }

    /// The batch in `chunk`, if the object can take it.
    pub(crate) fn admit<'a>(&mut self, chunk: &'a Chunk) -> Result<&'a RecordBatch> {
        let format = self.format;
        let Chunk::Batch(batch) = chunk else {
            return Err(Error::config(format!("{format} takes typed batches, not JSON text")));
        };
        if batch.num_columns() == 0 && batch.num_rows() > 0 {
            return Err(Error::data(format!(
                "{format} cannot hold records that have no fields: use --to ndjson"
            )));
        }
        match change(self.first.get_or_insert_with(|| batch.schema()), batch.schema_ref()) {
            None => Ok(batch),
            Some(change) => Err(Error::drift(format!(
                "the columns changed inside one {format} object: {change}"
            ))),
        }
    }
}

fn change(first: &Schema, next: &Schema) -> Option<String> {
    let (first, next) = (first.fields(), next.fields());
    (first != next).then(|| match first.iter().zip(next).find(|(first, next)| first != next) {
        Some((first, next)) => format!("{first} became {next}"),
        None => format!("{} columns became {}", first.len(), next.len()),
    })
}

//! What the formats with fixed columns ask of a chunk.

use arrow_array::{RecordBatch, new_null_array};
use arrow_schema::{DataType, SchemaRef};
use bucketline_core::{Error, Result};
use bucketline_schema::{Chunk, column_change};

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
    pub(crate) fn admit(&mut self, chunk: &Chunk) -> Result<RecordBatch> {
        let format = self.format;
        let Chunk::Batch(batch) = chunk else {
            return Err(Error::config(format!("{format} takes typed batches, not JSON text")));
        };
        let batch = match (batch.num_columns(), batch.num_rows()) {
            (0, rows @ 1..) => placeholder(rows),
            _ => batch.clone(),
        };
        match column_change(self.first.get_or_insert_with(|| batch.schema()), batch.schema_ref()) {
            None => Ok(batch),
            Some(change) => Err(Error::drift(format!(
                "the columns changed inside one {format} object: {change}"
            ))),
        }
    }
}

/// Records without fields still count, and a table needs a column to hold their number.
fn placeholder(rows: usize) -> RecordBatch {
    let nulls = new_null_array(&DataType::Utf8, rows);
    RecordBatch::try_from_iter([("_empty", nulls)]).expect("one column is a valid batch")
}

use arrow_array::RecordBatch;
use bytes::Bytes;

/// The key of the field metadata that marks a string column as JSON text. Its value is `"true"`.
pub const JSON_TEXT_KEY: &str = "bucketline:json";

/// Some records on their way from a decoder to an encoder.
#[derive(Clone, Debug)]
pub enum Chunk {
    /// Typed columns.
    Batch(RecordBatch),
    /// JSON records that pass through with their digits and keys as they were.
    Json(JsonLines),
}

impl Chunk {
    /// The number of records.
    pub fn rows(&self) -> usize {
        match self {
            Self::Batch(batch) => batch.num_rows(),
            Self::Json(lines) => lines.rows(),
        }
    }
}

impl From<RecordBatch> for Chunk {
    fn from(batch: RecordBatch) -> Self {
        Self::Batch(batch)
    }
}

/// Valid JSON objects, each on one line that ends in `\n`.
#[derive(Clone, Debug)]
pub struct JsonLines {
    bytes: Bytes,
    rows: usize,
}

impl JsonLines {
    /// Wraps `rows` lines that the caller has checked.
    pub fn from_checked(bytes: Bytes, rows: usize) -> Self {
        Self { bytes, rows }
    }

    /// The lines.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// The number of lines.
    pub fn rows(&self) -> usize {
        self.rows
    }
}

use arrow_array::{Array, RecordBatch};
use bytes::Bytes;
use memchr::{memchr, memchr_iter, memmem, memrchr};

use crate::json::members;

/// The key of the field metadata that marks a string column as JSON text. Its value is `"true"`.
pub const JSON_TEXT_KEY: &str = "bucketline:json";

/// The property of an Avro field that holds its column's name, where Avro forbids that name.
pub const AVRO_NAME_KEY: &str = "bucketline:name";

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

    /// The `len` records from `offset` on, sharing this chunk's memory.
    ///
    /// # Panics
    ///
    /// If the range reaches past the last record.
    #[must_use]
    pub fn slice(&self, offset: usize, len: usize) -> Self {
        match self {
            Self::Batch(batch) => Self::Batch(batch.slice(offset, len)),
            Self::Json(lines) => Self::Json(lines.slice(offset, len)),
        }
    }

    /// The bytes that the records take. A slice counts only its own part.
    pub fn memory_size(&self) -> usize {
        let size = |array: &dyn Array| {
            let used = array.to_data().get_slice_memory_size();
            used.unwrap_or_else(|_| array.get_buffer_memory_size())
        };
        match self {
            Self::Batch(batch) => batch.columns().iter().map(|array| size(array)).sum(),
            Self::Json(lines) => lines.bytes.len(),
        }
    }

    /// Whether there is a column, or a top-level key, of this name in any ASCII letter case.
    pub fn has_column(&self, name: &str) -> bool {
        match self {
            Self::Batch(batch) => {
                batch.schema_ref().fields().iter().any(|it| it.name().eq_ignore_ascii_case(name))
            }
            Self::Json(lines) => lines.has_key(name),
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

    fn slice(&self, offset: usize, rows: usize) -> Self {
        assert!(offset + rows <= self.rows, "the slice reaches past the last record");
        let after = |start: usize, lines: usize| {
            let mut ends = memchr_iter(b'\n', &self.bytes[start..]);
            lines.checked_sub(1).and_then(|last| ends.nth(last)).map_or(start, |at| start + at + 1)
        };
        let start = after(0, offset);
        let end = if offset + rows == self.rows { self.bytes.len() } else { after(start, rows) };
        Self { bytes: self.bytes.slice(start..end), rows }
    }

    /// Parses only the lines that hold the quoted name, or an escape that could hide it.
    fn has_key(&self, name: &str) -> bool {
        let quoted = serde_json::Value::from(name).to_string().to_ascii_lowercase();
        let is_plain = name.is_ascii() && !name.contains('/');
        let escape = if is_plain { "\\u00" } else { "\\" };
        let lowered = self.bytes.to_ascii_lowercase();
        [quoted.as_str(), escape].into_iter().any(|needle| {
            let finder = memmem::Finder::new(needle);
            let mut end = 0;
            while let Some(at) = finder.find(&lowered[end..]).map(|at| end + at) {
                let start = memrchr(b'\n', &lowered[..at]).map_or(0, |end| end + 1);
                end = memchr(b'\n', &lowered[at..]).map_or(lowered.len(), |end| at + end);
                let mut keys = members(&self.bytes[start..end]);
                if keys.any(|(key, _)| key.eq_ignore_ascii_case(name.as_bytes())) {
                    return true;
                }
            }
            false
        })
    }
}

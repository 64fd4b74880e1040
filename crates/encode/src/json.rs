//! NDJSON, JSONL and JSON arrays.

use std::borrow::Cow;

use arrow_array::RecordBatch;
use bucketline_core::Result;
use bucketline_schema::{
    Chunk, JsonLines,
    json::{self, Layout},
};
use bytes::Bytes;

use crate::{
    slices,
    text::{Emit, TextFormat},
};

/// Renders each row of `batch` as a JSON object on a line of its own, with its values spelled as
/// [`bucketline_schema::json`] says.
pub fn json_lines(batch: &RecordBatch) -> Result<JsonLines> {
    let mut text = Vec::new();
    render(batch, |lines| {
        text.extend_from_slice(&lines);
        Ok(())
    })?;
    Ok(JsonLines::from_checked(text.into(), batch.num_rows()))
}

/// Gives `emit` the lines of `batch` in order, some at a time.
fn render(batch: &RecordBatch, mut emit: impl FnMut(Bytes) -> Result<()>) -> Result<()> {
    let layout = Layout::lines(batch)?;
    let lines = |rows, out: &mut Vec<u8>| {
        layout.write(rows, out);
        Ok(())
    };
    slices::render_ranges(batch.num_rows(), lines, |_, lines| emit(lines))
}

/// If the JSON value from `start` on is a string, replaces it with its text.
pub(crate) fn unquote(start: usize, out: &mut Vec<u8>) -> Result<()> {
    if out[start] != b'"' {
        return Ok(());
    }
    if let Cow::Owned(text) = json::unquote(&out[start..])? {
        out.splice(start.., text);
    } else {
        out.pop();
        out.remove(start);
    }
    Ok(())
}

pub(crate) struct Json {
    is_array: bool,
    has_records: bool,
}

impl Json {
    pub(crate) fn new(is_array: bool) -> Self {
        Self { is_array, has_records: false }
    }

    /// Puts the opening bracket or a comma before each line.
    fn elements(&mut self, lines: &[u8]) -> Bytes {
        let count = memchr::memchr_iter(b'\n', lines).count();
        let (mut text, mut start) = (Vec::with_capacity(lines.len() + count), 0);
        for end in memchr::memchr_iter(b'\n', lines) {
            text.extend_from_slice(if self.has_records { b",\n" } else { b"[\n" });
            text.extend_from_slice(&lines[start..end]);
            self.has_records = true;
            start = end + 1;
        }
        text.into()
    }
}

impl TextFormat for Json {
    fn write(&mut self, chunk: &Chunk, emit: Emit<'_>) -> Result<()> {
        let mut write =
            |lines: Bytes| emit(if self.is_array { self.elements(&lines) } else { lines });
        match chunk {
            Chunk::Batch(batch) => render(batch, write),
            Chunk::Json(lines) => write(lines.bytes().clone()),
        }
    }

    fn end(&self) -> &'static str {
        match (self.is_array, self.has_records) {
            (false, _) => "",
            (true, false) => "[]\n",
            (true, true) => "\n]\n",
        }
    }
}

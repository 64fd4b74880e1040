//! NDJSON, JSONL and JSON arrays.

mod number;
mod scalar;
mod string;
mod time;
mod value;

use arrow_array::RecordBatch;
use bucketline_core::Result;
use bucketline_schema::{Chunk, JsonLines};
use bytes::Bytes;
use rayon::prelude::*;

use self::value::Object;
use crate::{Encoding, Format, compress::Compressor, encoder::FormatEncoder, output::Output};

/// The text that one task renders. Less is not worth a hand-over to another thread.
const SLICE: usize = 256 << 10;

/// Renders each row of `batch` as a JSON object on a line of its own.
///
/// Nulls are explicit. Decimals are bare numbers, and floats have the fewest digits that read back
/// the same. NaN and the infinities are the strings `NaN`, `Infinity` and `-Infinity`. Binary is
/// base64. Dates, times and durations are in ISO 8601 form, and a timestamp with a zone is given in
/// UTC. A map is an object, whose keys are the text of their values. A string field marked with
/// [`JSON_TEXT_KEY`](bucketline_schema::JSON_TEXT_KEY) gives the JSON that it holds; text there
/// that is not JSON stays a string.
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
    let rows = batch.num_rows();
    let object = Object::new(batch.schema_ref().fields(), batch.columns(), rows)?;
    // Each round tells the next how long a line is.
    let (mut done, mut first) = (0, Vec::with_capacity(1024));
    while done < rows && first.len() < SLICE / 32 {
        write_line(&object, done, &mut first);
        done += 1;
    }
    let mut line = first.len().div_ceil(done.max(1));
    emit(fitted(first))?;
    while done < rows {
        let step = SLICE.div_ceil(line);
        let end = rows.min(done + step * 4 * rayon::current_num_threads());
        let slice = |start: usize| {
            let range = start..end.min(start + step);
            let mut text = Vec::with_capacity(range.len() * (line + line / 8));
            range.for_each(|row| write_line(&object, row, &mut text));
            fitted(text)
        };
        let texts: Vec<_> = match end - done <= step {
            true => vec![slice(done)],
            false => (done..end).into_par_iter().step_by(step).map(slice).collect(),
        };
        line = texts.iter().map(Bytes::len).sum::<usize>().div_ceil(end - done);
        done = end;
        texts.into_iter().try_for_each(&mut emit)?;
    }
    Ok(())
}

/// Gives back spare capacity, if there is so much that the length would misstate the memory.
fn fitted(mut text: Vec<u8>) -> Bytes {
    text.shrink_to(text.len() + text.len() / 4);
    text.into()
}

fn write_line(object: &Object<'_>, row: usize, out: &mut Vec<u8>) {
    object.write(row, out);
    out.push(b'\n');
}

pub(crate) struct JsonEncoder {
    is_array: bool,
    has_records: bool,
    compressor: Compressor,
}

impl JsonEncoder {
    pub(crate) fn new(encoding: Encoding) -> Self {
        Self {
            is_array: encoding.format() == Format::Json,
            has_records: false,
            compressor: Compressor::new(encoding.compression()),
        }
    }

    fn write_lines(&mut self, lines: Bytes, output: &mut Output) -> Result<()> {
        let text = if self.is_array { self.elements(&lines) } else { lines };
        self.compressor.write(text, output)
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

impl FormatEncoder for JsonEncoder {
    fn write(&mut self, chunk: &Chunk, output: &mut Output) -> Result<()> {
        match chunk {
            Chunk::Batch(batch) => render(batch, |lines| self.write_lines(lines, output)),
            Chunk::Json(lines) => self.write_lines(lines.bytes().clone(), output),
        }
    }

    fn flush(&mut self, output: &mut Output) -> Result<()> {
        self.compressor.flush(output)
    }

    fn finish(mut self: Box<Self>, output: &mut Output) -> Result<()> {
        if self.is_array {
            let end = if self.has_records { "\n]\n" } else { "[]\n" };
            self.compressor.write(end.into(), output)?;
        }
        self.compressor.finish(output)
    }

    fn memory_size(&self) -> usize {
        self.compressor.memory_size()
    }

    fn remaining_size(&self) -> u64 {
        self.compressor.remaining_size()
    }
}

//! `string_body`: the `body` field of each record, as a line.

use std::sync::Once;

use arrow_array::{Array, RecordBatch, cast::AsArray};
use bucketline_core::{Error, Result};
use bucketline_schema::{
    Chunk, JsonLines, Kind,
    json::{Binary, members, writer},
};
use bytes::Bytes;
use memchr::memchr_iter;

use crate::{
    json::unquote,
    slices::render,
    text::{Emit, TextFormat},
};

pub(crate) struct Bodies;

impl TextFormat for Bodies {
    fn write(&mut self, chunk: &Chunk, emit: Emit<'_>) -> Result<()> {
        let emit = |rows, text: Bytes| {
            if memchr_iter(b'\n', &text).count() > rows {
                warn_of_line_breaks();
            }
            emit(text)
        };
        match chunk {
            _ if chunk.rows() == 0 => Ok(()),
            Chunk::Batch(batch) => of_batch(batch, emit),
            Chunk::Json(lines) => of_json(lines, emit),
        }
    }
}

fn of_batch(batch: &RecordBatch, emit: impl FnMut(usize, Bytes) -> Result<()>) -> Result<()> {
    let (at, field) = batch.schema_ref().column_with_name("body").ok_or_else(no_body)?;
    let (column, rows) = (batch.column(at), batch.num_rows());
    if let Some(texts) = column.as_string_opt::<i32>()
        && texts.null_count() == 0
        && Kind::of(field) != Kind::Json
    {
        let line = |row, out: &mut Vec<u8>| {
            out.extend_from_slice(texts.value(row).as_bytes());
            out.push(b'\n');
            Ok(())
        };
        return render(rows, line, emit);
    }
    let write = writer(field, column, Binary::Base64)?;
    let line = |row, out: &mut Vec<u8>| {
        let start = out.len();
        write(row, out);
        end_line(start, out)
    };
    render(rows, line, emit)
}

fn of_json(lines: &JsonLines, emit: impl FnMut(usize, Bytes) -> Result<()>) -> Result<()> {
    let text = lines.bytes();
    let starts = memchr_iter(b'\n', text).map(|end| end + 1);
    let starts: Vec<_> = [0].into_iter().chain(starts).collect();
    let line = |row: usize, out: &mut Vec<u8>| {
        let (record, start) = (&text[starts[row]..starts[row + 1]], out.len());
        out.extend_from_slice(body_of(record)?);
        end_line(start, out)
    };
    render(starts.len() - 1, line, emit)
}

/// The JSON of a record's body.
fn body_of(record: &[u8]) -> Result<&[u8]> {
    let mut bodies = members(record).filter(|(name, _)| **name == *b"body");
    match (bodies.next(), bodies.next()) {
        (Some((_, body)), None) => Ok(body),
        (None, _) => Err(no_body()),
        _ => Err(Error::data("a record has a duplicate field `body`: use --to ndjson")),
    }
}

/// Turns the JSON value from `start` on into a line.
fn end_line(start: usize, out: &mut Vec<u8>) -> Result<()> {
    if out[start..] == *b"null" {
        return Err(no_body());
    }
    unquote(start, out)?;
    out.push(b'\n');
    Ok(())
}

fn no_body() -> Error {
    Error::data(
        "a record's field `body` is missing or null, and string_body writes only that field: \
         use --to ndjson, or --from text to take each input line as a body",
    )
}

fn warn_of_line_breaks() {
    static WARNING: Once = Once::new();
    WARNING.call_once(|| {
        tracing::warn!(
            "a body has a line break, so it takes several lines; row counts are of records, and \
             --to ndjson keeps each on one line"
        );
    });
}

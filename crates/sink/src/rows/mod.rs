//! `serde` values as chunks: JSON lines, or columns that they are serialized straight into.

mod column;
mod floats;
mod leaf;
mod learn;
mod members;
mod text;
mod walk;

use std::future::ready;

use arrow_array::{RecordBatch, RecordBatchOptions, cast::AsArray};
use arrow_schema::{Field, SchemaRef};
use bucketline_core::{Error, Result};
use bucketline_schema::JsonLines;
use serde::Serialize;

use self::{
    column::{Column, refused},
    learn::Learner,
    text::spell,
    walk::walk,
};
use crate::{Chunk, Format};

/// Makes a chunk for `format` of values that serialize as JSON objects.
///
/// For a format with types, the columns are those of `schema`, else the ones that hold the rows
/// unchanged. A field or a value that they cannot hold is `Drift`. The work is done in this call, on
/// the caller's thread.
pub fn rows_to_chunk<R: Serialize>(
    rows: &[R],
    format: Format,
    schema: Option<SchemaRef>,
) -> impl Future<Output = Result<Chunk>> + Send + use<R> {
    ready(columns_for(rows, format, schema).and_then(|columns| convert(rows, 0, columns)))
}

/// The columns that `rows` go into, or `None` if they become JSON lines.
pub(crate) fn columns_for(
    rows: &[impl Serialize],
    format: Format,
    known: Option<SchemaRef>,
) -> Result<Option<SchemaRef>> {
    if rows.is_empty() || format.is_json() {
        return Ok(None);
    }
    known.map_or_else(|| learn(rows), Ok).map(Some)
}

/// Errors count the rows from `first`.
pub(crate) fn convert(
    rows: &[impl Serialize],
    first: usize,
    columns: Option<SchemaRef>,
) -> Result<Chunk> {
    match columns {
        Some(schema) => to_batch(rows, first, schema).map(Chunk::Batch),
        None => to_lines(rows, first).map(Chunk::Json),
    }
}

fn learn(rows: &[impl Serialize]) -> Result<SchemaRef> {
    let (mut learner, mut scratch) = (Learner::default(), Vec::new());
    for (index, row) in rows.iter().enumerate() {
        walk(row, &mut learner, &mut scratch).or_else(|stop| blame(row, index, stop.into()))?;
    }
    learner.schema()
}

fn to_batch(rows: &[impl Serialize], first: usize, schema: SchemaRef) -> Result<RecordBatch> {
    let field = Field::new_struct("row", schema.fields().clone(), false);
    let (mut whole, mut scratch) = (Column::new(&field.into(), rows.len())?, Vec::new());
    for (at, row) in rows.iter().enumerate() {
        walk(row, &mut whole, &mut scratch).or_else(|stop| blame(row, first + at, stop.into()))?;
        if whole.is_null(at) {
            return Err(no_object(first + at));
        }
    }
    let columns = whole.finish()?.as_struct().columns().to_vec();
    let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
    RecordBatch::try_new_with_options(schema, columns, &options).map_err(refused)
}

fn to_lines(rows: &[impl Serialize], first: usize) -> Result<JsonLines> {
    let mut text = Vec::new();
    (first..).zip(rows).try_for_each(|(index, row)| write_line(row, index, &mut text))?;
    Ok(JsonLines::from_checked(text.into(), rows.len()))
}

fn write_line(row: &impl Serialize, index: usize, text: &mut Vec<u8>) -> Result<()> {
    let start = text.len();
    spell(row, text).map_err(|error| Error::data(format!("row {index}: {error}")))?;
    text.push(b'\n');
    if text[start] == b'{' { Ok(()) } else { Err(no_object(index)) }
}

/// Fails with what is wrong with `row` whatever the columns, or else with `error`.
#[cold]
fn blame(row: &impl Serialize, index: usize, error: Error) -> Result<()> {
    write_line(row, index, &mut Vec::new()).and(Err(error))
}

fn no_object(index: usize) -> Error {
    Error::data(format!("row {index} is not a struct or a map"))
}

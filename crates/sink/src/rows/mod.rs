//! `serde` values as chunks. They become JSON text, which Parquet then reads into columns.

mod build;
mod floats;
mod tree;

use std::io;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::SchemaRef;
use bucketline_core::{Error, Result};
use bucketline_schema::{JsonLines, Overrides, Shape};
use serde::Serialize;
use serde_json::{Serializer, ser::Formatter};

use self::{floats::Spelled, tree::Json};
use crate::{Chunk, Format, task::blocking};

/// Makes a chunk for `format` of values that serialize as JSON objects.
///
/// For a format with types, the columns are those of `schema`, else the ones that hold the rows
/// unchanged. A field or a value that they cannot hold is `Drift`.
pub fn rows_to_chunk<R: Serialize>(
    rows: &[R],
    format: Format,
    schema: Option<SchemaRef>,
) -> impl Future<Output = Result<Chunk>> + Send + use<R> {
    let lines = to_lines(rows);
    async move {
        match lines? {
            lines if lines.rows() == 0 || format.is_json() => Ok(Chunk::Json(lines)),
            lines => blocking(move || to_batch(&lines, schema)).await.map(Chunk::Batch),
        }
    }
}

fn to_lines(rows: &[impl Serialize]) -> Result<JsonLines> {
    let mut text = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let start = text.len();
        let written = Spelled(row).serialize(&mut Serializer::with_formatter(&mut text, OneLine));
        written.map_err(|error| Error::data(format!("row {index}: {error}")))?;
        if text.get(start) != Some(&b'{') {
            return Err(Error::data(format!("row {index} is not a struct or a map")));
        }
        text.push(b'\n');
    }
    Ok(JsonLines::from_checked(text.into(), rows.len()))
}

/// Reads `lines` into the columns of `schema`, or into those that inference picks.
fn to_batch(lines: &JsonLines, schema: Option<SchemaRef>) -> Result<RecordBatch> {
    let rows = serde_json::Deserializer::from_slice(lines.bytes()).into_iter();
    let rows = rows.map(|row| Json::parse(row.map_err(tree::invalid)?, 0));
    let rows = rows.collect::<Result<Vec<_>>>()?;
    let schema = schema.map_or_else(|| infer(&rows), Ok)?;
    let columns = build::columns(schema.fields(), &rows.iter().collect::<Vec<_>>())?;
    let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
    RecordBatch::try_new_with_options(schema, columns, &options).map_err(build::refused)
}

fn infer(rows: &[Json<'_>]) -> Result<SchemaRef> {
    let mut shape = Shape::default();
    for row in rows {
        shape.merge(Shape::new(row.seen_fields(), MAX_COLUMNS)?)?;
    }
    Ok(shape.resolve(&Overrides::default())?.arrow())
}

const MAX_COLUMNS: usize = 10_000;

/// Compact JSON, even where a `RawValue` holds line breaks between its tokens.
struct OneLine;

impl Formatter for OneLine {
    fn write_raw_fragment<W: ?Sized + io::Write>(
        &mut self,
        out: &mut W,
        raw: &str,
    ) -> io::Result<()> {
        raw.split(['\n', '\r']).try_for_each(|piece| out.write_all(piece.as_bytes()))
    }
}

//! What blocks decode to, in forms that are easy to compare.

use arrow_array::{Array, RecordBatch, StructArray, cast::AsArray};
use arrow_cast::{cast, display::array_value_to_string};
use arrow_schema::DataType;
use bucketline_core::Result;
use bucketline_decode::{Block, Decoded, Output, Reject};
use bucketline_schema::{Chunk, Columns, Kind};
use serde_json::Value;

pub fn pass(blocks: &[Block]) -> Result<String> {
    let mut text = String::new();
    for block in blocks {
        let Chunk::Json(lines) = block.pass_through()?.chunk else { panic!("not JSON") };
        let more = str::from_utf8(lines.bytes()).unwrap();
        assert_eq!(more.lines().count(), lines.rows());
        text += more;
    }
    Ok(text)
}

/// Each row as a JSON array, or `None` on a misfit. Dates and times are in angle brackets.
pub fn decode(blocks: &[Block], columns: &Columns) -> Result<Option<Vec<String>>> {
    let mut rows = Vec::new();
    for block in blocks {
        match block.decode(columns)? {
            Decoded::Chunk(Output { chunk: Chunk::Batch(batch), .. }) => {
                rows.extend(show_batch(batch, columns))
            }
            Decoded::Chunk(_) => panic!("not typed"),
            Decoded::Misfit => return Ok(None),
        }
    }
    Ok(Some(rows))
}

/// What each block gives: decoded to `columns`, or else passed through.
pub fn outputs(blocks: &[Block], columns: Option<&Columns>) -> Vec<Output> {
    let output = |block: &Block| match columns.map(|it| block.decode(it).unwrap()) {
        Some(Decoded::Chunk(output)) => output,
        Some(Decoded::Misfit) => panic!("observed blocks fit"),
        None => block.pass_through().unwrap(),
    };
    blocks.iter().map(output).collect()
}

/// All their rejects, with `rows_before` counted from the first block.
pub fn rejects(blocks: &[Block], columns: Option<&Columns>) -> Vec<Reject> {
    let (mut all, mut rows) = (Vec::new(), 0);
    for Output { chunk, rejects, .. } in outputs(blocks, columns) {
        all.extend(
            rejects.into_iter().map(|it| Reject { rows_before: rows + it.rows_before, ..it }),
        );
        rows += chunk.rows();
    }
    all
}

fn show_batch(batch: RecordBatch, columns: &Columns) -> impl Iterator<Item = String> {
    assert_eq!(batch.schema(), columns.arrow());
    let array = StructArray::from(batch);
    array.to_data().validate_full().unwrap();
    (0..array.len()).map(move |row| {
        let cells = columns.as_slice().iter().zip(array.columns());
        format!("[{}]", join(cells.map(|(column, part)| show(part, &column.kind, row))))
    })
}

fn join(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(",")
}

fn show(array: &dyn Array, kind: &Kind, row: usize) -> String {
    let text = || array_value_to_string(array, row).unwrap();
    match kind {
        _ if array.is_null(row) => "null".into(),
        Kind::Unseen | Kind::Plain(DataType::Utf8) => Value::from(text()).to_string(),
        Kind::Plain(DataType::Timestamp(unit, Some(_))) => {
            let in_utc = cast(array, &DataType::Timestamp(*unit, Some("+00:00".into()))).unwrap();
            format!("<{}>", array_value_to_string(&in_utc, row).unwrap())
        }
        Kind::Plain(data_type) if data_type.is_temporal() => format!("<{}>", text()),
        Kind::List(item) => {
            let items = array.as_list::<i32>().value(row);
            format!("[{}]", join((0..items.len()).map(|at| show(&items, item, at))))
        }
        Kind::Struct(fields) => {
            let members =
                fields.iter().zip(array.as_struct().columns()).map(|((name, it), part)| {
                    format!("{}:{}", Value::from(&**name), show(part, it, row))
                });
            format!("{{{}}}", join(members))
        }
        _ => text(),
    }
}

//! Stored values as JSON, which is how they reach a type that the user asked for: the builders
//! then apply the same exact rules as to text.

use arrow_array::{Array, cast::AsArray};
use arrow_cast::{cast, display::array_value_to_string};
use arrow_schema::{ArrowError, DataType};
use bucketline_schema::{Kind, Number};

use crate::text::quote;

/// The value at `row` of an array in the plain layout of `kind`.
pub(super) fn render(array: &dyn Array, kind: &Kind, row: usize) -> Result<String, ArrowError> {
    let join = |parts: &mut dyn Iterator<Item = Result<String, ArrowError>>| {
        parts.collect::<Result<Vec<_>, _>>().map(|parts| parts.join(","))
    };
    Ok(match kind {
        _ if array.is_null(row) => "null".into(),
        Kind::Json | Kind::EmptyObject | Kind::Unseen => array.as_string::<i32>().value(row).into(),
        Kind::List(item) => {
            let items = array.as_list::<i32>().value(row);
            format!("[{}]", join(&mut (0..items.len()).map(|at| render(&items, item, at)))?)
        }
        Kind::Struct(fields) => {
            let mut members =
                fields.iter().zip(array.as_struct().columns()).map(|((name, kind), part)| {
                    Ok(format!("{}:{}", quote(name), render(part, kind, row)?))
                });
            format!("{{{}}}", join(&mut members)?)
        }
        Kind::Map(key, value) => {
            let entries = array.as_map().value(row);
            let mut members = (0..entries.len()).map(|at| {
                let key = render(entries.column(0), key, at)?;
                let key = if key.starts_with('"') { key } else { quote(&key) };
                Ok(format!("{key}:{}", render(entries.column(1), value, at)?))
            });
            format!("{{{}}}", join(&mut members)?)
        }
        Kind::Plain(data_type) => scalar(array, data_type, row)?,
    })
}

fn scalar(array: &dyn Array, data_type: &DataType, row: usize) -> Result<String, ArrowError> {
    let text = match data_type {
        DataType::Binary => str::from_utf8(array.as_binary::<i32>().value(row))?.to_owned(),
        DataType::Timestamp(unit, Some(_)) => {
            let in_utc = DataType::Timestamp(*unit, Some("+00:00".into()));
            array_value_to_string(&cast(&array.slice(row, 1), &in_utc)?, 0)?
        }
        _ => array_value_to_string(array, row)?,
    };
    let is_number = data_type.is_numeric() && Number::scan(text.as_bytes()).is_some();
    Ok(if is_number || *data_type == DataType::Boolean { text } else { quote(&text) })
}

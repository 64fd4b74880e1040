//! Stored values as JSON, which is how they reach a type that is asked or published: the
//! builders then apply the same exact rules as to text.

use arrow_array::{Array, cast::AsArray};
use arrow_cast::{
    base64::{BASE64_STANDARD, Engine},
    cast,
    display::array_value_to_string,
};
use arrow_schema::{ArrowError, DataType};
use bucketline_schema::{Kind, Number};

use crate::text::quote;

/// How bytes are written.
#[derive(Clone, Copy)]
pub(crate) enum Binary {
    Text,
    Base64,
}

pub(super) fn has_binary(kind: &Kind) -> bool {
    match kind {
        Kind::Plain(data_type) => {
            matches!(data_type, DataType::Binary | DataType::FixedSizeBinary(_))
        }
        Kind::List(item) => has_binary(item),
        Kind::Struct(fields) => fields.iter().any(|(_, kind)| has_binary(kind)),
        Kind::Map(key, value) => has_binary(key) || has_binary(value),
        Kind::Unseen | Kind::EmptyObject | Kind::Json => false,
    }
}

/// The value at `row` of an array in the plain layout of `kind`.
pub(crate) fn render(
    array: &dyn Array,
    kind: &Kind,
    row: usize,
    binary: Binary,
) -> Result<String, ArrowError> {
    let render = |array: &dyn Array, kind, row| render(array, kind, row, binary);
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
        Kind::Plain(data_type) => scalar(array, data_type, row, binary)?,
    })
}

fn scalar(
    array: &dyn Array,
    data_type: &DataType,
    row: usize,
    binary: Binary,
) -> Result<String, ArrowError> {
    let text = match (data_type, binary) {
        (DataType::Binary, Binary::Text) => {
            str::from_utf8(array.as_binary::<i32>().value(row))?.to_owned()
        }
        (DataType::Binary, Binary::Base64) => {
            BASE64_STANDARD.encode(array.as_binary::<i32>().value(row))
        }
        (DataType::FixedSizeBinary(_), Binary::Base64) => {
            BASE64_STANDARD.encode(array.as_fixed_size_binary().value(row))
        }
        (DataType::Timestamp(unit, Some(_)), _) => {
            let in_utc = DataType::Timestamp(*unit, Some("+00:00".into()));
            array_value_to_string(&cast(&array.slice(row, 1), &in_utc)?, 0)?
        }
        _ => array_value_to_string(array, row)?,
    };
    let is_number = data_type.is_numeric() && Number::scan(text.as_bytes()).is_some();
    Ok(if is_number || *data_type == DataType::Boolean { text } else { quote(&text) })
}

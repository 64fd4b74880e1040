use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef, ListArray, MapArray, StructArray, cast::AsArray, new_null_array,
};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{ArrowError, DataType};
use bucketline_schema::Kind;

/// Whether [`conform`] can give any array of the kind `stored` the kind `column`, unchanged.
pub(super) fn holds(column: &Kind, stored: &Kind) -> bool {
    match (column, stored) {
        (_, Kind::Unseen) => true,
        (Kind::List(item), Kind::List(stored)) => holds(item, stored),
        (Kind::Struct(fields), Kind::Struct(parts)) => parts.iter().all(|(name, stored)| {
            fields.iter().any(|field| field.0 == *name && holds(&field.1, stored))
        }),
        (Kind::Map(key, value), Kind::Map(stored_key, stored_value)) => {
            holds(key, stored_key) && holds(value, stored_value)
        }
        (Kind::Plain(DataType::Float64), Kind::Plain(DataType::Float32)) => true,
        _ => column == stored,
    }
}

/// Gives `array` the type `to`, which is its own in another layout or a lossless widening of it.
///
/// Struct fields are matched by name, and those that the array lacks are null.
pub(super) fn conform(array: &ArrayRef, to: &DataType) -> Result<ArrayRef, ArrowError> {
    let cast =
        |to| cast_with_options(array, to, &CastOptions { safe: false, ..Default::default() });
    let nulls = array.nulls().cloned();
    Ok(match (array.data_type(), to) {
        (from, _) if from == to => array.clone(),
        _ if array.logical_null_count() == array.len() => new_null_array(to, array.len()),
        (DataType::List(_), DataType::List(item)) => {
            let list = array.as_list::<i32>();
            let values = conform(list.values(), item.data_type())?;
            Arc::new(ListArray::try_new(item.clone(), list.offsets().clone(), values, nulls)?)
        }
        (DataType::Struct(_), DataType::Struct(fields)) => {
            let parts =
                fields.iter().map(|field| match array.as_struct().column_by_name(field.name()) {
                    Some(part) => conform(part, field.data_type()),
                    None => Ok(new_null_array(field.data_type(), array.len())),
                });
            Arc::new(StructArray::try_new(fields.clone(), parts.collect::<Result<_, _>>()?, nulls)?)
        }
        (DataType::Map(..), DataType::Map(entries, sorted))
            if let DataType::Struct(pair) = entries.data_type() =>
        {
            let map = array.as_map();
            let parts = map.entries().columns().iter().zip(pair);
            let parts = parts.map(|(part, field)| conform(part, field.data_type()));
            let parts = StructArray::try_new(pair.clone(), parts.collect::<Result<_, _>>()?, None)?;
            let offsets = map.offsets().clone();
            Arc::new(MapArray::try_new(entries.clone(), offsets, parts, nulls, *sorted)?)
        }
        _ => cast(to)?,
    })
}

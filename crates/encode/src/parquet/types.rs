//! The types in which columns are stored: their own, unless other readers would misread those.
//!
//! Parquet has no unit of seconds and no date in milliseconds, and readers take a Null column for
//! integers. Warehouses recognise lists and maps by the names of their inner fields.

use std::{collections::HashSet, sync::Arc};

use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, PrimitiveArray, RecordBatch, cast::AsArray, make_array,
    new_null_array, types::*,
};
use arrow_schema::{DataType, Field, FieldRef, Fields, IntervalUnit, Schema, SchemaRef, TimeUnit};
use bucketline_core::{Error, Result};

use super::{failed, in_column};

const DAY_MILLIS: i64 = 86_400_000;

pub(super) fn stored_schema(schema: &Schema) -> Result<Schema> {
    Ok(Schema::new_with_metadata(stored_fields(schema.fields())?, schema.metadata().clone()))
}

fn stored_fields(fields: &Fields) -> Result<Fields> {
    let mut names = HashSet::new();
    let stored = fields.iter().map(|field| {
        let stored = match names.insert(field.name()) {
            true => stored_field(field, field.name()),
            false => Err(Error::data("Parquet cannot hold two columns of one name")),
        };
        stored.map_err(|error| in_column(error, field))
    });
    stored.collect()
}

fn stored_field(field: &Field, name: &str) -> Result<FieldRef> {
    let nullable = field.is_nullable() || field.data_type().is_null();
    let data_type = stored_type(field.data_type())?;
    Ok(Arc::new(field.clone().with_name(name).with_data_type(data_type).with_nullable(nullable)))
}

fn stored_type(data_type: &DataType) -> Result<DataType> {
    use DataType::*;
    let element = |item| stored_field(item, "element");
    Ok(match data_type {
        Null => Utf8,
        Date64 => Date32,
        Time32(TimeUnit::Second) => Time32(TimeUnit::Millisecond),
        Timestamp(TimeUnit::Second, zone) => Timestamp(TimeUnit::Millisecond, zone.clone()),
        List(item) => List(element(item)?),
        LargeList(item) => LargeList(element(item)?),
        ListView(item) => ListView(element(item)?),
        LargeListView(item) => LargeListView(element(item)?),
        FixedSizeList(item, size) => FixedSizeList(element(item)?, *size),
        Struct(fields) if !fields.is_empty() => Struct(stored_fields(fields)?),
        Map(entries, sorted) => {
            let Struct(pair) = entries.data_type() else { return Err(unsupported(data_type)) };
            let pair = pair.iter().zip(["key", "value"]).map(|(one, name)| stored_field(one, name));
            let pair = Struct(pair.collect::<Result<_>>()?);
            Map(Arc::new(Field::new("key_value", pair, false)), *sorted)
        }
        Dictionary(key, value) => Dictionary(key.clone(), Box::new(stored_type(value)?)),
        RunEndEncoded(ends, values) => {
            RunEndEncoded(ends.clone(), stored_field(values, values.name())?)
        }
        Struct(_) | Union(..) | Interval(IntervalUnit::MonthDayNano) | FixedSizeBinary(0) => {
            return Err(unsupported(data_type));
        }
        other => other.clone(),
    })
}

fn unsupported(data_type: &DataType) -> Error {
    Error::data(format!("Parquet has no type for {data_type}: use --to ndjson"))
}

/// Gives `batch` the types of its `stored_schema`.
pub(super) fn convert(batch: &RecordBatch, stored: &SchemaRef) -> Result<RecordBatch> {
    if batch.schema_ref().fields() == stored.fields() {
        return Ok(batch.clone());
    }
    let columns = batch.columns().iter().zip(stored.fields()).map(|(column, field)| {
        convert_array(column, field.data_type()).map_err(|error| in_column(error, field))
    });
    RecordBatch::try_new(stored.clone(), columns.collect::<Result<_>>()?).map_err(failed)
}

fn convert_array(array: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    match array.data_type() {
        from if from == to => Ok(array.clone()),
        DataType::Null => Ok(new_null_array(to, array.len())),
        DataType::Date64 => rescale::<Date64Type, Date32Type>(array, to, |millis| {
            (millis / DAY_MILLIS).try_into().ok().filter(|_| millis % DAY_MILLIS == 0)
        }),
        DataType::Time32(_) => {
            rescale::<Time32SecondType, Time32MillisecondType>(array, to, |s| s.checked_mul(1000))
        }
        DataType::Timestamp(..) => {
            rescale::<TimestampSecondType, TimestampMillisecondType>(array, to, |seconds| {
                seconds.checked_mul(1000)
            })
        }
        _ => {
            let data = array.to_data();
            let children =
                data.child_data().iter().zip(child_types(to)).map(|(child, to)| {
                    Ok(convert_array(&make_array(child.clone()), to)?.into_data())
                });
            let children = children.collect::<Result<_>>()?;
            let data = data.into_builder().data_type(to.clone()).child_data(children).build();
            Ok(make_array(data.map_err(failed)?))
        }
    }
}

fn child_types(data_type: &DataType) -> Vec<&DataType> {
    use DataType::*;
    match data_type {
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) => {
            vec![item.data_type()]
        }
        FixedSizeList(item, _) | Map(item, _) => vec![item.data_type()],
        Struct(fields) => fields.iter().map(|field| field.data_type()).collect(),
        Dictionary(_, value) => vec![value],
        RunEndEncoded(ends, values) => vec![ends.data_type(), values.data_type()],
        _ => Vec::new(),
    }
}

fn rescale<From: ArrowPrimitiveType, To: ArrowPrimitiveType>(
    array: &dyn Array,
    to: &DataType,
    exact: impl Fn(From::Native) -> Option<To::Native>,
) -> Result<ArrayRef> {
    let values: PrimitiveArray<To> = array.as_primitive::<From>().try_unary(|value| {
        exact(value).ok_or_else(|| {
            let from = array.data_type();
            Error::data(format!("the {from} value {value:?} does not fit Parquet: use --to ndjson"))
        })
    })?;
    Ok(Arc::new(values.with_data_type(to.clone())))
}

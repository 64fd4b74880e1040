//! Replaces the Avro types that Parquet has no place for.
//!
//! A union of several types becomes JSON text of the bare value, as mixed JSON values do. A
//! duration becomes a struct of its three numbers, and a record without fields becomes `{}`.

use std::{collections::BTreeMap, sync::Arc};

use arrow_array::{
    Array, ArrayRef, Int64Array, ListArray, MapArray, RecordBatch, RecordBatchOptions, StringArray,
    StructArray, UnionArray,
    cast::AsArray,
    types::{IntervalMonthDayNano, IntervalMonthDayNanoType},
};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Fields, IntervalUnit, Schema};
use bucketline_schema::Kind;

use super::schema::original_name;
use crate::stored::{
    conform::conform,
    render::{Binary, render},
};

type Result<T> = std::result::Result<T, ArrowError>;

pub(super) fn batch(batch: &RecordBatch) -> Result<RecordBatch> {
    let (fields, arrays) = columns(batch.schema_ref().fields(), batch.columns())?;
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    RecordBatch::try_new_with_options(Schema::new(fields).into(), arrays, &options)
}

fn columns(fields: &Fields, arrays: &[ArrayRef]) -> Result<(Fields, Vec<ArrayRef>)> {
    let columns =
        fields.iter().zip(arrays).map(|(field, array)| match original_name(field.name()) {
            Some(name) => column(&Field::clone(field).with_name(name), array),
            None => column(field, array),
        });
    let (fields, arrays): (Vec<_>, _) = columns.collect::<Result<_>>()?;
    Ok((fields.into(), arrays))
}

fn column(field: &Field, array: &ArrayRef) -> Result<(FieldRef, ArrayRef)> {
    let json = |text: StringArray| (Kind::Json.field(field.name()).into(), Arc::new(text) as _);
    let nulls = array.nulls().cloned();
    let array: ArrayRef = match array.data_type() {
        DataType::Union(..) => return union(array.as_union()).map(json),
        DataType::Struct(fields) if fields.is_empty() => {
            let rows = (0..array.len()).map(|row| array.is_valid(row).then_some("{}"));
            return Ok(json(rows.collect()));
        }
        DataType::Struct(fields) => {
            let (fields, parts) = columns(fields, array.as_struct().columns())?;
            Arc::new(StructArray::try_new(fields, parts, nulls)?)
        }
        DataType::List(item) => {
            let list = array.as_list::<i32>();
            let (item, values) = column(item, list.values())?;
            Arc::new(ListArray::try_new(item, list.offsets().clone(), values, nulls)?)
        }
        DataType::Map(entries, sorted) => {
            let map = array.as_map();
            let (entries, pairs) = column(entries, &(Arc::new(map.entries().clone()) as _))?;
            let (offsets, pairs) = (map.offsets().clone(), pairs.as_struct().clone());
            Arc::new(MapArray::try_new(entries, offsets, pairs, nulls, *sorted)?)
        }
        DataType::Interval(IntervalUnit::MonthDayNano) => Arc::new(duration(array)?),
        _ => array.clone(),
    };
    Ok((field.clone().with_data_type(array.data_type().clone()).into(), array))
}

fn union(array: &UnionArray) -> Result<StringArray> {
    let branches = array.fields().iter().map(|(id, field)| {
        let (field, values) = column(field, array.child(id))?;
        let kind = Kind::of(&field);
        Ok((id, (conform(&values, &kind.data_type())?, kind)))
    });
    let branches: BTreeMap<_, _> = branches.collect::<Result<_>>()?;
    let rows = (0..array.len()).map(|row| {
        let ((values, kind), at) = (&branches[&array.type_id(row)], array.value_offset(row));
        values.is_valid(at).then(|| render(values, kind, at, Binary::Base64)).transpose()
    });
    rows.collect()
}

fn duration(array: &ArrayRef) -> Result<StructArray> {
    let durations = array.as_primitive::<IntervalMonthDayNanoType>();
    let part = |name, of: fn(IntervalMonthDayNano) -> i64| {
        let values: Int64Array = durations.unary(of);
        (Field::new(name, DataType::Int64, true), Arc::new(values) as ArrayRef)
    };
    // Avro's numbers are unsigned.
    let parts = [
        part("months", |it| it.months.cast_unsigned().into()),
        part("days", |it| it.days.cast_unsigned().into()),
        part("milliseconds", |it| it.nanoseconds / 1_000_000),
    ];
    let (fields, arrays): (Vec<_>, _) = parts.into_iter().unzip();
    StructArray::try_new(fields.into(), arrays, array.nulls().cloned())
}

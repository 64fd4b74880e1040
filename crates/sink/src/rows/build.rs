//! Puts JSON values in Arrow arrays, and refuses any that would change on the way.

use std::{collections::HashSet, sync::Arc};

use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, BinaryArray, BooleanArray, ListArray, PrimitiveArray,
    StringArray, StructArray, types::*,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Fields, TimeUnit};
use bucketline_core::{Error, Result};
use bucketline_schema::{Kind, type_name};

use super::{
    floats::spelled,
    tree::{Json, Value},
};

/// An array for each of `fields`, from `objects` that may also be null.
pub(super) fn columns(fields: &Fields, objects: &[&Json<'_>]) -> Result<Vec<ArrayRef>> {
    let objects: Vec<_> = objects.iter().map(|object| object.fields()).collect();
    let known: HashSet<_, ahash::RandomState> =
        fields.iter().map(|field| field.name().as_str()).collect();
    let mut keys = objects.iter().flatten().flat_map(|object| object.keys());
    if let Some(key) = keys.find(|key| !known.contains(&***key)) {
        return Err(misfit(format!("there is no column for the field `{key}`")));
    }
    let column = |field: &FieldRef| {
        let values =
            objects.iter().map(|object| object.and_then(|it| it.get(field.name().as_str())));
        let values: Vec<_> = values.map(|value| value.unwrap_or(Json::NULL)).collect();
        Column { field, values: &values }.build()
    };
    fields.iter().map(column).collect()
}

pub(super) fn refused(error: ArrowError) -> Error {
    misfit(error.to_string())
}

fn misfit(cause: String) -> Error {
    Error::drift(format!("{cause}: declare columns that fit all rows"))
}

struct Column<'a> {
    field: &'a Field,
    values: &'a [&'a Json<'a>],
}

impl<'a> Column<'a> {
    fn build(&self) -> Result<ArrayRef> {
        match self.field.data_type() {
            DataType::Utf8 if Kind::of(self.field) == Kind::Json => {
                self.array::<StringArray, _>(|json| Some(json.text))
            }
            DataType::Utf8 => self.array::<StringArray, _>(Json::string),
            DataType::Boolean => self.array::<BooleanArray, _>(|json| match json.value {
                Value::Bool(value) => Some(value),
                _ => None,
            }),
            DataType::Binary => self.array::<BinaryArray, _>(|json| {
                json.items()?.iter().map(|byte| byte.text.parse().ok()).collect::<Option<Vec<u8>>>()
            }),
            DataType::Int8 => self.integers::<Int8Type>(),
            DataType::Int16 => self.integers::<Int16Type>(),
            DataType::Int32 => self.integers::<Int32Type>(),
            DataType::Int64 => self.integers::<Int64Type>(),
            DataType::UInt8 => self.integers::<UInt8Type>(),
            DataType::UInt16 => self.integers::<UInt16Type>(),
            DataType::UInt32 => self.integers::<UInt32Type>(),
            DataType::UInt64 => self.integers::<UInt64Type>(),
            DataType::Float32 => self.primitives::<Float32Type>(|json| match json.string() {
                Some(text) => spelled(text).map(|value| value as f32),
                None => json.number()?.to_f32(),
            }),
            DataType::Float64 => self.primitives::<Float64Type>(|json| match json.string() {
                Some(text) => spelled(text),
                None => json.number()?.round_trip(),
            }),
            &DataType::Decimal128(precision, scale) => self
                .primitives::<Decimal128Type>(|json| json.number()?.to_decimal(precision, scale)),
            DataType::Date32 => self.primitives::<Date32Type>(|json| json.moment()?.to_days()),
            DataType::Timestamp(unit, zone) => match unit {
                TimeUnit::Second => self.times::<TimestampSecondType>(zone.is_some()),
                TimeUnit::Millisecond => self.times::<TimestampMillisecondType>(zone.is_some()),
                TimeUnit::Microsecond => self.times::<TimestampMicrosecondType>(zone.is_some()),
                TimeUnit::Nanosecond => self.times::<TimestampNanosecondType>(zone.is_some()),
            },
            DataType::List(item) => self.lists(item),
            DataType::Struct(fields) => self.structs(fields),
            other => Err(Error::config(format!(
                "rows cannot fill `{}`, a column of type {other}: write it as a batch",
                self.field.name()
            ))),
        }
    }

    /// Each value through `convert`, which gives `None` for one that does not fit.
    fn convert<T>(&self, convert: impl Fn(&'a Json<'a>) -> Option<T>) -> Result<Vec<Option<T>>> {
        let refuse = |json: &Json<'_>| {
            let (name, kind) = (self.field.name(), type_name(self.field));
            misfit(format!("{:.60} does not fit `{name}`, a column of type {kind}", json.text))
        };
        let value = |json: &'a Json<'a>| convert(json).ok_or_else(|| refuse(json));
        self.values.iter().map(|&json| (!json.is_null()).then(|| value(json)).transpose()).collect()
    }

    fn array<A, T>(&self, convert: impl Fn(&'a Json<'a>) -> Option<T>) -> Result<ArrayRef>
    where
        A: Array + FromIterator<Option<T>> + 'static,
    {
        Ok(Arc::new(A::from_iter(self.convert(convert)?)))
    }

    fn primitives<T: ArrowPrimitiveType>(
        &self,
        convert: impl Fn(&'a Json<'a>) -> Option<T::Native>,
    ) -> Result<ArrayRef> {
        let values = self.convert(convert)?.into_iter().map(Option::unwrap_or_default);
        let array = PrimitiveArray::<T>::new(values.collect(), self.nulls());
        Ok(Arc::new(array.with_data_type(self.field.data_type().clone())))
    }

    fn integers<T: ArrowPrimitiveType<Native: TryFrom<i128>>>(&self) -> Result<ArrayRef> {
        self.primitives::<T>(|json| json.text.parse::<i128>().ok()?.try_into().ok())
    }

    fn times<T: ArrowTimestampType>(&self, zoned: bool) -> Result<ArrayRef> {
        self.primitives::<T>(|json| {
            let moment = json.moment()?;
            moment.to_units(T::UNIT).filter(|_| moment.is_zoned() == zoned)
        })
    }

    fn lists(&self, item: &FieldRef) -> Result<ArrayRef> {
        let lists = self.convert(Json::items)?;
        let offsets =
            OffsetBuffer::from_lengths(lists.iter().map(|list| list.map_or(0, <[_]>::len)));
        let values: Vec<_> = lists.into_iter().flatten().flatten().collect();
        let items = Column { field: item, values: &values }.build()?;
        Ok(Arc::new(
            ListArray::try_new(item.clone(), offsets, items, self.nulls()).map_err(refused)?,
        ))
    }

    fn structs(&self, fields: &Fields) -> Result<ArrayRef> {
        self.convert(Json::fields)?;
        let (parts, rows) = (columns(fields, self.values)?, self.values.len());
        let array = StructArray::try_new_with_length(fields.clone(), parts, self.nulls(), rows);
        Ok(Arc::new(array.map_err(refused)?))
    }

    fn nulls(&self) -> Option<NullBuffer> {
        Some(self.values.iter().map(|json| !json.is_null()).collect())
    }
}

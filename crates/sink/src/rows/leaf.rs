//! The values of a column without parts. It refuses any that would change on the way.

use std::{ops::RangeInclusive, sync::Arc};

use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray, StringArray,
    builder::StringBuilder, types::*,
};
use arrow_buffer::{ArrowNativeType, NullBuffer};
use arrow_schema::{DataType, Field, TimeUnit};
use bucketline_schema::{Kind, Moment, Number};

use super::{floats::spelled, walk::Scalar};

/// The integers that a double holds together with their neighbours.
pub(super) const EXACT_IN_DOUBLE: u64 = 1 << 53;

pub(super) enum Leaf {
    Bool(Vec<bool>),
    /// Those of any width, as their low 64 bits.
    Integer(Vec<i64>, RangeInclusive<i128>),
    Single(Vec<f32>),
    Double(Vec<f64>),
    Decimal(Vec<i128>, u8, i8),
    Date(Vec<i64>),
    Time {
        values: Vec<i64>,
        unit: TimeUnit,
        is_zoned: bool,
    },
    Text(StringBuilder),
    Json(StringBuilder),
}

impl Leaf {
    /// Room for `rows` values of `field`, if rows can fill it.
    pub fn new(field: &Field, rows: usize) -> Option<Self> {
        let integer = |least: i64, most: u64| {
            Self::Integer(Vec::with_capacity(rows), least.into()..=most.into())
        };
        let text = || StringBuilder::with_capacity(rows, 16 * rows);
        Some(match *field.data_type() {
            DataType::Utf8 if Kind::of(field) == Kind::Json => Self::Json(text()),
            DataType::Utf8 => Self::Text(text()),
            DataType::Boolean => Self::Bool(Vec::with_capacity(rows)),
            DataType::Int8 => integer(i8::MIN.into(), i8::MAX as u64),
            DataType::Int16 => integer(i16::MIN.into(), i16::MAX as u64),
            DataType::Int32 => integer(i32::MIN.into(), i32::MAX as u64),
            DataType::Int64 => integer(i64::MIN, i64::MAX as u64),
            DataType::UInt8 => integer(0, u8::MAX.into()),
            DataType::UInt16 => integer(0, u16::MAX.into()),
            DataType::UInt32 => integer(0, u32::MAX.into()),
            DataType::UInt64 => integer(0, u64::MAX),
            DataType::Float32 => Self::Single(Vec::with_capacity(rows)),
            DataType::Float64 => Self::Double(Vec::with_capacity(rows)),
            DataType::Decimal128(digits, scale) => {
                Self::Decimal(Vec::with_capacity(rows), digits, scale)
            }
            DataType::Date32 => Self::Date(Vec::with_capacity(rows)),
            DataType::Timestamp(unit, ref zone) => {
                Self::Time { values: Vec::with_capacity(rows), unit, is_zoned: zone.is_some() }
            }
            _ => return None,
        })
    }

    /// Adds `value`, unless it does not fit.
    #[inline(always)]
    pub fn push(&mut self, value: Scalar<'_>) -> Option<()> {
        match (self, value) {
            (Self::Bool(values), Scalar::Bool(value)) => values.push(value),
            (Self::Integer(values, range), Scalar::Integer(value)) => {
                values.push(range.contains(&value.into()).then_some(value)?)
            }
            (Self::Single(values), Scalar::Single(value)) => values.push(value),
            (Self::Double(values), Scalar::Double(value)) => values.push(value),
            (Self::Double(values), Scalar::Integer(value)) => {
                values.push((value.unsigned_abs() <= EXACT_IN_DOUBLE).then_some(value as f64)?)
            }
            (Self::Text(values), Scalar::Text(text)) => append(values, text)?,
            (leaf, Scalar::Text(text)) => leaf.push_text(text)?,
            (leaf, Scalar::Digits(text)) => leaf.push_digits(text)?,
            _ => return None,
        }
        Some(())
    }

    fn push_text(&mut self, text: &str) -> Option<()> {
        match self {
            Self::Single(values) => values.push(spelled(text)? as f32),
            Self::Double(values) => values.push(spelled(text)?),
            Self::Date(values) => values.push(Moment::parse(text)?.to_days()?.into()),
            Self::Time { values, unit, is_zoned } => {
                let moment = Moment::parse(text).filter(|it| it.is_zoned() == *is_zoned)?;
                values.push(moment.to_units(*unit)?);
            }
            _ => return None,
        }
        Some(())
    }

    fn push_digits(&mut self, text: &str) -> Option<()> {
        let number = Number::scan(text.as_bytes())?;
        match self {
            Self::Integer(values, range) => {
                values.push(text.parse().ok().filter(|it| range.contains(it))? as i64)
            }
            Self::Single(values) => values.push(number.to_f32()?),
            Self::Double(values) => values.push(number.to_f64().or_else(|| number.round_trip())?),
            Self::Decimal(values, digits, scale) => {
                values.push(number.to_decimal(*digits, *scale)?)
            }
            _ => return None,
        }
        Some(())
    }

    /// Adds any value as its text, if this is a column of JSON.
    pub fn push_json(&mut self, json: &str) -> Option<()> {
        if let Self::Json(values) = self { append(values, json) } else { None }
    }

    /// Adds what stands under a null.
    pub fn pad(&mut self) {
        match self {
            Self::Bool(values) => values.push(false),
            Self::Integer(values, _) | Self::Date(values) | Self::Time { values, .. } => {
                values.push(0)
            }
            Self::Single(values) => values.push(0.0),
            Self::Double(values) => values.push(0.0),
            Self::Decimal(values, ..) => values.push(0),
            Self::Text(values) | Self::Json(values) => values.append_null(),
        }
    }

    pub fn finish(self, data_type: &DataType, nulls: Option<NullBuffer>) -> ArrayRef {
        let parts = (data_type, nulls);
        match self {
            Self::Bool(values) => Arc::new(BooleanArray::new(values.into(), parts.1)),
            Self::Single(values) => array::<Float32Type>(values, parts),
            Self::Double(values) => array::<Float64Type>(values, parts),
            Self::Decimal(values, ..) => array::<Decimal128Type>(values, parts),
            Self::Date(values) => narrowed::<Date32Type>(values, parts),
            Self::Text(mut values) | Self::Json(mut values) => {
                Arc::<StringArray>::new(values.finish())
            }
            Self::Time { values, unit, .. } => match unit {
                TimeUnit::Second => array::<TimestampSecondType>(values, parts),
                TimeUnit::Millisecond => array::<TimestampMillisecondType>(values, parts),
                TimeUnit::Microsecond => array::<TimestampMicrosecondType>(values, parts),
                TimeUnit::Nanosecond => array::<TimestampNanosecondType>(values, parts),
            },
            Self::Integer(values, _) => match data_type {
                DataType::Int8 => narrowed::<Int8Type>(values, parts),
                DataType::Int16 => narrowed::<Int16Type>(values, parts),
                DataType::Int32 => narrowed::<Int32Type>(values, parts),
                DataType::UInt8 => narrowed::<UInt8Type>(values, parts),
                DataType::UInt16 => narrowed::<UInt16Type>(values, parts),
                DataType::UInt32 => narrowed::<UInt32Type>(values, parts),
                DataType::UInt64 => {
                    array::<UInt64Type>(values.into_iter().map(i64::cast_unsigned).collect(), parts)
                }
                _ => array::<Int64Type>(values, parts),
            },
        }
    }
}

/// An array's offsets end at 2 GiB.
#[inline(always)]
fn append(values: &mut StringBuilder, text: &str) -> Option<()> {
    let has_room = values.values_slice().len() + text.len() <= i32::MAX as usize;
    has_room.then(|| values.append_value(text))
}

type Parts<'a> = (&'a DataType, Option<NullBuffer>);

fn array<T: ArrowPrimitiveType>(values: Vec<T::Native>, (data_type, nulls): Parts<'_>) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::new(values.into(), nulls).with_data_type(data_type.clone()))
}

/// For a type of at most 32 bits.
fn narrowed<T: ArrowPrimitiveType>(values: Vec<i64>, parts: Parts<'_>) -> ArrayRef {
    array::<T>(values.iter().map(|value| T::Native::usize_as(*value as usize)).collect(), parts)
}

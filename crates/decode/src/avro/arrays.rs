//! Turns the buffers of a column into an array, of a type that Parquet has a place for.
//!
//! A union of several types becomes JSON text of the bare value, as mixed JSON values do. A
//! duration becomes a struct of its three numbers, and a record without fields becomes `{}`.

use std::sync::Arc;

use arrow_array::{cast::AsArray, types::*, *};
use arrow_buffer::{BooleanBufferBuilder, Buffer, NullBuffer, OffsetBuffer, i256};
use arrow_schema::{ArrowError, DECIMAL256_MAX_PRECISION, DataType, Fields, Schema};
use bucketline_schema::{
    Kind,
    json::{self, Binary},
    trim_sign,
};

use super::{
    column::{Column, Values},
    schema::Form,
};

type Result<T> = std::result::Result<T, ArrowError>;

/// An array in the plain layout of its kind.
type Finished = (Kind, ArrayRef);

/// The fields of `records` as the columns of a batch. Every error but an overflow means damage.
pub(super) fn batch(records: Column<'_>) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(records.length));
    let (fields, arrays) = match finish(records)? {
        (Kind::Struct(_), array) => {
            (array.as_struct().fields().clone(), array.as_struct().columns().to_vec())
        }
        _ => (Fields::empty(), Vec::new()),
    };
    RecordBatch::try_new_with_options(Schema::new(fields).into(), arrays, &options)
}

fn finish(Column { of, values, length, nulls, .. }: Column<'_>) -> Result<Finished> {
    let nulls = validity(length, &nulls);
    let array = match (&of.form, values) {
        (Form::Record(names), Values::Fields(fields)) => {
            let parts =
                names.iter().zip(fields).map(|(it, field)| Ok((it.0.clone(), finish(field)?)));
            return record(parts.collect::<Result<_>>()?, length, nulls);
        }
        (form, Values::Items(bounds, items)) => {
            return sequence(matches!(form, Form::Map(_)), bounds, finish(*items)?, nulls);
        }
        (_, Values::Union(picks, branches)) => return union(&picks, branches),
        (Form::Duration, Values::Fixed(_, bytes)) => return duration(&bytes, nulls),
        (Form::Sized(kind), Values::Sized(bounds, bytes)) => {
            let bytes =
                BinaryArray::try_new(OffsetBuffer::new(bounds.into()), tight(bytes), nulls)?;
            return Ok((kind.clone(), sized(bytes, &kind.data_type())?));
        }
        (Form::Enum(symbols), Values::Longs(values)) => {
            let symbols = Arc::new(StringArray::from_iter_values(symbols));
            let picks = DictionaryArray::try_new(Int64Array::new(values.into(), nulls), symbols)?;
            arrow_select::take::take(picks.values(), picks.keys(), None)?
        }
        (Form::Int(to), Values::Longs(values)) => {
            let narrow =
                |value| i32::try_from(value).map_err(|_| invalid("an int has more than 32 bits"));
            let values =
                Int64Array::new(values.into(), nulls).try_unary::<_, Int32Type, _>(narrow)?;
            retyped(&values, to)?
        }
        (Form::Long(to), Values::Longs(values)) => {
            retyped(&Int64Array::new(values.into(), nulls), to)?
        }
        (Form::Boolean, Values::Fixed(_, bytes)) => {
            if bytes.iter().any(|&byte| byte > 1) {
                return Err(invalid("a boolean is neither 0 nor 1"));
            }
            Arc::new(BooleanArray::new(bytes.iter().map(|&byte| byte == 1).collect(), nulls))
        }
        (Form::Fixed(size, to), Values::Fixed(_, bytes)) => fixed(*size, bytes, length, nulls, to)?,
        _ => return Ok((Kind::Unseen, new_null_array(&DataType::Utf8, length))),
    };
    Ok((Kind::Plain(array.data_type().clone()), array))
}

fn invalid(cause: &str) -> ArrowError {
    ArrowError::ParseError(cause.into())
}

fn validity(length: usize, nulls: &[usize]) -> Option<NullBuffer> {
    (!nulls.is_empty()).then(|| {
        let mut valid = BooleanBufferBuilder::new(length);
        valid.append_n(length, true);
        nulls.iter().for_each(|&at| valid.set_bit(at, false));
        valid.finish().into()
    })
}

fn tight(mut bytes: Vec<u8>) -> Buffer {
    bytes.shrink_to_fit();
    bytes.into()
}

/// The same bits as another type.
fn retyped(array: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    array.to_data().into_builder().data_type(to.clone()).build().map(make_array)
}

fn fixed(
    size: usize,
    bytes: Vec<u8>,
    length: usize,
    nulls: Option<NullBuffer>,
    to: &DataType,
) -> Result<ArrayRef> {
    Ok(match to {
        DataType::Float32 => {
            let values = bytes.as_chunks().0.iter().map(|&it| f32::from_le_bytes(it));
            Arc::new(Float32Array::new(values.collect(), nulls))
        }
        DataType::Float64 => {
            let values = bytes.as_chunks().0.iter().map(|&it| f64::from_le_bytes(it));
            Arc::new(Float64Array::new(values.collect(), nulls))
        }
        DataType::FixedSizeBinary(size) => {
            Arc::new(FixedSizeBinaryArray::try_new_with_len(*size, bytes.into(), nulls, length)?)
        }
        _ => decimals((0..length).map(|at| &bytes[at * size..][..size]), nulls, to)?,
    })
}

fn sized(bytes: BinaryArray, to: &DataType) -> Result<ArrayRef> {
    Ok(match to {
        DataType::Binary => Arc::new(bytes),
        DataType::Utf8 => Arc::new(StringArray::try_from_binary(bytes)?),
        _ => decimals((0..bytes.len()).map(|at| bytes.value(at)), bytes.nulls().cloned(), to)?,
    })
}

/// Each of `values` is big-endian two's complement.
fn decimals<'a>(
    values: impl Iterator<Item = &'a [u8]>,
    nulls: Option<NullBuffer>,
    to: &DataType,
) -> Result<ArrayRef> {
    let too_long = || invalid("a decimal has more digits than its type");
    let widen = |bytes| {
        let bytes = trim_sign(bytes);
        let mut wide = [if matches!(bytes, [0x80..=0xff, ..]) { 0xff } else { 0 }; 32];
        wide[32usize.checked_sub(bytes.len())?..].copy_from_slice(bytes);
        Some(i256::from_be_bytes(wide))
    };
    let values: Vec<_> = values.map(widen).collect::<Option<_>>().ok_or_else(too_long)?;
    let wide = Decimal256Array::new(values.into(), nulls);
    match to {
        DataType::Decimal256(..) => {
            let too_long = |_| {
                ArrowError::ArithmeticOverflow(format!(
                    "a decimal has more than {DECIMAL256_MAX_PRECISION} digits, the most that a \
                     column holds: export it as a string"
                ))
            };
            wide.validate_decimal_precision(DECIMAL256_MAX_PRECISION).map_err(too_long)?;
            retyped(&wide, to)
        }
        _ => retyped(
            &wide.try_unary::<_, Decimal128Type, _>(|it| it.to_i128().ok_or_else(too_long))?,
            to,
        ),
    }
}

fn record(
    parts: Vec<(String, Finished)>,
    length: usize,
    nulls: Option<NullBuffer>,
) -> Result<Finished> {
    if parts.is_empty() {
        let (bounds, text, _) = StringArray::new_repeated("{}", length).into_parts();
        return Ok((Kind::Json, Arc::new(StringArray::try_new(bounds, text, nulls)?)));
    }
    let (kinds, arrays): (Vec<_>, _) =
        parts.into_iter().map(|(name, (kind, array))| ((name, kind), array)).unzip();
    let fields = kinds.iter().map(|(name, kind)| kind.field(name)).collect();
    Ok((Kind::Struct(kinds), Arc::new(StructArray::try_new(fields, arrays, nulls)?)))
}

fn sequence(
    is_map: bool,
    bounds: Vec<i32>,
    (kind, items): Finished,
    nulls: Option<NullBuffer>,
) -> Result<Finished> {
    let bounds = OffsetBuffer::new(bounds.into());
    if let (true, Kind::Struct(pair)) = (is_map, &kind)
        && let kind = Kind::Map(pair[0].1.clone().into(), pair[1].1.clone().into())
        && let DataType::Map(entries, sorted) = kind.data_type()
    {
        let pairs = retyped(&items, entries.data_type())?.as_struct().clone();
        return Ok((kind, Arc::new(MapArray::try_new(entries, bounds, pairs, nulls, sorted)?)));
    }
    let list = ListArray::try_new(kind.field("element").into(), bounds, items, nulls)?;
    Ok((Kind::List(kind.into()), Arc::new(list)))
}

fn union(picks: &[(usize, usize)], branches: Vec<Column<'_>>) -> Result<Finished> {
    let branches: Vec<_> = branches.into_iter().map(finish).collect::<Result<_>>()?;
    let writers =
        branches.iter().map(|(kind, it)| json::writer(&kind.field(""), it, Binary::Base64));
    let writers: Vec<_> =
        writers.map(|it| it.map_err(|cause| invalid(&cause.to_string()))).collect::<Result<_>>()?;
    let (mut texts, mut text) = (builder::BinaryBuilder::new(), Vec::new());
    for &(branch, at) in picks {
        text.clear();
        if branches.get(branch).is_some_and(|(_, values)| values.is_valid(at)) {
            writers[branch](at, &mut text);
        }
        texts.append_option((!text.is_empty()).then_some(&text));
    }
    Ok((Kind::Json, Arc::new(StringArray::try_from_binary(texts.finish())?)))
}

fn duration(bytes: &[u8], nulls: Option<NullBuffer>) -> Result<Finished> {
    let part = |(at, name): (usize, &str)| {
        let numbers = bytes.as_chunks().0.iter().skip(at).step_by(3);
        let numbers = numbers.map(|&number| i64::from(u32::from_le_bytes(number)));
        let array = Int64Array::new(numbers.collect(), nulls.clone());
        (name.into(), (Kind::Plain(DataType::Int64), Arc::new(array) as _))
    };
    let parts = ["months", "days", "milliseconds"].into_iter().enumerate().map(part).collect();
    record(parts, bytes.len() / 12, nulls)
}

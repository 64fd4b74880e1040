//! Avro's binary encoding. Every value is written as a union of null and its type.

use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, cast::AsArray, types::*};
use arrow_schema::{DataType::*, TimeUnit::*};
use bucketline_core::Result;
use bucketline_schema::{json::Writer, nulls_of, trim_sign};

use super::schema::unsupported;
use crate::varint::write_long;

/// The encoded positions of a union's branches.
const NULL: u8 = 0;
const PRESENT: u8 = 2;

#[inline]
pub(super) fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    write_long(bytes.len() as i64, out);
    out.extend_from_slice(bytes);
}

fn write_decimal(bytes: &[u8], out: &mut Vec<u8>) {
    write_bytes(trim_sign(bytes), out);
}

/// Writes the values of `columns` at an index, one after another.
pub(super) fn record(columns: &[ArrayRef]) -> Result<impl Fn(usize, &mut Vec<u8>) + Sync> {
    let members: Vec<_> = columns.iter().map(|column| writer(column)).collect::<Result<_>>()?;
    Ok(move |index, out: &mut Vec<u8>| members.iter().for_each(|write| write(index, out)))
}

fn writer(array: &dyn Array) -> Result<Writer<'_>> {
    Ok(match array.data_type() {
        Boolean => {
            let values = array.as_boolean();
            union(array, |index, out| out.push(values.value(index).into()))
        }
        Int32 => longs::<Int32Type>(array),
        Int64 => longs::<Int64Type>(array),
        Date32 => longs::<Date32Type>(array),
        Time32(Millisecond) => longs::<Time32MillisecondType>(array),
        Time64(Microsecond) => longs::<Time64MicrosecondType>(array),
        Timestamp(Millisecond, _) => longs::<TimestampMillisecondType>(array),
        Timestamp(Microsecond, _) => longs::<TimestampMicrosecondType>(array),
        Timestamp(Nanosecond, _) => longs::<TimestampNanosecondType>(array),
        Float32 => each::<Float32Type>(array, |it, out| out.extend_from_slice(&it.to_le_bytes())),
        Float64 => each::<Float64Type>(array, |it, out| out.extend_from_slice(&it.to_le_bytes())),
        Decimal128(..) => {
            each::<Decimal128Type>(array, |it, out| write_decimal(&it.to_be_bytes(), out))
        }
        Decimal256(..) => {
            each::<Decimal256Type>(array, |it, out| write_decimal(&it.to_be_bytes(), out))
        }
        Utf8 => {
            let values = array.as_string::<i32>();
            union(array, |index, out| write_bytes(values.value(index).as_bytes(), out))
        }
        Binary => {
            let values = array.as_binary::<i32>();
            union(array, |index, out| write_bytes(values.value(index), out))
        }
        Struct(_) => union(array, record(array.as_struct().columns())?),
        List(_) => {
            let list = array.as_list::<i32>();
            sequence(array, list.value_offsets(), writer(list.values())?)
        }
        Map(..) => {
            let map = array.as_map();
            let (keys, values) = (map.keys().as_string::<i32>(), writer(map.values())?);
            sequence(array, map.value_offsets(), move |index, out| {
                write_bytes(keys.value(index).as_bytes(), out);
                values(index, out);
            })
        }
        other => return Err(unsupported(&other.to_string())),
    })
}

fn union<'a>(array: &'a dyn Array, write: impl Fn(usize, &mut Vec<u8>) + Sync + 'a) -> Writer<'a> {
    let nulls = nulls_of(array);
    Box::new(move |index, out| {
        if nulls.is_some_and(|nulls| nulls.is_null(index)) {
            return out.push(NULL);
        }
        out.push(PRESENT);
        write(index, out);
    })
}

fn each<'a, T: ArrowPrimitiveType>(
    array: &'a dyn Array,
    write: impl Fn(T::Native, &mut Vec<u8>) + Sync + 'a,
) -> Writer<'a> {
    let values = &array.as_primitive::<T>().values()[..];
    union(array, move |index, out| write(values[index], out))
}

fn longs<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &dyn Array) -> Writer<'_> {
    each::<T>(array, |value, out| write_long(value.into(), out))
}

/// Writes the items between two offsets as one counted block, then the empty block that ends them.
fn sequence<'a>(
    array: &'a dyn Array,
    offsets: &'a [i32],
    item: impl Fn(usize, &mut Vec<u8>) + Sync + 'a,
) -> Writer<'a> {
    union(array, move |index, out| {
        let items = offsets[index] as usize..offsets[index + 1] as usize;
        if !items.is_empty() {
            write_long(items.len() as i64, out);
            items.for_each(|at| item(at, out));
        }
        write_long(0, out);
    })
}

//! Writers for the Arrow types that are neither text nor nested.

use arrow_array::{Array, ArrowPrimitiveType, cast::AsArray, types::*};
use arrow_schema::{DataType::*, IntervalUnit::*, TimeUnit::*};

use super::{
    number::{write_decimal, write_double, write_float, write_integer},
    short::{Pen, Short, into_writer, short},
    string,
    time::{
        Day, write_date, write_date_millis, write_duration, write_interval, write_time,
        write_timestamp,
    },
    value::{self, Writer, nullable},
};

type Values<'a> = Box<dyn Short + 'a>;

pub(super) fn writer(array: &dyn Array, bytes: value::Binary) -> Option<Writer<'_>> {
    short_values(array)
        .map(into_writer)
        .or_else(|| decimals(array))
        .or_else(|| binary(array, bytes))
}

pub(super) fn short_values(array: &dyn Array) -> Option<Values<'_>> {
    Some(match *array.data_type() {
        Null => short(array, |_, out| out.put(b"null")),
        Boolean => {
            let values = array.as_boolean().values();
            short(array, |index, out| {
                // Without a branch, which random values would mispredict.
                let value = usize::from(values.value(index));
                out.put([b"false", b"true "][value]);
                out.take_back(value);
            })
        }
        _ => return numeric(array).or_else(|| temporal(array)),
    })
}

fn each<'a, T: ArrowPrimitiveType>(
    array: &'a dyn Array,
    write: impl Fn(T::Native, &mut Pen<'_>) + Sync + 'a,
) -> Values<'a> {
    let values = &array.as_primitive::<T>().values()[..];
    short(
        array,
        #[inline(always)]
        move |index, out| write(values[index], out),
    )
}

#[expect(clippy::redundant_closure, reason = "a function that is passed by name is not inlined")]
fn numeric(array: &dyn Array) -> Option<Values<'_>> {
    Some(match *array.data_type() {
        Int8 => integers::<Int8Type>(array),
        Int16 => integers::<Int16Type>(array),
        Int32 => integers::<Int32Type>(array),
        Int64 => integers::<Int64Type>(array),
        UInt8 => integers::<UInt8Type>(array),
        UInt16 => integers::<UInt16Type>(array),
        UInt32 => integers::<UInt32Type>(array),
        UInt64 => integers::<UInt64Type>(array),
        // Its own fewest digits would be another number to any reader: 10010 for 10008.
        Float16 => each::<Float16Type>(array, |half, out| write_float(half.to_f32(), out)),
        Float32 => each::<Float32Type>(array, write_float),
        Float64 => each::<Float64Type>(
            array,
            #[inline(always)]
            |value, out| write_double(value, out),
        ),
        _ => return None,
    })
}

#[expect(clippy::redundant_closure, reason = "a function that is passed by name is not inlined")]
fn integers<T: ArrowPrimitiveType<Native: itoa::Integer + TryInto<u32>>>(
    array: &dyn Array,
) -> Values<'_> {
    each::<T>(
        array,
        #[inline(always)]
        |value, out| write_integer(value, out),
    )
}

fn decimals(array: &dyn Array) -> Option<Writer<'_>> {
    Some(match *array.data_type() {
        Decimal32(_, scale) => decimal::<Decimal32Type>(array, scale),
        Decimal64(_, scale) => decimal::<Decimal64Type>(array, scale),
        Decimal128(_, scale) => decimal::<Decimal128Type>(array, scale),
        Decimal256(_, scale) => nullable(array, move |index, out| {
            let value = array.as_primitive::<Decimal256Type>().value(index);
            write_decimal(&value.to_string(), scale, out);
        }),
        _ => return None,
    })
}

fn decimal<T: ArrowPrimitiveType<Native: itoa::Integer>>(
    array: &dyn Array,
    scale: i8,
) -> Writer<'_> {
    let values = array.as_primitive::<T>().values();
    nullable(array, move |index, out| {
        write_decimal(itoa::Buffer::new().format(values[index]), scale, out)
    })
}

fn temporal(array: &dyn Array) -> Option<Values<'_>> {
    Some(match *array.data_type() {
        Date32 => each::<Date32Type>(array, |days, out| write_date(days.into(), out)),
        Date64 => each::<Date64Type>(array, write_date_millis),
        Timestamp(Second, _) => timestamp::<TimestampSecondType>(array),
        Timestamp(Millisecond, _) => timestamp::<TimestampMillisecondType>(array),
        Timestamp(Microsecond, _) => timestamp::<TimestampMicrosecondType>(array),
        Timestamp(Nanosecond, _) => timestamp::<TimestampNanosecondType>(array),
        Time32(Second) => ticks::<Time32SecondType>(array, Second, write_time),
        Time32(Millisecond) => ticks::<Time32MillisecondType>(array, Millisecond, write_time),
        Time64(Microsecond) => ticks::<Time64MicrosecondType>(array, Microsecond, write_time),
        Time64(Nanosecond) => ticks::<Time64NanosecondType>(array, Nanosecond, write_time),
        Duration(unit) => match unit {
            Second => ticks::<DurationSecondType>(array, unit, write_duration),
            Millisecond => ticks::<DurationMillisecondType>(array, unit, write_duration),
            Microsecond => ticks::<DurationMicrosecondType>(array, unit, write_duration),
            Nanosecond => ticks::<DurationNanosecondType>(array, unit, write_duration),
        },
        Interval(YearMonth) => {
            each::<IntervalYearMonthType>(array, |months, out| write_interval(months, 0, 0, out))
        }
        Interval(DayTime) => each::<IntervalDayTimeType>(array, |value, out| {
            write_interval(0, value.days, i64::from(value.milliseconds) * 1_000_000, out);
        }),
        Interval(MonthDayNano) => each::<IntervalMonthDayNanoType>(array, |value, out| {
            write_interval(value.months, value.days, value.nanoseconds, out);
        }),
        _ => return None,
    })
}

fn timestamp<T: ArrowTimestampType>(array: &dyn Array) -> Values<'_> {
    let values = array.as_primitive::<T>();
    let is_utc = values.timezone().is_some_and(|zone| !zone.is_empty());
    let usual = Day::of(values.values().first().copied().unwrap_or(0), T::UNIT);
    each::<T>(
        array,
        #[inline(always)]
        move |value, out| write_timestamp(value, T::UNIT, is_utc, Some(&usual), out),
    )
}

fn ticks<T: ArrowPrimitiveType<Native: Into<i64>>>(
    array: &dyn Array,
    unit: arrow_schema::TimeUnit,
    write: fn(i64, arrow_schema::TimeUnit, &mut Pen<'_>),
) -> Values<'_> {
    each::<T>(array, move |value, out| write(value.into(), unit, out))
}

fn binary<'a>(array: &'a dyn Array, bytes: value::Binary) -> Option<Writer<'a>> {
    let value: fn(&'a dyn Array, usize) -> &'a [u8] = match array.data_type() {
        Binary => |array, index| array.as_binary::<i32>().value(index),
        LargeBinary => |array, index| array.as_binary::<i64>().value(index),
        BinaryView => |array, index| array.as_binary_view().value(index),
        FixedSizeBinary(_) => |array, index| array.as_fixed_size_binary().value(index),
        _ => return None,
    };
    let write = match (bytes, array.data_type()) {
        (value::Binary::Base64, _) => string::write_base64,
        (value::Binary::Text, FixedSizeBinary(_)) => string::write_hex,
        (value::Binary::Text, _) => string::write,
    };
    Some(nullable(array, move |index, out| write(value(array, index), out)))
}

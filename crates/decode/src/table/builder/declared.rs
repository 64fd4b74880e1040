//! Text in a column whose type the user chose: any spelling will do, but nothing is rounded.

use arrow_buffer::{ToByteSlice, i256};
use arrow_schema::DataType;
use bucketline_schema::{Class, MAX_DECIMAL_DIGITS, Moment, Number};

/// Whether `text`, which inference takes for `class`, means the same sort of thing as `data_type`.
pub(super) fn is_alike(data_type: &DataType, class: Class, text: &str) -> bool {
    match (class, data_type) {
        (Class::Number, _) => {
            let has_digits =
                || Number::scan(text.as_bytes()).is_some_and(|it| it.decimal_digits().0 < u8::MAX);
            // Only a float keeps the sign of zero.
            data_type.is_floating() || (data_type.is_numeric() && has_digits())
        }
        (Class::Datetime, DataType::Timestamp(_, zone)) => zone.is_none(),
        (Class::Timestamp, DataType::Timestamp(_, zone)) => zone.is_some(),
        _ => false,
    }
}

/// Writes the value of `text` to its `place`, if `data_type` holds it exactly.
pub(super) fn write(data_type: &DataType, text: &str, place: &mut [u8]) -> Option<()> {
    let text = text.trim_ascii();
    let number = || Number::from_declared(text);
    match data_type {
        DataType::Boolean => put(u8::from(boolean(text)?), place),
        DataType::Int8 => put(integer::<i8>(text)?, place),
        DataType::Int16 => put(integer::<i16>(text)?, place),
        DataType::Int32 => put(integer::<i32>(text)?, place),
        DataType::Int64 => put(integer::<i64>(text)?, place),
        DataType::UInt8 => put(integer::<u8>(text)?, place),
        DataType::UInt16 => put(integer::<u16>(text)?, place),
        DataType::UInt32 => put(integer::<u32>(text)?, place),
        DataType::UInt64 => put(integer::<u64>(text)?, place),
        // What is not a number may still be a word for infinity or NaN.
        DataType::Float32 => {
            put(number().map_or_else(|| text.parse().ok(), Number::to_f32)?, place)
        }
        DataType::Float64 => {
            put(number().map_or_else(|| text.parse().ok(), Number::round_trip)?, place)
        }
        DataType::Decimal128(precision, scale) => {
            put(number()?.to_decimal(*precision, *scale)?, place)
        }
        DataType::Decimal256(_, scale) => {
            put(i256::from_i128(number()?.to_decimal(MAX_DECIMAL_DIGITS, *scale)?), place)
        }
        DataType::Date32 => put(Moment::parse(text)?.to_days()?, place),
        DataType::Timestamp(unit, zone) => {
            let moment = Moment::parse(text).filter(|it| zone.is_some() || !it.is_zoned())?;
            put(moment.to_units(*unit)?, place)
        }
        _ => return None,
    }
    Some(())
}

fn put(value: impl ToByteSlice, place: &mut [u8]) {
    place.copy_from_slice(value.to_byte_slice());
}

fn boolean(text: &str) -> Option<bool> {
    let is_any = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    let value = is_any(["true", "t", "yes", "y", "1"]);
    (value || is_any(["false", "f", "no", "n", "0"])).then_some(value)
}

fn integer<T: TryFrom<i128>>(text: &str) -> Option<T> {
    Number::from_declared(text)?.to_decimal(MAX_DECIMAL_DIGITS, 0)?.try_into().ok()
}

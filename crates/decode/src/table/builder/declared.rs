//! Text in a column whose type the user chose: any spelling will do, but nothing is rounded.

use arrow_buffer::{MutableBuffer, ToByteSlice, i256};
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

/// Appends the value of `text` to `values`, if `data_type` holds it exactly.
pub(super) fn push(data_type: &DataType, text: &str, values: &mut MutableBuffer) -> Option<()> {
    let text = text.trim_ascii();
    let number = || Number::from_declared(text);
    match data_type {
        DataType::Boolean => values.push(u8::from(boolean(text)?)),
        DataType::Int8 => push_integer::<i8>(text, values)?,
        DataType::Int16 => push_integer::<i16>(text, values)?,
        DataType::Int32 => push_integer::<i32>(text, values)?,
        DataType::Int64 => push_integer::<i64>(text, values)?,
        DataType::UInt8 => push_integer::<u8>(text, values)?,
        DataType::UInt16 => push_integer::<u16>(text, values)?,
        DataType::UInt32 => push_integer::<u32>(text, values)?,
        DataType::UInt64 => push_integer::<u64>(text, values)?,
        DataType::Float32 => {
            values.push(number().map_or_else(|| text.parse().ok(), Number::to_f32)?)
        }
        DataType::Float64 => {
            // What is not a number may still be a word for infinity or NaN.
            values.push(number().map_or_else(|| text.parse().ok(), Number::round_trip)?);
        }
        DataType::Decimal128(precision, scale) => {
            values.push(number()?.to_decimal(*precision, *scale)?);
        }
        DataType::Decimal256(_, scale) => {
            values.push(i256::from_i128(number()?.to_decimal(MAX_DECIMAL_DIGITS, *scale)?));
        }
        DataType::Date32 => values.push(Moment::parse(text)?.to_days()?),
        DataType::Timestamp(unit, zone) => {
            let moment = Moment::parse(text).filter(|it| zone.is_some() || !it.is_zoned())?;
            values.push(moment.to_units(*unit)?);
        }
        _ => return None,
    }
    Some(())
}

fn boolean(text: &str) -> Option<bool> {
    let is_any = |words: [&str; 2]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    let value = is_any(["true", "1"]);
    (value || is_any(["false", "0"])).then_some(value)
}

fn push_integer<T: TryFrom<i128> + ToByteSlice>(
    text: &str,
    values: &mut MutableBuffer,
) -> Option<()> {
    let value = Number::from_declared(text)?.to_decimal(MAX_DECIMAL_DIGITS, 0)?;
    T::try_from(value).ok().map(|value| values.push(value))
}

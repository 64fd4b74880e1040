//! Fields as arrays. Each function takes the bytes of one field in every record.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BinaryArray, PrimitiveArray, StringArray, types::*,
};

use super::layout::{ByteOrder, Type};

/// The array of a field that is not skipped. Fails with the first record whose text is not UTF-8.
pub(super) fn array(
    it: Type,
    order: ByteOrder,
    values: &[&[u8]],
) -> Result<Option<ArrayRef>, usize> {
    Ok(Some(match it {
        Type::Signed(1) => numbers::<Int8Type, _>(values, order, i8::from_be_bytes),
        Type::Signed(2) => numbers::<Int16Type, _>(values, order, i16::from_be_bytes),
        Type::Signed(4) => numbers::<Int32Type, _>(values, order, i32::from_be_bytes),
        Type::Signed(_) => numbers::<Int64Type, _>(values, order, i64::from_be_bytes),
        Type::Unsigned(1) => numbers::<UInt8Type, _>(values, order, u8::from_be_bytes),
        Type::Unsigned(2) => numbers::<UInt16Type, _>(values, order, u16::from_be_bytes),
        Type::Unsigned(4) => numbers::<UInt32Type, _>(values, order, u32::from_be_bytes),
        Type::Unsigned(_) => numbers::<UInt64Type, _>(values, order, u64::from_be_bytes),
        Type::Float(4) => numbers::<Float32Type, _>(values, order, f32::from_be_bytes),
        Type::Float(_) => numbers::<Float64Type, _>(values, order, f64::from_be_bytes),
        Type::Padded(_) | Type::Terminated => strings(values)?,
        Type::Bytes(_) => Arc::new(BinaryArray::from_iter_values(values)),
        Type::Skip(_) => return Ok(None),
    }))
}

fn numbers<T: ArrowPrimitiveType, const SIZE: usize>(
    values: &[&[u8]],
    order: ByteOrder,
    from_big_endian: impl Fn([u8; SIZE]) -> T::Native,
) -> ArrayRef {
    let numbers = values.iter().map(|value| {
        let mut bytes = [0; SIZE];
        bytes.copy_from_slice(value);
        if order == ByteOrder::Little {
            bytes.reverse();
        }
        from_big_endian(bytes)
    });
    Arc::new(PrimitiveArray::<T>::from_iter_values(numbers))
}

fn strings(values: &[&[u8]]) -> Result<ArrayRef, usize> {
    let unpadded = values.iter().map(|value| {
        &value[..value.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
    });
    match StringArray::try_from_binary(BinaryArray::from_iter_values(unpadded)) {
        Ok(strings) => Ok(Arc::new(strings)),
        Err(_) => Err(values.iter().take_while(|value| str::from_utf8(value).is_ok()).count()),
    }
}

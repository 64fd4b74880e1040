//! Integers in seven bits a byte, as Avro, Parquet and snappy write them.

#[inline]
pub(crate) fn write_unsigned(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// With the sign in the lowest bit.
#[inline]
pub(crate) fn write_long(value: i64, out: &mut Vec<u8>) {
    write_unsigned((value << 1 ^ value >> 63) as u64, out);
}

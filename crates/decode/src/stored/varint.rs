//! The numbers of Avro and Thrift: seven bits to a byte, lowest first.

/// The bytes of the longest one.
pub(crate) const LONGEST: usize = 10;

/// Takes the number that starts `bytes`, unless it is cut off or too long.
pub(crate) fn unsigned(bytes: &mut &[u8]) -> Option<u64> {
    let last = bytes.iter().take(LONGEST).position(|&byte| byte < 0x80)?;
    let digits = bytes.split_off(..=last)?.iter().rev();
    Some(digits.fold(0, |number, &byte| number << 7 | u64::from(byte & 0x7f)))
}

/// The same for a number whose lowest bit is its sign.
pub(crate) fn signed(bytes: &mut &[u8]) -> Option<i64> {
    unsigned(bytes).map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
}

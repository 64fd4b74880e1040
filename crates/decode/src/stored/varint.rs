//! The numbers of Avro and Thrift: seven bits to a byte, lowest first.

/// The bytes of the longest one.
pub(crate) const LONGEST: usize = 10;

/// Takes the number that starts `bytes`, unless it is cut off or too long.
#[inline(always)]
pub(crate) fn unsigned(bytes: &mut &[u8]) -> Option<u64> {
    let word = match **bytes {
        [only @ ..0x80, ..] => {
            *bytes = &bytes[1..];
            return Some(only.into());
        }
        _ => bytes.first_chunk().map_or(u64::MAX, |word| u64::from_le_bytes(*word)),
    };
    let lasts = !word & 0x8080_8080_8080_8080;
    if lasts == 0 {
        return byte_by_byte(bytes);
    }
    *bytes = &bytes[lasts.trailing_zeros() as usize / 8 + 1..];
    // Closes the gaps between the digits in pairs, then in fours, then in the middle.
    let ones = word & (lasts ^ (lasts - 1));
    let twos = ones & 0x007f_007f_007f_007f | (ones & 0x7f00_7f00_7f00_7f00) >> 1;
    let fours = twos & 0x0000_3fff_0000_3fff | (twos & 0x3fff_0000_3fff_0000) >> 2;
    Some(fours & 0x0fff_ffff | fours >> 32 << 28)
}

fn byte_by_byte(bytes: &mut &[u8]) -> Option<u64> {
    let last = bytes.iter().take(LONGEST).position(|&byte| byte < 0x80)?;
    let mut digits = bytes.split_off(..=last)?.iter().rev();
    digits.try_fold(0u64, |number, &byte| Some(number.checked_mul(0x80)? | u64::from(byte & 0x7f)))
}

/// The same for a number whose lowest bit is its sign.
#[inline(always)]
pub(crate) fn signed(bytes: &mut &[u8]) -> Option<i64> {
    unsigned(bytes).map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
}

//! Reads decimal digits eight at a time, so that their number is not a branch to mispredict.

use std::hint::select_unpredictable;

/// Takes the text of each digit in a word to its value.
pub(crate) const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

const SCALES: [u64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// How many of the first bytes of `word` are at most 9.
#[inline(always)]
pub(crate) fn count_digits(word: u64) -> u32 {
    let others = (word | word.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080;
    others.trailing_zeros() / 8
}

/// The value of eight digits, one to a byte, with the first in the lowest.
#[inline(always)]
pub(crate) fn value_of(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// Appends the digits from `at` on to `value`. Returns their end and the new value.
#[inline(always)]
pub(crate) fn read_digits(bytes: &[u8], mut at: usize, mut value: u64) -> (usize, u64) {
    while let Some(&word) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(word) ^ ZEROS;
        let count = count_digits(word);
        let all = value_of(word.unbounded_shl(64 - 8 * count));
        value = value.wrapping_mul(SCALES[count as usize]).wrapping_add(all);
        at += count as usize;
        if count < 8 {
            return (at, value);
        }
    }
    while let Some(digit @ 0..10) = bytes.get(at).map(|byte| byte.wrapping_sub(b'0')) {
        value = value.wrapping_mul(10).wrapping_add(digit.into());
        at += 1;
    }
    (at, value)
}

/// The eight bytes from `at` on, with each digit as its value.
#[inline(always)]
fn word(text: &[u8; 32], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*text.get(at..)?.first_chunk()?) ^ ZEROS)
}

/// The number of digits that `word` starts with, if any, and their value.
#[inline(always)]
fn read_word(word: u64) -> Option<(usize, u64)> {
    let count = count_digits(word);
    (count > 0).then_some((count as usize, value_of(word << ((64 - 8 * count) % 64))))
}

/// Whether the JSON number that `text` starts with is negative, where its whole part ends within
/// sixteen bytes, and the value of that.
#[inline(always)]
fn read_whole(text: &[u8; 32]) -> Option<(bool, usize, u64)> {
    // A sign counts as a leading zero, so that finding the end does not wait for it.
    let (first, is_negative) = (word(text, 0)?, text[0] == b'-');
    let (mut end, mut value) = read_word(select_unpredictable(is_negative, first & !0xff, first))?;
    if end == 8
        && let Some((more, rest)) = read_word(word(text, 8)?)
    {
        (end, value) = (8 + more, value * SCALES[more] + rest);
    }
    let start = usize::from(is_negative);
    let is_valid = (end == start + 1) | ((end > start) & (text[start] != b'0'));
    is_valid.then_some((is_negative, end, value))
}

/// Whether `byte` cannot go on with a number.
#[inline(always)]
fn ends_number(byte: u8) -> bool {
    matches!(byte, b',' | b'}' | b']' | b' ' | b'\n' | b'\r')
}

/// A quicker [`Number::to_i64`](crate::Number::to_i64), with the length, for the JSON number that
/// `text` starts with. It passes over any of more than sixteen bytes.
#[inline(always)]
pub fn short_integer(text: &[u8; 32]) -> Option<(i64, usize)> {
    let (is_negative, end, value) = read_whole(text)?;
    // Signs are often random, so they must not be a branch.
    let signed = select_unpredictable(is_negative, -(value as i64), value as i64);
    (ends_number(*text.get(end)?) && value >= u64::from(is_negative)).then_some((signed, end))
}

/// A quicker [`Number::to_f64`](crate::Number::to_f64), with the length, for the JSON number that
/// `text` starts with. It passes over any with an exponent or with many digits.
#[inline(always)]
pub fn short_float(text: &[u8; 32]) -> Option<(f64, usize)> {
    let (is_negative, mut end, mut value) = read_whole(text)?;
    let mut scale = 1;
    if *text.get(end)? == b'.' {
        let (count, fraction) = read_word(word(text, end + 1)?)?;
        scale = SCALES[count];
        (end, value) = (end + 1 + count, value.wrapping_mul(scale).wrapping_add(fraction));
    }
    // Of fifteen digits both operands are exact, so the division rounds once.
    let bits = (value as i64 as f64 / scale as i64 as f64).to_bits() | u64::from(is_negative) << 63;
    (end <= 15 && ends_number(text[end])).then_some((f64::from_bits(bits), end))
}

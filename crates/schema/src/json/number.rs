//! JSON numbers.

use std::iter::repeat_n;

use super::short::Pen;
use crate::digits::ZEROS;

#[inline(always)]
pub(super) fn write_integer(value: impl itoa::Integer + TryInto<u32>, out: &mut Pen<'_>) {
    let Ok(small @ ..100_000_000) = value.try_into() else {
        return out.put(itoa::Buffer::new().format(value).as_bytes());
    };
    put_trimmed(eight_digits(small), 1, out);
}

/// Writes `digits` without leading zeros, but at least the last `kept`.
#[inline(always)]
fn put_trimmed(digits: [u8; 8], kept: u32, out: &mut Pen<'_>) {
    let digits = u64::from_le_bytes(digits);
    let zeros = ((digits ^ ZEROS) | 1 << (64 - 8 * kept)).trailing_zeros() / 8;
    out.put(&(digits >> (8 * zeros)).to_le_bytes());
    out.take_back(zeros as usize);
}

/// The digits of a `value` below 10^8, with leading zeros. All are found at once, in one word.
#[inline(always)]
pub(super) fn eight_digits(value: u32) -> [u8; 8] {
    let fours = u64::from(value / 10_000) | u64::from(value % 10_000) << 32;
    let hundreds = (fours * 5243) >> 19 & 0x0000_007f_0000_007f;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
    (tens | (twos - 10 * tens) << 8 | ZEROS).to_le_bytes()
}

/// Writes the fewest digits that read back as `value`, always with a point or an exponent.
#[inline(always)]
pub(super) fn write_float<F: zmij::Float + Into<f64>>(value: F, out: &mut Pen<'_>) {
    match float_word(value.into()) {
        None => out.put(zmij::Buffer::new().format_finite(value).as_bytes()),
        Some(word) => ["\"", word, "\""].iter().for_each(|part| out.put(part.as_bytes())),
    }
}

/// The string that stands for `value`, if no JSON number can.
#[inline(always)]
pub fn float_word(value: f64) -> Option<&'static str> {
    match value {
        _ if value.is_finite() => None,
        f64::INFINITY => Some("Infinity"),
        f64::NEG_INFINITY => Some("-Infinity"),
        _ => Some("NaN"),
    }
}

/// Does what `write_float` does, and faster for the common values with at most two decimals.
#[inline(always)]
pub(super) fn write_double(value: f64, out: &mut Pen<'_>) {
    let hundredths = (value * 100.0 + 0.5) as u32;
    if !(1..100_000_000).contains(&hundredths) || f64::from(hundredths) / 100.0 != value {
        return write_float(value, out);
    }
    let digits = eight_digits(hundredths);
    put_trimmed(digits, 3, out);
    out.take_back(2);
    out.put(&[b'.', digits[6], digits[7]]);
    out.take_back(usize::from(digits[7] == b'0'));
}

/// Writes the integer whose text is `unscaled`, divided by ten to the power of `scale`.
pub(super) fn write_decimal(unscaled: &str, scale: i8, out: &mut Vec<u8>) {
    let digits = unscaled.trim_start_matches('-').as_bytes();
    if digits.len() < unscaled.len() {
        out.push(b'-');
    }
    let places = usize::from(scale.unsigned_abs());
    if scale <= 0 {
        out.extend_from_slice(digits);
        out.extend(repeat_n(b'0', if digits == b"0" { 0 } else { places }));
        return;
    }
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    out.push(b'.');
    out.extend(repeat_n(b'0', places - fraction.len()));
    out.extend_from_slice(fraction);
}

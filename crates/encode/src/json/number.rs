//! JSON numbers.

use std::iter::repeat_n;

use arrow_array::{ArrowPrimitiveType, types::Float16Type};

const ZEROS: u64 = u64::from_ne_bytes([b'0'; 8]);

type Half = <Float16Type as ArrowPrimitiveType>::Native;

#[inline]
pub(super) fn write_integer(value: impl itoa::Integer + TryInto<u32>, out: &mut Vec<u8>) {
    let Ok(small @ ..100_000_000) = value.try_into() else {
        return out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
    };
    let digits = u64::from_le_bytes(eight_digits(small));
    let zeros = ((digits ^ ZEROS) | 1 << 56).trailing_zeros() / 8;
    out.extend_from_slice(&(digits >> (8 * zeros)).to_le_bytes());
    out.truncate(out.len() - zeros as usize);
}

/// The digits of a `value` below 10^8, with leading zeros. All are found at once, in one word.
#[inline]
pub(super) fn eight_digits(value: u32) -> [u8; 8] {
    let fours = u64::from(value / 10_000) | u64::from(value % 10_000) << 32;
    let hundreds = (fours * 5243) >> 19 & 0x0000_007f_0000_007f;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
    (tens | (twos - 10 * tens) << 8 | ZEROS).to_le_bytes()
}

/// Writes the fewest digits that read back as `value`, always with a point or an exponent.
pub(super) fn write_float<F: zmij::Float + Into<f64>>(value: F, out: &mut Vec<u8>) {
    let mut buffer = zmij::Buffer::new();
    let text = match value.into() {
        wide if wide.is_finite() => buffer.format_finite(value),
        f64::INFINITY => "\"Infinity\"",
        f64::NEG_INFINITY => "\"-Infinity\"",
        _ => "\"NaN\"",
    };
    out.extend_from_slice(text.as_bytes());
}

pub(super) fn write_half(value: Half, out: &mut Vec<u8>) {
    let exact = value.to_f64();
    let shortest = (0..5)
        .filter_map(|decimals| format!("{exact:.decimals$e}").parse().ok())
        .find(|&rounded| Half::from_f64(rounded) == value);
    write_float(shortest.unwrap_or(exact), out);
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

use crate::digits::read_digits;

/// The precision of every inferred decimal.
pub const MAX_DECIMAL_DIGITS: u8 = 38;

/// The powers of ten that a double holds exactly.
const POWERS: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
];

/// A number as it was written. Each conversion is exact or gives `None`.
#[derive(Clone, Copy, Debug)]
pub struct Number<'a> {
    text: &'a [u8],
    /// All digits as one integer. It has wrapped if there are more than 19.
    mantissa: u64,
    digits: usize,
    /// The power of ten of the last digit.
    exponent: i64,
    negative: bool,
    /// Written with neither a point nor an exponent.
    integer: bool,
}

impl<'a> Number<'a> {
    /// Reads the JSON number at the start of `bytes`.
    #[inline(always)]
    pub fn scan(bytes: &'a [u8]) -> Option<Self> {
        Self::scan_as::<true>(bytes)
    }

    /// Reads an untyped cell, unless it could be a code, such as `007`, `+49`, `12E3` or `-0`.
    #[inline(always)]
    pub fn from_cell(cell: &'a str) -> Option<Self> {
        Self::from_cell_in(cell.as_bytes(), cell.len())
    }

    /// Reads the cell in the first `length` bytes of `source`, faster for the bytes that follow.
    ///
    /// Those must not be able to continue a number.
    #[inline(always)]
    pub fn from_cell_in(source: &'a [u8], length: usize) -> Option<Self> {
        let number = Self::scan(source).filter(|it| it.text.len() == length)?;
        let is_code = if number.integer {
            number.is_negative_zero()
        } else {
            number.exponent >= 0 && !number.text[1..].iter().any(|byte| b".+-".contains(byte))
        };
        (!is_code).then_some(number)
    }

    /// Reads text that the user says is a number: `007`, `+49`, `1.` and `.5` are fine.
    pub fn from_declared(text: &'a str) -> Option<Self> {
        let bytes = text.as_bytes().trim_ascii();
        Self::scan_as::<false>(bytes).filter(|it| it.text.len() == bytes.len())
    }

    #[inline(always)]
    fn scan_as<const STRICT: bool>(bytes: &'a [u8]) -> Option<Self> {
        let first = *bytes.first()?;
        let negative = first == b'-';
        let start = usize::from(negative || (!STRICT && first == b'+'));
        let (mut end, mut mantissa) = read_digits(bytes, start, 0);
        let mut digits = end - start;
        if STRICT && (digits == 0 || (digits > 1 && bytes[start] == b'0')) {
            return None;
        }
        let (whole_end, mut exponent) = (end, 0);
        if bytes.get(end) == Some(&b'.') {
            (end, mantissa) = read_digits(bytes, end + 1, mantissa);
            let fraction = end - whole_end - 1;
            if STRICT && fraction == 0 {
                return None;
            }
            digits += fraction;
            exponent = -(fraction as i64);
        }
        if bytes.get(end).is_some_and(|byte| byte | 0x20 == b'e') {
            let (length, power) = read_exponent(&bytes[end + 1..])?;
            end += 1 + length;
            exponent += power;
        }
        let (text, integer) = (&bytes[..end], end == whole_end);
        (digits > 0).then_some(Self { text, mantissa, digits, exponent, negative, integer })
    }

    /// The bytes that the number takes.
    #[inline]
    pub fn width(&self) -> usize {
        self.text.len()
    }

    /// The value, if it is written as an integer and is in range.
    #[inline(always)]
    pub fn to_i64(&self) -> Option<i64> {
        if !self.integer || self.digits > 19 {
            None
        } else if self.digits < 19 {
            // Signs are often random, so they must not be a branch.
            let value = self.mantissa as i64 * (1 - 2 * i64::from(self.negative));
            (self.mantissa >= u64::from(self.negative)).then_some(value)
        } else if self.negative {
            0_i64.checked_sub_unsigned(self.mantissa).filter(|&value| value != 0)
        } else {
            i64::try_from(self.mantissa).ok()
        }
    }

    /// Like [`Self::round_trip`], except for integers past 2^53, whose neighbours a double lacks.
    #[inline(always)]
    pub fn to_f64(&self) -> Option<f64> {
        if self.digits <= 15 && (-22..=0).contains(&self.exponent) {
            // Both operands are exact, so the division rounds once.
            let value = self.mantissa as i64 as f64 / POWERS[-self.exponent as usize];
            return Some(if self.negative { -value } else { value });
        }
        let too_large = self.integer && (self.digits > 19 || self.mantissa > 1 << 53);
        if too_large { None } else { self.round_trip() }
    }

    /// The double whose shortest decimal form has this value.
    pub fn round_trip(self) -> Option<f64> {
        let value = fast_float2::parse::<f64, _>(self.text).ok().filter(|it| it.is_finite())?;
        self.is(zmij::Buffer::new().format_finite(value)).then_some(value)
    }

    /// The single-precision float whose shortest decimal form has this value.
    pub fn to_f32(self) -> Option<f32> {
        let value = fast_float2::parse::<f32, _>(self.text).ok().filter(|it| it.is_finite())?;
        self.is(zmij::Buffer::new().format_finite(value)).then_some(value)
    }

    /// The value times ten to the `scale`, if that is an integer of at most `precision` digits.
    pub fn to_decimal(self, precision: u8, scale: i8) -> Option<i128> {
        let (digits, exponent) = self.reduced()?;
        if digits == 0 {
            return Some(0);
        }
        let shift = u32::try_from(exponent + i64::from(scale)).ok()?;
        let value = i128::try_from(digits).ok()?.checked_mul(10_i128.checked_pow(shift)?)?;
        let fits = value < 10_i128.checked_pow(precision.into())?;
        fits.then_some(if self.negative { -value } else { value })
    }

    /// The digits that a decimal needs before and after its point. None can hold `-0`.
    #[inline(always)]
    pub fn decimal_digits(&self) -> (u8, u8) {
        let clamp = |digits: i64| digits.clamp(0, u8::MAX.into()) as u8;
        if self.is_negative_zero() {
            return (u8::MAX, 0);
        }
        let leading_zero = self.text[usize::from(self.negative)] == b'0';
        (clamp(self.digits as i64 - i64::from(leading_zero) + self.exponent), clamp(-self.exponent))
    }

    #[inline(always)]
    fn is_negative_zero(&self) -> bool {
        self.mantissa == 0 && self.negative && self.reduced() == Some((0, 0))
    }

    fn is(self, other: &str) -> bool {
        other.as_bytes() == self.text
            || Number::scan(other.as_bytes()).is_some_and(|it| it.reduced() == self.reduced())
    }

    /// The digits without trailing zeros, and the power of ten of the last.
    fn reduced(self) -> Option<(u128, i64)> {
        if self.digits <= 19 && !self.mantissa.is_multiple_of(10) {
            return Some((self.mantissa.into(), self.exponent));
        }
        let written = self.text.iter().filter(|byte| byte.is_ascii_digit()).take(self.digits);
        let (mut value, mut zeros) = (0_u128, 0);
        for &digit in written {
            if digit == b'0' {
                zeros += u32::from(value != 0);
            } else {
                value = value.checked_mul(10_u128.checked_pow(zeros + 1)?)?;
                value = value.checked_add((digit - b'0').into())?;
                zeros = 0;
            }
        }
        Some((value, if value == 0 { 0 } else { self.exponent + i64::from(zeros) }))
    }
}

/// Reads what follows an `e`. Returns its length and its value, capped far past any type's range.
fn read_exponent(bytes: &[u8]) -> Option<(usize, i64)> {
    let sign = *bytes.first()?;
    let start = usize::from(matches!(sign, b'+' | b'-'));
    let digits = bytes[start..].iter().take_while(|byte| byte.is_ascii_digit());
    let (end, power) = digits.fold((start, 0_i64), |(end, power), digit| {
        (end + 1, (power * 10 + i64::from(digit - b'0')).min(1 << 48))
    });
    (end > start).then_some((end, if sign == b'-' { -power } else { power }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_after_a_cell_change_nothing() {
        let mut cells = vec![String::new()];
        for _ in 0..6 {
            cells = cells
                .iter()
                .flat_map(|it| "-.07e".chars().map(move |next| format!("{it}{next}")))
                .collect();
            for cell in &cells {
                let padded = format!("{cell},1234567");
                let wide = Number::from_cell_in(padded.as_bytes(), cell.len());
                assert_eq!(format!("{wide:?}"), format!("{:?}", Number::from_cell(cell)), "{cell}");
            }
        }
    }
}

use arrow_schema::TimeUnit;

use crate::Class;

/// A valid ISO 8601 date, with or without a time of day and an offset.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    /// Since 1970, with the offset taken out.
    seconds: i64,
    nanos: u32,
    class: Class,
    zoned: bool,
}

impl Moment {
    /// Reads `2025-03-01`, `2025-03-01 23:30`, `2025-03-01T23:30:00.25-05:00` and the like.
    #[inline(always)]
    pub fn parse(text: &str) -> Option<Self> {
        let (date, rest) = text.as_bytes().split_first_chunk()?;
        let seconds = read_days(date)? * 86_400;
        let mut moment = Self { seconds, nanos: 0, class: Class::Date, zoned: false };
        let (hour, minute, mut rest) = match *rest {
            [] => return Some(moment),
            [b'T' | b' ', a, b, b':', c, d, ref rest @ ..] => {
                (pair(a, b, 23)?, pair(c, d, 59)?, rest)
            }
            _ => return None,
        };
        moment.seconds += hour * 3600 + minute * 60;
        let mut digits = 0;
        if let [b':', a, b, ref after @ ..] = *rest {
            moment.seconds += pair(a, b, 59)?;
            rest = after;
            if let [b'.', fraction @ ..] = rest {
                (digits, moment.nanos) = read_nanos(fraction)?;
                rest = &fraction[digits..];
            }
        }
        moment.zoned = !rest.is_empty();
        moment.class = match rest {
            [] => Class::Datetime,
            [b'Z'] | b"+00" | b"+00:00" => Class::Timestamp,
            [sign, ..] => {
                let offset = read_offset(rest)?;
                moment.seconds -= offset;
                if offset == 0 && *sign == b'+' { Class::Timestamp } else { Class::Text }
            }
        };
        if digits > 6 {
            moment.class = Class::Text;
        }
        Some(moment)
    }

    /// What inference takes it for. An offset from UTC, or more than six digits, makes it text.
    #[inline]
    pub fn class(&self) -> Class {
        self.class
    }

    /// Whether it ends in `Z` or an offset.
    pub fn is_zoned(&self) -> bool {
        self.zoned
    }

    /// Days since 1970, if it is a date alone.
    #[inline]
    pub fn to_days(&self) -> Option<i32> {
        (self.class == Class::Date).then_some((self.seconds / 86_400) as i32)
    }

    /// The `unit`s since 1970, if they are whole and in range.
    #[inline(always)]
    pub fn to_units(&self, unit: TimeUnit) -> Option<i64> {
        let nanos = match unit {
            TimeUnit::Second => 1_000_000_000,
            TimeUnit::Millisecond => 1_000_000,
            TimeUnit::Microsecond => 1_000,
            TimeUnit::Nanosecond => 1,
        };
        let whole = self.seconds.checked_mul((1_000_000_000 / nanos).into())?;
        whole.checked_add((self.nanos / nanos).into()).filter(|_| self.nanos.is_multiple_of(nanos))
    }
}

#[inline(always)]
fn pair(tens: u8, ones: u8, max: i64) -> Option<i64> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    let value = i64::from(tens) * 10 + i64::from(ones);
    (ones < 10 && value <= max).then_some(value)
}

#[inline(always)]
fn read_days(date: &[u8; 10]) -> Option<i64> {
    const DAYS_BEFORE: [u32; 13] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
    let [a, b, c, d, b'-', e, f, b'-', g, h] = *date else { return None };
    let year = (pair(a, b, 99)? * 100 + pair(c, d, 99)?) as u32;
    let (past, month) = (year.checked_sub(1)?, (pair(e, f, 12)? as usize).checked_sub(1)?);
    let leap = year.is_multiple_of(4) & (!year.is_multiple_of(100) | year.is_multiple_of(400));
    let start_of = |month: usize| DAYS_BEFORE[month] + u32::from(leap & (month > 1));
    let day = start_of(month) + (pair(g, h, 31)? as u32).checked_sub(1)?;
    let since_year_one = past * 365 + past / 4 - past / 100 + past / 400 + day;
    (day < start_of(month + 1)).then_some(i64::from(since_year_one) - 719_162)
}

/// The number of digits at the start of `fraction`, from one to nine, and their nanoseconds.
#[inline(always)]
fn read_nanos(fraction: &[u8]) -> Option<(usize, u32)> {
    const SCALES: [u32; 9] =
        [100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1000, 100, 10, 1];
    let (mut count, mut value) = (0, 0);
    while let Some(digit @ b'0'..=b'9') = fraction.get(count).filter(|_| count < SCALES.len()) {
        (count, value) = (count + 1, value * 10 + u32::from(digit - b'0'));
    }
    Some((count, value * SCALES[count.checked_sub(1)?]))
}

fn read_offset(text: &[u8]) -> Option<i64> {
    let [sign @ (b'+' | b'-'), a, b, ref rest @ ..] = *text else { return None };
    let minutes = match *rest {
        [] => 0,
        [b':', c, d] | [c, d] => pair(c, d, 59)?,
        _ => return None,
    };
    let seconds = pair(a, b, 23)? * 3600 + minutes * 60;
    Some(if sign == b'-' { -seconds } else { seconds })
}

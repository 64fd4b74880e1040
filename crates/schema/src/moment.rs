use arrow_schema::TimeUnit;

use crate::{
    Class,
    digits::{ZEROS, count_digits, value_of},
    per_second,
};

/// Holds the longest spelling and the byte after it.
type Window = [u8; 40];

const BARE_OFFSET: Pattern = Pattern::new(b"0000????");
const OFFSET: Pattern = Pattern::new(b"00:00???");
const DAY_CLOCK: Pattern = Pattern::new(b"00?00:00");
const PAIR: Pattern = Pattern::new(b"00??????");
const YEAR_MONTH: Pattern = Pattern::new(b"0000-00-");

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
    #[inline]
    pub fn parse(text: &str) -> Option<Self> {
        let (moment, length) = Self::scan(text.as_bytes())?;
        (length == text.len()).then_some(moment)
    }

    /// Reads the moment that `bytes` start with, and gives its length.
    #[inline(always)]
    pub fn scan(bytes: &[u8]) -> Option<(Self, usize)> {
        match bytes.first_chunk() {
            Some(window) => Self::read(window),
            None if bytes.get(4) == Some(&b'-') => Self::read_padded(bytes),
            None => None,
        }
    }

    #[inline(never)]
    fn read_padded(bytes: &[u8]) -> Option<(Self, usize)> {
        let mut window = [0; size_of::<Window>()];
        window[..bytes.len()].copy_from_slice(bytes);
        Self::read(&window)
    }

    #[inline(always)]
    fn read(text: &Window) -> Option<(Self, usize)> {
        let [century, _, year, _, _, month, ..] = YEAR_MONTH.pairs(text, 0)?;
        let year = u32::from(century) * 100 + u32::from(year);
        let at_midnight = |day| Some(days(year, month, day)? * 86_400);
        if !matches!(text[10], b'T' | b' ') {
            let seconds = at_midnight(PAIR.pairs(text, 8)?[0])?;
            return Some((Self { seconds, nanos: 0, class: Class::Date, zoned: false }, 10));
        }
        let [day, _, _, hour, _, _, minute, _] = DAY_CLOCK.pairs(text, 8)?;
        let (mut second, mut nanos, mut digits, mut end) = (0, 0, 0, 16);
        if text[end] == b':' {
            (second, end) = (PAIR.pairs(text, 17)?[0], 19);
            if text[end] == b'.' {
                (digits, nanos) = read_fraction(text, 20)?;
                end = 20 + digits;
            }
        }
        let mut seconds = at_midnight(day)? + clock(hour, minute, second)?;
        let (class, zone) = match text[end] {
            b'Z' => (Class::Timestamp, 1),
            sign @ (b'+' | b'-') => {
                let (offset, length) = read_offset(text, end + 1)?;
                seconds += if sign == b'-' { offset } else { -offset };
                (
                    if offset == 0 && sign == b'+' { Class::Timestamp } else { Class::Text },
                    length + 1,
                )
            }
            _ => (Class::Datetime, 0),
        };
        let class = if digits > 6 { Class::Text } else { class };
        Some((Self { seconds, nanos, class, zoned: zone > 0 }, end + zone))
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
        let nanos = 1_000_000_000 / per_second(unit) as u32;
        let whole = self.seconds.checked_mul(per_second(unit))?;
        whole.checked_add((self.nanos / nanos).into()).filter(|_| self.nanos.is_multiple_of(nanos))
    }
}

#[inline(always)]
fn word(text: &Window, at: usize) -> u64 {
    text[at..].first_chunk().map_or(0, |&word| u64::from_le_bytes(word))
}

/// Eight bytes to match, in which `0` is any digit and `?` any byte.
struct Pattern {
    bytes: u64,
    tested: u64,
    /// What may be added to each byte's difference from the pattern, short of its top bit.
    headroom: u64,
}

impl Pattern {
    const fn new(bytes: &[u8; 8]) -> Self {
        let (mut tested, mut headroom, mut at) = ([0xff; 8], [0x7f; 8], 0);
        while at < bytes.len() {
            match bytes[at] {
                b'?' => tested[at] = 0,
                b'0' => headroom[at] -= 9,
                _ => {}
            }
            at += 1;
        }
        let (tested, headroom) = (u64::from_le_bytes(tested), u64::from_le_bytes(headroom));
        Self { bytes: u64::from_le_bytes(*bytes), tested, headroom }
    }

    /// If the bytes from `at` on match, the value of the two digits that start at each of them.
    #[inline(always)]
    fn pairs(self, text: &Window, at: usize) -> Option<[u8; 8]> {
        let digits = (word(text, at) ^ self.bytes) & self.tested;
        if (digits | digits.wrapping_add(self.headroom)) & 0x8080_8080_8080_8080 != 0 {
            return None;
        }
        Some((digits * 10 + (digits >> 8)).to_le_bytes())
    }
}

/// The days from 1970 to a date, if there is such a date.
#[inline(always)]
fn days(year: u32, month: u8, day: u8) -> Option<i64> {
    const LENGTHS: [u8; 13] = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    // Years that start in March end with their leap day.
    const SINCE_MARCH: [u16; 13] = [0, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275];
    let is_leap = || year.is_multiple_of(if year.is_multiple_of(100) { 400 } else { 4 });
    let is_usual = day.wrapping_sub(1) < *LENGTHS.get(usize::from(month))?;
    if year == 0 || !(is_usual || ((month, day) == (2, 29) && is_leap())) {
        return None;
    }
    let years = year - u32::from(month < 3);
    let before = years * 1461 / 4 - years / 100 + years / 100 / 4;
    Some(i64::from(before + u32::from(SINCE_MARCH[usize::from(month)]) + u32::from(day)) - 719_469)
}

#[inline(always)]
fn clock(hour: u8, minute: u8, second: u8) -> Option<i64> {
    let seconds = (i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second);
    (hour < 24 && minute < 60 && second < 60).then_some(seconds)
}

/// The number of digits from `at` on, from one to nine, and their nanoseconds.
#[inline(always)]
fn read_fraction(text: &Window, at: usize) -> Option<(usize, u32)> {
    let digits = word(text, at) ^ ZEROS;
    let count = count_digits(digits);
    let nanos = |digits| value_of(digits) as u32 * 10;
    match (count, text[at + 8].wrapping_sub(b'0')) {
        (0, _) => None,
        (1..8, _) => Some((count as usize, nanos(digits & !(u64::MAX << (8 * count))))),
        (_, ninth @ 0..10) => Some((9, nanos(digits) + u32::from(ninth))),
        _ => Some((8, nanos(digits))),
    }
}

/// The seconds and the length of the `05`, `0530` or `05:30` at `at`.
fn read_offset(text: &Window, at: usize) -> Option<(i64, usize)> {
    if let Some([hour, _, _, minute, ..]) = OFFSET.pairs(text, at) {
        return Some((clock(hour, minute, 0)?, 5));
    } else if let Some([hour, _, minute, ..]) = BARE_OFFSET.pairs(text, at) {
        return Some((clock(hour, minute, 0)?, 4));
    }
    Some((clock(PAIR.pairs(text, at)?[0], 0, 0)?, 2))
}

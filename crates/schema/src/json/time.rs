//! Dates, times and durations in ISO 8601 form, over the whole range of their Arrow types.
//!
//! Each function writes a JSON string.

use arrow_schema::TimeUnit;

use super::{
    number::{eight_digits, write_integer},
    short::{Pen, ROOM},
};
use crate::per_second;

const DAY: i64 = 86_400;

/// Whole seconds, rounded down, and the nanoseconds past them.
#[inline(always)]
fn split(value: i64, unit: TimeUnit) -> (i64, u32) {
    let ticks = per_second(unit);
    (value.div_euclid(ticks), (value.rem_euclid(ticks) * (1_000_000_000 / ticks)) as u32)
}

/// The same for the magnitude of `value`.
fn split_magnitude(value: i64, unit: TimeUnit) -> (u64, u32) {
    match split(value, unit) {
        (seconds @ ..0, nanos @ 1..) => (seconds.unsigned_abs() - 1, 1_000_000_000 - nanos),
        (seconds, nanos) => (seconds.unsigned_abs(), nanos),
    }
}

#[inline(always)]
pub(super) fn write_date(days: i64, out: &mut Pen<'_>) {
    out.put(b"\"");
    date(days, out);
    out.put(b"\"");
}

/// Writes a date that is counted in milliseconds, with its time of day if it has one.
pub(super) fn write_date_millis(millis: i64, out: &mut Pen<'_>) {
    match millis % (DAY * 1000) {
        0 => write_date(millis / (DAY * 1000), out),
        _ => write_timestamp(millis, TimeUnit::Millisecond, false, None, out),
    }
}

/// A day with its text made once. Timestamps that are stored together often share theirs.
pub(super) struct Day {
    first_second: i64,
    text: [u8; Self::WIDTH],
}

impl Day {
    const WIDTH: usize = "\"2026-01-01T".len();

    /// The day of a timestamp, or the nearest one whose year has four digits.
    pub(super) fn of(value: i64, unit: TimeUnit) -> Self {
        let days = split(value, unit).0.div_euclid(DAY).clamp(-719_528, 2_932_896);
        let mut room = [0; ROOM];
        Pen::write(&mut room, |out| timestamp_start(days, out));
        Self { first_second: days * DAY, text: std::array::from_fn(|at| room[at]) }
    }
}

#[inline(always)]
fn timestamp_start(days: i64, out: &mut Pen<'_>) {
    out.put(b"\"");
    date(days, out);
    out.put(b"T");
}

#[inline(always)]
pub(super) fn write_timestamp(
    value: i64,
    unit: TimeUnit,
    is_utc: bool,
    usual: Option<&Day>,
    out: &mut Pen<'_>,
) {
    let (seconds, nanos) = split(value, unit);
    let in_day =
        match usual.filter(|day| (day.first_second..day.first_second + DAY).contains(&seconds)) {
            Some(day) => {
                out.put(&day.text);
                seconds - day.first_second
            }
            None => {
                timestamp_start(seconds.div_euclid(DAY), out);
                seconds.rem_euclid(DAY)
            }
        };
    clock(in_day as u64, nanos, out);
    if is_utc {
        out.put(b"Z");
    }
    out.put(b"\"");
}

/// Writes a time of day. One outside the day keeps its sign and all its hours.
pub(super) fn write_time(value: i64, unit: TimeUnit, out: &mut Pen<'_>) {
    let (seconds, nanos) = split_magnitude(value, unit);
    out.put(if value < 0 { b"\"-" } else { b"\"" });
    clock(seconds, nanos, out);
    out.put(b"\"");
}

pub(super) fn write_duration(value: i64, unit: TimeUnit, out: &mut Pen<'_>) {
    out.put(if value < 0 { b"\"-PT" } else { b"\"PT" });
    last_seconds(value, unit, out);
}

/// Writes a calendar interval, whose parts each have their own sign.
pub(super) fn write_interval(months: i32, days: i32, nanos: i64, out: &mut Pen<'_>) {
    out.put(b"\"P");
    write_integer(months, out);
    out.put(b"M");
    write_integer(days, out);
    out.put(if nanos < 0 { b"DT-" } else { b"DT" });
    last_seconds(nanos, TimeUnit::Nanosecond, out);
}

fn last_seconds(value: i64, unit: TimeUnit, out: &mut Pen<'_>) {
    let (seconds, nanos) = split_magnitude(value, unit);
    write_integer(seconds, out);
    fraction(nanos, out);
    out.put(b"S\"");
}

#[inline(always)]
fn date(days: i64, out: &mut Pen<'_>) {
    let (year, month, day) = civil(days);
    let digits = year.unsigned_abs();
    if !(0..10_000).contains(&year) {
        out.put(&[if year < 0 { b'-' } else { b'+' }]);
        if digits >= 10_000 {
            write_integer(digits / 10_000, out);
        }
    }
    let [a, b, c, d, e, f, g, h] =
        eight_digits((digits % 10_000) as u32 * 10_000 + month * 100 + day);
    out.put(&[a, b, c, d, b'-', e, f, b'-', g, h]);
}

/// The Gregorian year, month and day. Date libraries stop short of the years that Arrow holds.
#[inline(always)]
fn civil(days: i64) -> (i64, u32, u32) {
    const DAYS_IN_400_YEARS: i64 = 146_097;
    const DAYS_IN_4_YEARS: u32 = 1_461;
    // Counted from 1 March of year 0, a leap day is the last day of its year.
    let quarters = 4 * (days + 719_468) + 3;
    let century = quarters.div_euclid(DAYS_IN_400_YEARS);
    let quarters = quarters.rem_euclid(DAYS_IN_400_YEARS) as u32 | 3;
    let year = 100 * century + i64::from(quarters / DAYS_IN_4_YEARS);
    // From March on, every five months have 153 days.
    let fifths = 5 * (quarters % DAYS_IN_4_YEARS / 4) + 2;
    let (month, day) = (fifths / 153 + 3, fifths % 153 / 5 + 1);
    if month > 12 { (year + 1, month - 12, day) } else { (year, month, day) }
}

#[inline(always)]
fn clock(seconds: u64, nanos: u32, out: &mut Pen<'_>) {
    let (hours, rest) = (seconds / 3600, (seconds % 3600) as u32);
    if hours >= 100 {
        write_integer(hours / 100, out);
    }
    // The three numbers are split into digits at once, each at its place in the text.
    let parts = (hours % 100) | u64::from(rest / 60) << 24 | u64::from(rest % 60) << 48;
    let tens = (parts * 103) >> 10 & 0x000f_0000_0f00_000f;
    out.put(&(tens | (parts - 10 * tens) << 8 | u64::from_le_bytes(*b"00:00:00")).to_le_bytes());
    fraction(nanos, out);
}

/// Writes no digits, or three, six or nine: the fewest that hold `nanos`.
#[inline(always)]
fn fraction(nanos: u32, out: &mut Pen<'_>) {
    if nanos == 0 {
        return;
    }
    out.put(b".");
    out.put(&eight_digits(nanos / 10));
    out.put(&[b'0' + (nanos % 10) as u8]);
    let is_whole = |unit| usize::from(nanos.is_multiple_of(unit));
    out.take_back(3 * (is_whole(1_000) + is_whole(1_000_000)));
}

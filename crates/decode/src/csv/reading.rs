//! Dates and numbers in local spellings, respelled so that inference knows them.

use std::{
    fmt::Write,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use jiff::fmt::strtime::BrokenDownTime;

use crate::{
    DecimalMark::{self, Comma, Point},
    table::Spelling,
};

/// What may follow a date.
const TIMES: [&str; 4] = [" %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p"];

/// Stands for a cell that must not be taken for the number that it looks like.
const NOT_A_NUMBER: &str = "?";

/// How one column of one file spells its values.
#[derive(Default)]
pub(super) struct Reading {
    pub date_formats: Vec<String>,
    pub decimal_mark: Option<DecimalMark>,
    /// Whether `1.234` could as well be a whole number.
    pub doubts_points: bool,
    /// Whether such a cell has come.
    pub has_met_doubt: AtomicBool,
}

impl Reading {
    pub fn is_plain(&self) -> bool {
        self.date_formats.is_empty() && self.decimal_mark.is_none() && !self.doubts_points
    }
}

impl Spelling for Reading {
    fn point(&self) -> Option<u8> {
        // No text holds this byte.
        const NONE: u8 = 0xff;
        self.date_formats.is_empty().then_some(match self.decimal_mark {
            Some(mark) => point(mark),
            None if self.doubts_points => NONE,
            None => b'.',
        })
    }

    fn respell(&self, cell: &str, out: &mut String) {
        if self.date_formats.iter().any(|format| push_date(cell, format, out).is_some()) {
            return;
        }
        let has_point = cell.bytes().any(|byte| byte == b'.');
        match self.decimal_mark {
            _ if has_point
                && self.doubts_points
                && is_number(cell, Point)
                && is_number(cell, Comma) =>
            {
                self.has_met_doubt.store(true, Relaxed);
                out.push_str(NOT_A_NUMBER);
            }
            Some(mark) if is_number(cell, mark) => {
                for byte in cell.bytes() {
                    match byte {
                        b'-' | b'0'..=b'9' => out.push(byte.into()),
                        _ if byte == point(mark) => out.push('.'),
                        _ => {}
                    }
                }
            }
            Some(Comma) if has_point && is_number(cell, Point) => out.push_str(NOT_A_NUMBER),
            _ => out.push_str(cell),
        }
    }
}

fn point(mark: DecimalMark) -> u8 {
    if mark == Point { b'.' } else { b',' }
}

/// Whether `cell` is a number with that decimal mark, with its thousands grouped or not.
pub(super) fn is_number(cell: &str, mark: DecimalMark) -> bool {
    let count_digits = |text: &[u8]| text.iter().take_while(|it| it.is_ascii_digit()).count();
    let cell = cell.strip_prefix('-').unwrap_or(cell).as_bytes();
    let first = count_digits(cell);
    if first == 0 {
        return false;
    }
    let (mut rest, may_group) = (&cell[first..], first <= 3 && cell[0] != b'0');
    loop {
        let group = match (mark, rest) {
            (_, []) => return true,
            (_, [byte, fraction @ ..]) if *byte == point(mark) => {
                return !fraction.is_empty() && count_digits(fraction) == fraction.len();
            }
            // The longer marks are the no-break space and the narrow one.
            (Point, [b',', group @ ..])
            | (
                Comma,
                [b'.', group @ ..] | [0xc2, 0xa0, group @ ..] | [0xe2, 0x80, 0xaf, group @ ..],
            ) => group,
            _ => return false,
        };
        if !may_group || count_digits(group) != 3 {
            return false;
        }
        rest = &group[3..];
    }
}

/// Appends `cell` in ISO 8601, if it is a date in `format`, perhaps with a time of day after it.
pub(super) fn push_date(cell: &str, format: &str, out: &mut String) -> Option<()> {
    let (parsed, length) = BrokenDownTime::parse_prefix(format, cell).ok()?;
    // `%Y` takes `25` for the year 25, and a leap second would be moved.
    let date = parsed.to_date().ok().filter(|it| it.year() >= 1000 && !cell.contains(":60"))?;
    let time = match cell.get(length..)? {
        "" if parsed.hour().is_none() => return write!(out, "{date}").ok(),
        "" => parsed.to_time().ok()?,
        _ if parsed.hour().is_some() => return None,
        rest => TIMES.iter().find_map(|it| BrokenDownTime::parse(it, rest).ok()?.to_time().ok())?,
    };
    match parsed.offset() {
        Some(offset) if offset.seconds() % 60 != 0 => None,
        Some(offset) => {
            let (sign, minutes) =
                (if offset.is_negative() { '-' } else { '+' }, offset.seconds().abs() / 60);
            write!(out, "{date}T{time}{sign}{:02}:{:02}", minutes / 60, minutes % 60).ok()
        }
        None => write!(out, "{date}T{time}").ok(),
    }
}

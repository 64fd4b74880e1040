//! Dates and numbers in local spellings, respelled so that inference knows them.

use std::fmt::Write;

use jiff::fmt::strtime::BrokenDownTime;

use crate::{DecimalMark, table::Spelling};

/// What may follow a date.
const TIMES: [&str; 4] = [" %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p"];

/// Stands for a cell that must not be taken for the number that it looks like.
const NOT_A_NUMBER: &str = "?";

/// How one column of one file spells its values.
#[derive(Clone, Default)]
pub(super) struct Reading {
    pub date_formats: Vec<String>,
    pub decimal_mark: Option<DecimalMark>,
    /// Whether `1.234` could as well be a whole number.
    pub doubts_points: bool,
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
            Some(DecimalMark::Comma) => b',',
            _ if self.doubts_points => NONE,
            _ => b'.',
        })
    }

    fn respell(&self, cell: &str, out: &mut String) {
        if self.date_formats.iter().any(|format| push_date(cell, format, out).is_some()) {
            return;
        }
        match self.decimal_mark {
            _ if self.doubts_points
                && cell.contains('.')
                && [DecimalMark::Point, DecimalMark::Comma]
                    .iter()
                    .all(|&it| is_number(cell, it)) =>
            {
                out.push_str(NOT_A_NUMBER)
            }
            Some(mark) if is_number(cell, mark) => {
                let (point, group) = marks(mark);
                out.extend(
                    cell.chars()
                        .filter(|it| !group.contains(it))
                        .map(|it| if it == point { '.' } else { it }),
                );
            }
            Some(DecimalMark::Comma)
                if cell.contains('.') && is_number(cell, DecimalMark::Point) =>
            {
                out.push_str(NOT_A_NUMBER)
            }
            _ => out.push_str(cell),
        }
    }
}

/// What precedes the fraction, and what groups the thousands.
fn marks(mark: DecimalMark) -> (char, &'static [char]) {
    match mark {
        DecimalMark::Point => ('.', &[',']),
        DecimalMark::Comma => (',', &['.', '\u{a0}', '\u{202f}']),
    }
}

/// Whether `cell` is a number with that decimal mark, with its thousands grouped or not.
pub(super) fn is_number(cell: &str, mark: DecimalMark) -> bool {
    let (point, group) = marks(mark);
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
    let cell = cell.strip_prefix('-').unwrap_or(cell);
    let (whole, fraction) = cell.split_once(point).unwrap_or((cell, "0"));
    is_digits(fraction)
        && match whole.split_once(group) {
            None => is_digits(whole),
            Some((first, rest)) => {
                let leads = is_digits(first) && first.len() <= 3 && !first.starts_with('0');
                leads && rest.split(group).all(|it| it.len() == 3 && is_digits(it))
            }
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

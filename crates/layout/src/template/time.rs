//! Go layouts and Java patterns, translated to `strftime`.

use bucketline_core::{Error, Result};
use jiff::{Timestamp, fmt::strtime};

/// The parts of Go's reference time. Where one starts with another, the longer comes first.
#[rustfmt::skip]
const GO: &[(&str, &str)] = &[
    ("January", "%B"), ("Jan", "%b"), ("Monday", "%A"), ("Mon", "%a"), ("MST", "UTC"),
    ("2006", "%Y"), ("_2006", "_%Y"), ("002", "%j"), ("__2", "%_j"), ("_2", "%e"),
    ("01", "%m"), ("02", "%d"), ("03", "%I"), ("04", "%M"), ("05", "%S"), ("06", "%y"),
    ("15", "%H"), ("1", "%-m"), ("2", "%-d"), ("3", "%-I"), ("4", "%-M"), ("5", "%-S"),
    ("PM", "%p"), ("pm", "%P"),
    ("-07:00:00", "+00:00:00"), ("-070000", "+000000"), ("-07:00", "+00:00"), ("-0700", "+0000"),
    ("-07", "+00"),
    ("Z07:00:00", "Z"), ("Z070000", "Z"), ("Z07:00", "Z"), ("Z0700", "Z"), ("Z07", "Z"),
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct TimeFormat(Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Piece {
    Text(char),
    Strftime(&'static str),
    /// This many digits of the second's fraction.
    Fraction(usize),
    /// The same after a separator, without trailing zeros. A zero fraction gives nothing.
    ShortFraction(char, usize),
}

impl TimeFormat {
    pub(super) fn fixed(strftime: &'static str) -> Self {
        Self(vec![Piece::Strftime(strftime)])
    }

    /// Reads a layout such as `2006-01-02`. As in Go, whatever is not recognised is text.
    pub(super) fn go(mut layout: &str) -> Self {
        let mut pieces = Vec::new();
        while let Some(first) = layout.chars().next() {
            let rest = &layout[first.len_utf8()..];
            layout = if let Some((strftime, rest)) = go_part(layout) {
                pieces.push(Piece::Strftime(strftime));
                rest
            } else if let Some(digits) = go_fraction(first, rest, '0') {
                pieces.extend([Piece::Text(first), Piece::Fraction(digits)]);
                &rest[digits..]
            } else if let Some(digits) = go_fraction(first, rest, '9') {
                pieces.push(Piece::ShortFraction(first, digits));
                &rest[digits..]
            } else {
                pieces.push(Piece::Text(first));
                rest
            };
        }
        Self(pieces)
    }

    /// Reads a pattern such as `yyyy-MM-dd'T'HH`.
    pub(super) fn java(pattern: &str) -> Result<Self> {
        let mut pieces = Vec::new();
        let mut chars = pattern.chars().peekable();
        let mut quoted = false;
        while let Some(c) = chars.next() {
            if c == '\'' && chars.next_if_eq(&c).is_none() {
                quoted = !quoted;
            } else if quoted || !c.is_ascii_alphabetic() {
                pieces.push(Piece::Text(c));
            } else {
                let count = 1 + std::iter::from_fn(|| chars.next_if_eq(&c)).count();
                pieces.push(java_part(c, count)?);
            }
        }
        if quoted {
            return Err(Error::config("a closing ' is missing in the date pattern"));
        }
        Ok(Self(pieces))
    }

    pub(super) fn render(&self, time: Timestamp) -> Result<String> {
        let format = |strftime: &str| {
            strtime::format(strftime, time)
                .map_err(|error| Error::config(format!("cannot format {time}: {error}")))
        };
        let fraction = |digits: usize| format(&format!("%{}f", digits.min(9)));
        let render = |piece: &Piece| match *piece {
            Piece::Text(c) => Ok(c.into()),
            Piece::Strftime(strftime) => format(strftime),
            Piece::Fraction(digits) => fraction(digits),
            Piece::ShortFraction(separator, digits) => {
                Ok(match fraction(digits)?.trim_end_matches('0') {
                    "" => String::new(),
                    digits => format!("{separator}{digits}"),
                })
            }
        };
        self.0.iter().map(render).collect()
    }
}

fn go_part(layout: &str) -> Option<(&'static str, &str)> {
    GO.iter().find_map(|&(part, strftime)| {
        let rest = layout.strip_prefix(part)?;
        // `Month` is a word, not a weekday.
        let in_word = matches!(part, "Jan" | "Mon") && rest.starts_with(char::is_lowercase);
        (!in_word).then_some((strftime, rest))
    })
}

/// The length of the number that opens `rest`, if it follows a separator and is all `digit`.
fn go_fraction(separator: char, rest: &str, digit: char) -> Option<usize> {
    let after = rest.trim_start_matches(digit);
    let digits = rest.len() - after.len();
    let whole = digits > 0 && !after.starts_with(|c: char| c.is_ascii_digit());
    (whole && matches!(separator, '.' | ',')).then_some(digits)
}

fn java_part(letter: char, count: usize) -> Result<Piece> {
    Ok(Piece::Strftime(match (letter, count) {
        ('S', ..=9) => return Ok(Piece::Fraction(count)),
        ('y' | 'u', 2) => "%y",
        ('y' | 'u', ..=4) => "%Y",
        ('Y', 2) => "%g",
        ('Y', ..=4) => "%G",
        ('Q', 1) => "%q",
        ('M', 1) => "%-m",
        ('M', 2) => "%m",
        ('M', 3) => "%b",
        ('M', 4) => "%B",
        ('w', 1) => "%-V",
        ('w', 2) => "%V",
        ('D', 1) => "%-j",
        ('D', 3) => "%j",
        ('d', 1) => "%-d",
        ('d', 2) => "%d",
        ('E', ..=3) => "%a",
        ('E', 4) => "%A",
        ('a', 1) => "%p",
        ('H', 1) => "%-H",
        ('H', 2) => "%H",
        ('h', 1) => "%-I",
        ('h', 2) => "%I",
        ('m', 1) => "%-M",
        ('m', 2) => "%M",
        ('s', 1) => "%-S",
        ('s', 2) => "%S",
        ('X', ..=5) => "Z",
        ('Z', ..=3) => "+0000",
        ('z', ..=3) => "UTC",
        _ => {
            return Err(Error::config(format!(
                "unknown date pattern `{}`: choose from yyyy, YYYY, Q, MM, MMM, ww, DDD, dd, EEE, \
                 a, HH, hh, mm, ss, SSS, X, Z and z, and put other letters in single quotes",
                letter.to_string().repeat(count)
            )));
        }
    }))
}

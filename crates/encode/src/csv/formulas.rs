//! Text that a spreadsheet would run as a formula.

use std::{str::FromStr, sync::Once};

use bucketline_core::{Error, Result, parse_choice};

/// What CSV output does with text that starts with `=`, `+`, `-`, `@`, a tab or a carriage return,
/// and is not a plain number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Formulas {
    /// Writes it as it is, and logs one warning in the life of the process.
    #[default]
    Warn,
    /// Writes it as it is.
    Keep,
    /// Puts `'` before it, which changes the value for every other reader.
    Escape,
    /// Fails.
    Fail,
}

impl FromStr for Formulas {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let choices = [
            ("warn", Self::Warn),
            ("keep", Self::Keep),
            ("escape", Self::Escape),
            ("fail", Self::Fail),
        ];
        parse_choice("treatment of formulas", text, &choices)
    }
}

impl Formulas {
    /// Whether `text`, a value or the name of `column`, gets a `'` before it.
    #[inline]
    pub(super) fn escapes(self, text: &[u8], column: &str) -> Result<bool> {
        match text {
            [b'+' | b'-', rest @ ..] if is_number(rest) => Ok(false),
            [b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r', ..] => self.meet(column),
            _ => Ok(false),
        }
    }

    fn meet(self, column: &str) -> Result<bool> {
        static WARNING: Once = Once::new();
        let message = || {
            format!(
                "column {column:?} has text that a spreadsheet may run as a formula: \
                 --csv-formulas escape puts ' before such text, and --csv-formulas keep accepts it"
            )
        };
        match self {
            Self::Fail => return Err(Error::data(message())),
            Self::Warn => WARNING.call_once(|| tracing::warn!("{}", message())),
            Self::Keep | Self::Escape => {}
        }
        Ok(self == Self::Escape)
    }
}

fn is_number(unsigned: &[u8]) -> bool {
    matches!(unsigned, [b'0'..=b'9' | b'.', ..])
        && str::from_utf8(unsigned).is_ok_and(|text| text.parse::<f64>().is_ok())
}

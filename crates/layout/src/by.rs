//! The keys of `--partition-by`.

use std::str::FromStr;

use bucketline_core::{Error, Result, parse_choice};
use jiff::civil::DateTime;

use crate::{field_path, hidden::MARKS, hive};

/// One level of `key=value` folders, whose value comes from each record.
///
/// It parses from `country`, `org=user.org` or `dt=day(ts)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PartitionKey {
    /// What stands before the `=` in the folder's name.
    pub name: String,
    /// The path of the field.
    pub field: Vec<String>,
    /// The part of the field's time to take, rather than its value.
    pub period: Option<Period>,
}

/// A part of a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
    /// `2025`
    Year,
    /// `2025-03`
    Month,
    /// `2025-03-01`
    Day,
    /// The hour of the day, from `00` to `23`.
    Hour,
}

impl Period {
    /// The value that a folder shows for `time`.
    pub fn of(self, time: DateTime) -> String {
        match self {
            Self::Year => format!("{:04}", time.year()),
            Self::Month => format!("{:04}-{:02}", time.year(), time.month()),
            Self::Day => time.date().to_string(),
            Self::Hour => format!("{:02}", time.hour()),
        }
    }
}

impl PartitionKey {
    /// Parses keys with commas between them. Empty text has none.
    pub fn parse_list(text: &str) -> Result<Vec<Self>> {
        if text.trim().is_empty() {
            return Ok(Vec::new());
        }
        text.split(',').map(str::parse).collect()
    }

    /// Whether the folder is named after the very field that it shows, and so stands for it.
    pub fn is_column(&self) -> bool {
        self.period.is_none() && self.name == self.field.join(".")
    }
}

impl FromStr for PartitionKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, value) = match text.split_once('=') {
            Some((name, value)) => (Some(name.trim()), value.trim()),
            None => (None, text.trim()),
        };
        let call = value.strip_suffix(')').and_then(|call| call.split_once('('));
        let (word, field) = call.map_or((value, value), |(word, of)| (word.trim(), of.trim()));
        let periods = [
            ("year", Period::Year),
            ("month", Period::Month),
            ("day", Period::Day),
            ("hour", Period::Hour),
        ];
        let period = call.map(|_| parse_choice("function", word, &periods)).transpose()?;
        let name = name.unwrap_or(word);
        let path = field_path(field, '.').unwrap_or_default();
        let problem = if name.is_empty() || path.is_empty() {
            "write FIELD, KEY=FIELD or KEY=day(FIELD)".into()
        } else if call.is_none() && field.contains('(') {
            "a closing ) is missing".into()
        } else if name.starts_with(MARKS) || hive::escape(Some(name)) != name || name.len() > 64 {
            format!("readers would skip or misread a folder of that name, so write KEY={value}")
        } else {
            return Ok(Self { name: name.into(), field: path, period });
        };
        Err(Error::config(format!("{text:?} cannot be a key: {problem}")))
    }
}

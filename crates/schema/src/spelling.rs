//! How types are written in `--type`, schema files and manifests.

use std::{fmt, str::FromStr};

use arrow_schema::{DataType, Field, TimeUnit};
use bucketline_core::{Error, Result, parse_choice};

use crate::{Kind, MAX_DECIMAL_DIGITS, UTC};

const MAX_NESTING: usize = 128;

const SIMPLE: [(&str, DataType); 14] = [
    ("string", DataType::Utf8),
    ("bool", DataType::Boolean),
    ("int8", DataType::Int8),
    ("int16", DataType::Int16),
    ("int32", DataType::Int32),
    ("int64", DataType::Int64),
    ("uint8", DataType::UInt8),
    ("uint16", DataType::UInt16),
    ("uint32", DataType::UInt32),
    ("uint64", DataType::UInt64),
    ("float32", DataType::Float32),
    ("float64", DataType::Float64),
    ("date", DataType::Date32),
    ("binary", DataType::Binary),
];

const UNITS: [(&str, TimeUnit); 4] = [
    ("s", TimeUnit::Second),
    ("ms", TimeUnit::Millisecond),
    ("us", TimeUnit::Microsecond),
    ("ns", TimeUnit::Nanosecond),
];

/// The type of `field` as `--type` and schema files spell it.
///
/// A `timestamp` is an instant and a `datetime` has no zone. Both count microseconds unless a unit
/// follows, as in `timestamp(ns)`. Rare types appear under their Arrow name: `arrow("Float16")`.
pub fn type_name(field: &Field) -> String {
    Kind::of(field).to_string()
}

/// A column name, in JSON quotes unless it is one word.
pub(crate) struct Name<'a>(pub &'a str);

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || "_-.".contains(letter)
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.is_empty() && self.0.chars().all(is_word) {
            f.write_str(self.0)
        } else {
            serde_json::Value::from(self.0).fmt(f)
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unseen => f.write_str("string"),
            Self::Json | Self::EmptyObject => f.write_str("json"),
            Self::Plain(data_type) => f.write_str(&plain_name(data_type)),
            Self::List(item) => write!(f, "list<{item}>"),
            Self::Map(key, value) => write!(f, "map<{key}, {value}>"),
            Self::Struct(fields) => {
                let fields: Vec<_> =
                    fields.iter().map(|(name, kind)| format!("{}: {kind}", Name(name))).collect();
                write!(f, "struct<{}>", fields.join(", "))
            }
        }
    }
}

fn plain_name(data_type: &DataType) -> String {
    match data_type {
        DataType::Decimal128(precision, scale) | DataType::Decimal256(precision, scale) => {
            format!("decimal({precision},{scale})")
        }
        DataType::Timestamp(unit, zone) => {
            let word = if zone.is_some() { "timestamp" } else { "datetime" };
            let unit = UNITS.iter().find(|(_, it)| it == unit).map_or("", |(name, _)| name);
            match zone.as_deref().filter(|&zone| zone != UTC) {
                Some(zone) => format!("{word}({unit}, {})", Name(zone)),
                None if unit == "us" => word.into(),
                None => format!("{word}({unit})"),
            }
        }
        _ => match SIMPLE.iter().find(|(_, it)| it == data_type) {
            Some(&(name, _)) => name.into(),
            None => format!("arrow({})", serde_json::Value::from(data_type.to_string())),
        },
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parser = Parser(text);
        let kind = parser.kind(0)?;
        parser.end().map(|()| kind)
    }
}

/// Reads `name: type`.
pub(crate) fn parse_column(line: &str) -> Result<(String, Kind)> {
    let mut parser = Parser(line);
    let column = parser.column(0)?;
    parser.end().map(|()| column)
}

/// The text that is left to read.
struct Parser<'a>(&'a str);

impl Parser<'_> {
    fn expected(&self, what: &str) -> Error {
        Error::config(format!("expected {what}, found {:?}", self.0.trim()))
    }

    fn eat(&mut self, mark: char) -> bool {
        self.0.trim_start().strip_prefix(mark).map(|rest| self.0 = rest).is_some()
    }

    fn expect(&mut self, mark: char) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("'{mark}'"))) }
    }

    fn end(&mut self) -> Result<()> {
        if self.0.trim().is_empty() || self.eat('#') {
            Ok(())
        } else {
            Err(self.expected("no more"))
        }
    }

    /// A word, or a JSON string.
    fn word(&mut self, what: &str) -> Result<String> {
        let text = self.0.trim_start();
        let (word, end) = if text.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(text).into_iter();
            (strings.next().and_then(Result::ok), strings.byte_offset())
        } else {
            let end = text.find(|letter| !is_word(letter)).unwrap_or(text.len());
            ((end > 0).then(|| text[..end].to_owned()), end)
        };
        let word = word.ok_or_else(|| self.expected(what))?;
        self.0 = &text[end..];
        Ok(word)
    }

    fn column(&mut self, depth: usize) -> Result<(String, Kind)> {
        let name = self.word("a name")?;
        self.expect(':')?;
        Ok((name, self.kind(depth)?))
    }

    fn kind(&mut self, depth: usize) -> Result<Kind> {
        if depth > MAX_NESTING {
            return Err(Error::config(format!("a type nests more than {MAX_NESTING} deep")));
        }
        let word = self.word("a type")?.to_ascii_lowercase();
        if !matches!(&*word, "list" | "map" | "struct") {
            let arguments = self.arguments()?;
            return plain_kind(&word, &arguments.iter().map(String::as_str).collect::<Vec<_>>());
        }
        self.expect('<')?;
        let kind = match &*word {
            "list" => Kind::List(self.kind(depth + 1)?.into()),
            "map" => {
                let key = self.kind(depth + 1)?;
                self.expect(',')?;
                Kind::Map(key.into(), self.kind(depth + 1)?.into())
            }
            _ => Kind::Struct(self.fields(depth + 1)?),
        };
        self.expect('>').map(|()| kind)
    }

    fn fields(&mut self, depth: usize) -> Result<Vec<(String, Kind)>> {
        let mut fields = indexmap::IndexMap::new();
        while fields.is_empty() || self.eat(',') {
            let (name, kind) = self.column(depth)?;
            if fields.insert(name.clone(), kind).is_some() {
                return Err(Error::config(format!("field {name:?} is named twice")));
            }
        }
        Ok(fields.into_iter().collect())
    }

    fn arguments(&mut self) -> Result<Vec<String>> {
        let mut arguments = Vec::new();
        if self.eat('(') {
            while arguments.is_empty() || self.eat(',') {
                arguments.push(self.word("an argument")?);
            }
            self.expect(')')?;
        }
        Ok(arguments)
    }
}

fn plain_kind(word: &str, arguments: &[&str]) -> Result<Kind> {
    let unit = || parse_choice("time unit", arguments.first().unwrap_or(&"us"), &UNITS);
    let data_type = match (word, arguments) {
        ("json", []) => return Ok(Kind::Json),
        ("decimal", [precision]) => decimal(precision, "0"),
        ("decimal", [precision, scale]) => decimal(precision, scale),
        ("timestamp", [] | [_]) => Some(DataType::Timestamp(unit()?, Some(UTC.into()))),
        ("timestamp", [_, zone]) => Some(DataType::Timestamp(unit()?, Some((*zone).into()))),
        ("datetime", [] | [_]) => Some(DataType::Timestamp(unit()?, None)),
        ("arrow", [name]) => name.parse().ok().filter(|it: &DataType| !it.is_nested()),
        (_, []) => SIMPLE.into_iter().find(|(name, _)| *name == word).map(|(_, it)| it),
        _ => None,
    };
    data_type.map(|it| Kind::of(&Field::new("", it, true))).ok_or_else(|| {
        Error::config(format!(
            "{word:?} is not a valid type: choose from string, int64, float64, bool, \
             decimal(DIGITS,SCALE), date, timestamp, datetime, json, list<TYPE>, struct<NAME: TYPE>"
        ))
    })
}

fn decimal(precision: &str, scale: &str) -> Option<DataType> {
    let (precision, scale): (u8, i8) = (precision.parse().ok()?, scale.parse().ok()?);
    let wide = precision > MAX_DECIMAL_DIGITS;
    let make = if wide { DataType::Decimal256 } else { DataType::Decimal128 };
    let valid = (1..=76).contains(&precision) && (0..=precision as i8).contains(&scale);
    valid.then(|| make(precision, scale))
}

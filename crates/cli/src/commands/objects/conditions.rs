//! The conditions that a record has to meet.

use std::str::FromStr;

use bucketline::{
    Error, Result,
    executor::Record,
    layout::{self, Predicate, field_path},
};
use globset::{Glob, GlobMatcher};
use jiff::Timestamp;

use super::Flags;

/// `a`, `a.b` or `/a/b`.
#[derive(Clone)]
pub struct Field {
    text: String,
    path: Vec<String>,
}

impl FromStr for Field {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (path, separator) = text.strip_prefix('/').map_or((text, '.'), |path| (path, '/'));
        Ok(Self { text: text.into(), path: field_path(path, separator)? })
    }
}

#[derive(Clone)]
pub enum Precondition {
    Matches(Field, GlobMatcher),
    Holds(Predicate),
}

impl FromStr for Precondition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.starts_with("${") {
            return text.parse().map(Self::Holds);
        }
        let (field, glob) = text
            .split_once('=')
            .ok_or_else(|| Error::config("write FIELD=GLOB or ${CONDITION}"))?;
        let glob = Glob::new(glob).map_err(|cause| Error::config(cause.to_string()))?;
        Ok(Self::Matches(field.parse()?, glob.compile_matcher()))
    }
}

impl Flags {
    /// Checks `--require` and `--where`.
    pub(super) fn admit(&self, record: &Record) -> Result<()> {
        if let Some(Field { text, .. }) =
            self.require.iter().find(|it| record.field(&it.path).is_none())
        {
            return Err(Error::data(format!("the record has no value in {text} (--require)")));
        }
        let values = layout::Context {
            record: &|path| record.field(path),
            ..layout::Context::at(Timestamp::UNIX_EPOCH)
        };
        for precondition in &self.preconditions {
            let unmet = match precondition {
                Precondition::Matches(field, glob)
                    if !record.field(&field.path).is_some_and(|value| glob.is_match(value)) =>
                {
                    format!("{}={}", field.text, glob.glob())
                }
                Precondition::Holds(predicate) if !predicate.holds(&values)? => {
                    predicate.to_string()
                }
                _ => continue,
            };
            return Err(Error::data(format!("the record does not meet --where {unmet}")));
        }
        Ok(())
    }
}

//! Free-form text: a `body` for each record, or the named groups of a pattern.

use std::{borrow::Cow, str::FromStr};

use bucketline_core::{Error, Result};
use regex::bytes::{Regex, RegexBuilder};

use crate::{
    Options,
    lines::{Cell, LineParser},
};

/// Options for free-form text. By default each line is a record.
#[derive(Clone, Debug, Default)]
pub struct TextOptions {
    /// A line that matches this begins a record.
    pub begin: Option<Pattern>,
    /// A line that matches this ends a record.
    pub end: Option<Pattern>,
    /// Each record must match this, and its named groups are the columns.
    pub columns: Option<Pattern>,
}

impl TextOptions {
    pub(crate) fn is_set(&self) -> bool {
        self.begin.is_some() || self.end.is_some() || self.columns.is_some()
    }
}

/// A regular expression that takes time in proportion to its input. `.` also matches line ends.
#[derive(Clone, Debug)]
pub struct Pattern(Regex);

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let regex = RegexBuilder::new(text).dot_matches_new_line(true).build();
        regex.map(Self).map_err(|error| Error::config(error.to_string()))
    }
}

pub(crate) struct FreeText {
    options: TextOptions,
    /// The number and name of each named group.
    groups: Vec<(usize, String)>,
    nulls: Vec<String>,
}

impl FreeText {
    pub fn new(options: &Options) -> Result<Self> {
        let (options, nulls) = (&options.text, &options.csv.nulls);
        let names = options.columns.iter().flat_map(|it| it.0.capture_names().enumerate());
        let groups: Vec<_> = names.filter_map(|(at, name)| Some((at, name?.into()))).collect();
        if options.columns.is_some() && groups.is_empty() {
            return Err(Error::config(
                "--text-pattern needs a named group, such as (?<level>\\w+)",
            ));
        }
        Ok(Self { options: options.clone(), groups, nulls: nulls.to_vec() })
    }
}

impl LineParser for FreeText {
    const KEEPS_BLANKS: bool = true;

    fn read<'a>(&'a self, record: &'a str, cells: &mut Vec<Cell<'a>>) -> Result<(), String> {
        let Some(Pattern(regex)) = &self.options.columns else {
            cells.push(Cell::text("body", Some(record.into())));
            return Ok(());
        };
        let found = regex.captures(record.as_bytes());
        let found = found.ok_or("the record does not match --text-pattern")?;
        for (at, name) in &self.groups {
            let value = found.get(*at).map(|group| record.get(group.range()).map(Cow::from));
            let value = value.map(|it| it.ok_or("a group of --text-pattern splits a character"));
            cells.push(Cell::inferred(name, value.transpose()?, &self.nulls));
        }
        Ok(())
    }

    fn is_line_by_line(&self) -> bool {
        self.options.begin.is_none() && self.options.end.is_none()
    }

    fn ends(&self, line: &[u8]) -> bool {
        self.options.end.as_ref().map_or(self.options.begin.is_none(), |it| it.0.is_match(line))
    }

    fn begins(&self, line: &[u8]) -> bool {
        self.options.begin.as_ref().is_some_and(|it| it.0.is_match(line))
    }

    /// `\b` and `$` look at the character after the match, so that one must be there whole.
    fn surely_begins(&self, start: &[u8]) -> bool {
        let known = start.utf8_chunks().next().map_or("", |it| it.valid()).as_bytes();
        let end = self.options.begin.as_ref().and_then(|it| it.0.shortest_match(known));
        end.is_some_and(|end| end < known.len())
    }
}

//! Name-value pairs, a record to a line: `user=ann op=put path="C:\\t"`.

use std::borrow::Cow;

use bucketline_core::{Error, Result};
use bucketline_schema::Shape;
use memchr::memchr;

use crate::{
    Options,
    lines::{Cell, LineParser, find_unescaped, unescape},
};

/// Options for name-value pairs.
#[derive(Clone, Debug)]
pub struct KvOptions {
    /// The text between pairs. By default, spaces and tabs.
    pub pair_delimiter: Option<String>,
    /// The text between a name and its value: `=` by default.
    pub value_delimiter: String,
    /// The byte around a name or value that may hold delimiters: `"` by default.
    pub quote: Option<u8>,
    /// The byte that starts an escape inside quotes: `\` by default. It may be the quote itself.
    pub escape: Option<u8>,
    /// Reads a name without a value delimiter as `true`, rather than refusing it.
    pub flags: bool,
}

impl Default for KvOptions {
    fn default() -> Self {
        let (quote, escape) = (Some(b'"'), Some(b'\\'));
        Self { pair_delimiter: None, value_delimiter: "=".into(), quote, escape, flags: false }
    }
}

pub(crate) struct Pairs {
    options: KvOptions,
    nulls: Vec<String>,
    max_columns: usize,
}

impl Pairs {
    pub fn new(options: &Options) -> Result<Self> {
        let max_columns = options.limits.max_columns;
        let (options, nulls) = (&options.kv, &options.csv.nulls);
        let KvOptions { pair_delimiter, value_delimiter, quote, escape, .. } = options;
        let pair = pair_delimiter.as_deref().unwrap_or(" ");
        if value_delimiter.starts_with(pair) || value_delimiter.is_empty() {
            return Err(Error::config(
                "--kv-pair-delimiter and --kv-value-delimiter must differ, and not be empty",
            ));
        } else if [quote, escape].into_iter().flatten().any(|byte| !byte.is_ascii_punctuation()) {
            return Err(Error::config("--kv-quote and --kv-escape must be ASCII punctuation"));
        }
        Ok(Self { options: options.clone(), nulls: nulls.to_vec(), max_columns })
    }

    /// The length of the pair delimiter that `text` starts with.
    #[inline]
    fn delimiter(&self, text: &[u8]) -> Option<usize> {
        match &self.options.pair_delimiter {
            Some(delimiter) => starts_with(text, delimiter).then_some(delimiter.len()),
            None => matches!(text, [b' ' | b'\t', ..]).then_some(1),
        }
    }

    /// Moves past pair delimiters, and the spaces around them.
    fn skip_gap<'a>(&self, mut rest: &'a str) -> &'a str {
        let space = |rest: &str| rest.starts_with([' ', '\t']).then_some(1);
        while let Some(length) = self.delimiter(rest.as_bytes()).or_else(|| space(rest)) {
            rest = &rest[length..];
        }
        rest
    }

    /// Takes a name or value off `rest`. Without quotes it goes up to where `is_end` holds.
    #[inline]
    fn word<'a>(
        &self,
        rest: &mut &'a str,
        is_end: impl Fn(&[u8]) -> bool,
    ) -> Result<Cow<'a, str>, &'static str> {
        let (text, bytes) = (*rest, rest.as_bytes());
        let Some(quote) = self.options.quote.filter(|quote| bytes.first() == Some(quote)) else {
            let end = (0..bytes.len()).find(|&at| is_end(&bytes[at..])).unwrap_or(bytes.len());
            *rest = &text[end..];
            return Ok(text[..end].into());
        };
        let length = match self.options.escape {
            Some(escape) => find_unescaped(&bytes[1..], &[quote], escape),
            None => memchr(quote, &bytes[1..]),
        };
        let length = length.ok_or("a quote never closes: check --kv-quote and --kv-escape")?;
        *rest = &text[length + 2..];
        if !rest.trim_ascii().is_empty() && !is_end(rest.as_bytes()) {
            return Err("text follows a closing quote: check --kv-escape and --kv-pair-delimiter");
        }
        let inside = &text[1..=length];
        Ok(self.options.escape.map_or(inside.into(), |escape| unescape(inside, escape, quote)))
    }
}

#[inline]
fn starts_with(text: &[u8], prefix: &str) -> bool {
    text.first() == prefix.as_bytes().first()
        && (prefix.len() == 1 || text.starts_with(prefix.as_bytes()))
}

impl LineParser for Pairs {
    fn read<'a>(&'a self, record: &'a str, cells: &mut Vec<Cell<'a>>) -> Result<(), String> {
        let between = &*self.options.value_delimiter;
        let ends_pair = |text: &[u8]| self.delimiter(text).is_some();
        let mut rest = self.skip_gap(record);
        while !rest.is_empty() {
            if cells.len() >= self.max_columns {
                return Err(Shape::too_wide(self.max_columns).to_string());
            }
            let name =
                self.word(&mut rest, |text| starts_with(text, between) || ends_pair(text))?;
            let value = match rest.strip_prefix(between) {
                _ if name.is_empty() => return Err("a value has no name".into()),
                Some(after) => {
                    rest = after;
                    self.word(&mut rest, ends_pair)?
                }
                None if self.options.flags => "true".into(),
                None => {
                    return Err(format!(
                        "no {between:?} follows {:?}: check --kv-pair-delimiter and \
                         --kv-value-delimiter, or read it as true with --kv-flags",
                        &name[..name.floor_char_boundary(40)]
                    ));
                }
            };
            cells.push(Cell::inferred(name, Some(value), &self.nulls));
            rest = self.skip_gap(rest);
        }
        Ok(())
    }
}

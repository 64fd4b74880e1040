//! A stretch of text, whose errors name their line.

use std::fmt;

use bucketline_core::{Error, Result};
use bytes::Bytes;
use memchr::memchr_iter;

use crate::{Reject, table::Halves};

/// Whole records, and where they are in their object.
#[derive(Clone)]
pub(crate) struct Text {
    pub bytes: Bytes,
    pub(super) offset: u64,
    pub lines_before: u64,
    pub(super) newline: u8,
}

impl Text {
    pub fn as_str(&self) -> Result<&str> {
        const CAUSE: &str = "the text is not valid UTF-8, or not in the encoding given: \
                             name its own with --encoding, such as --encoding windows-1252";
        simdutf8::compat::from_utf8(&self.bytes).map_err(|it| self.invalid(it.valid_up_to(), CAUSE))
    }

    pub fn prefix(&self, length: usize) -> Self {
        Self { bytes: self.bytes.slice(..length), ..*self }
    }

    pub fn suffix(&self, start: usize) -> Self {
        let (offset, lines_before) = (self.offset + start as u64, self.line(start) - 1);
        Self { bytes: self.bytes.slice(start..), offset, lines_before, newline: self.newline }
    }

    /// Divides the text at one of the `ends` of its records, and has `wrap` make records of each half.
    pub fn halve<T>(
        &self,
        ends: impl IntoIterator<Item = usize>,
        wrap: impl Fn(Self) -> T,
    ) -> Halves<T> {
        let mut middle = None;
        for end in ends.into_iter().filter(|end| (1..self.bytes.len()).contains(end)) {
            middle = Some(end);
            if end >= self.bytes.len() / 2 {
                break;
            }
        }
        match middle {
            Some(end) => Halves::Two(wrap(self.prefix(end)), wrap(self.suffix(end))),
            None => Halves::One(self.reject()),
        }
    }

    /// The text as one bad record, without its line end.
    pub fn reject(&self) -> Reject {
        let raw = self.bytes.strip_suffix(&[self.newline]).unwrap_or(&self.bytes);
        Reject::new(self.lines_before + 1, self.offset, raw.strip_suffix(b"\r").unwrap_or(raw))
    }

    /// The number, from 1, of the line that holds byte `at`.
    pub fn line(&self, at: usize) -> u64 {
        self.lines_before + memchr_iter(self.newline, &self.bytes[..at]).count() as u64 + 1
    }

    pub fn invalid(&self, at: usize, cause: impl fmt::Display) -> Error {
        Error::data(format!("line {}: {cause}", self.line(at)))
    }
}

use std::ops::Range;

use arrow_buffer::MutableBuffer;

use super::Dialect;
use crate::text::{Marks, append_prefix};

pub(super) const UNCLOSED: &str = "a quote opens a field and never closes";
pub(super) const STILL_TEXT: &str = "text stays UTF-8 when ASCII quotes are taken out";

/// Where one field's text is, without its outer quotes.
#[derive(Clone, Copy, Default)]
pub(super) struct Field {
    pub start: usize,
    pub end: usize,
    pub form: Form,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Form {
    #[default]
    Bare,
    Quoted,
    /// In quotes, with doubled quotes inside.
    Escaped,
}

impl Field {
    #[inline(always)]
    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    /// Whether a row of `count` fields, of which this is the first, is a blank line.
    pub fn is_blank_row(&self, count: usize, source: &[u8]) -> bool {
        count == 1 && self.form == Form::Bare && source[self.range()].trim_ascii().is_empty()
    }

    /// Drops the spaces at its start, and perhaps those at its end, unless it is in quotes.
    pub fn trim(&mut self, source: &[u8], end_too: bool) {
        if self.form == Form::Bare {
            let text = source[self.range()].trim_ascii_start();
            self.start = self.end - text.len();
            if end_too {
                self.end = self.start + text.trim_ascii_end().len();
            }
        }
    }

    /// Appends the text that the field stands for.
    pub fn unescape(&self, source: &str, out: &mut MutableBuffer) {
        let (bytes, mut start) = (source.as_bytes(), self.start);
        if self.form == Form::Escaped {
            let quote = bytes[self.end];
            let mut quotes = Marks::new(bytes, start, |byte| byte == quote);
            while let Some(first) = quotes.next().filter(|&at| at < self.end) {
                append_prefix(out, &bytes[start..], first + 1 - start);
                quotes.next();
                start = first + 2;
            }
        }
        append_prefix(out, &bytes[start..], self.end - start);
    }
}

/// Splits text into rows and fields. A quote is special only in a field that starts with one.
#[derive(Clone)]
pub(super) struct Rows<'a, F> {
    bytes: &'a [u8],
    marks: Marks<'a, F>,
    delimiter: u8,
    dialect: Dialect,
    /// The start of the next row. It is one past the end if the last row has no line end.
    pub at: usize,
    /// Set on reading a field with doubled quotes.
    pub has_escapes: bool,
}

pub(super) fn rows(bytes: &[u8], dialect: Dialect) -> Rows<'_, impl Fn(u8) -> bool + Clone> {
    let Dialect { delimiter, newline, .. } = dialect;
    let quote = dialect.quote.unwrap_or(delimiter);
    let is_mark = move |byte| (byte == delimiter) | (byte == newline) | (byte == quote);
    Rows {
        bytes,
        marks: Marks::new(bytes, 0, is_mark),
        delimiter,
        dialect,
        at: 0,
        has_escapes: false,
    }
}

impl<F: Fn(u8) -> bool> Rows<'_, F> {
    /// Moves past any comment lines, and gives the start of the next row.
    #[inline(always)]
    pub fn skip_comments(&mut self) -> usize {
        while self.dialect.comment.is_some()
            && self.bytes.get(self.at).copied() == self.dialect.comment
        {
            self.at = loop {
                match self.next_mark() {
                    (_, Some(mark)) if mark != self.dialect.newline => {}
                    (end, _) => break end + 1,
                }
            };
        }
        self.at
    }

    #[inline(always)]
    fn is_quote(&self, mark: Option<u8>) -> bool {
        mark.is_some_and(|mark| mark != self.delimiter && mark != self.dialect.newline)
    }

    /// Whether `range` is empty, or holds only spaces that the dialect allows around quotes.
    #[inline(always)]
    fn is_gap(&self, range: Range<usize>) -> bool {
        range.is_empty()
            || (self.dialect.is_spaced && self.bytes[range].iter().all(|&it| it == b' '))
    }

    /// Reads the next row. Keeps as many of its fields as fit, and counts them all.
    #[inline(always)]
    pub fn read(&mut self, fields: &mut [Field]) -> Result<usize, &'static str> {
        let (mut start, mut count) = (self.at, 0);
        loop {
            let (mut end, mut mark) = self.next_mark();
            let mut field = Field { start, end, form: Form::Bare };
            if mark != Some(self.delimiter) {
                (end, mark) = self.finish_field(&mut field, mark)?;
            }
            if let Some(slot) = fields.get_mut(count) {
                *slot = field;
            }
            (start, count) = (end + 1, count + 1);
            if mark != Some(self.delimiter) {
                self.at = start;
                return Ok(count);
            }
        }
    }

    #[inline(always)]
    fn next_mark(&mut self) -> Mark {
        let at = self.marks.next().unwrap_or(self.bytes.len());
        (at, self.bytes.get(at).copied())
    }

    /// Corrects a field whose first `mark` is not a delimiter. Gives the mark that ends it.
    #[inline(always)]
    fn finish_field(&mut self, field: &mut Field, mark: Option<u8>) -> Result<Mark, &'static str> {
        let (mut end, mut mark) = (field.end, mark);
        if self.is_quote(mark) && self.is_gap(field.start..end) {
            field.start = end;
            (end, mark) = self.past_quotes(field)?;
        }
        while self.is_quote(mark) {
            (end, mark) = self.next_mark();
        }
        let has_return =
            mark != Some(self.delimiter) && self.bytes[field.start..end].ends_with(b"\r");
        let text_end = end - usize::from(has_return);
        if field.form == Form::Bare {
            field.end = text_end;
        } else if !self.is_gap(field.end + 1..text_end) {
            return Err(
                "text follows a closing quote: a quote inside quotes must be doubled (see --quote)",
            );
        }
        Ok((end, mark))
    }

    /// Moves from an opening quote to the first mark after its closing one.
    #[inline(always)]
    fn past_quotes(&mut self, field: &mut Field) -> Result<Mark, &'static str> {
        (field.start, field.form) = (field.start + 1, Form::Quoted);
        loop {
            match self.next_mark() {
                (close, quote) if self.is_quote(quote) => {
                    let next = self.next_mark();
                    if next != (close + 1, quote) {
                        field.end = close;
                        return Ok(next);
                    }
                    (field.form, self.has_escapes) = (Form::Escaped, true);
                }
                (_, None) => return Err(UNCLOSED),
                _ => {}
            }
        }
    }
}

/// A position and its byte, which is `None` at the end of the text.
type Mark = (usize, Option<u8>);

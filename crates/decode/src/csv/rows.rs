use std::ops::Range;

use super::Dialect;
use crate::text::Marks;

/// Where one field's text is, without its outer quotes.
pub(super) struct Field {
    start: usize,
    end: usize,
    pub quoted: bool,
    /// Whether the text has doubled quotes.
    escaped: bool,
}

impl Field {
    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    #[inline(always)]
    pub fn text<'a>(&self, source: &'a str, scratch: &'a mut String) -> &'a str {
        let raw = &source[self.range()];
        if self.escaped { undouble(raw, scratch) } else { raw }
    }
}

fn undouble<'a>(raw: &str, out: &'a mut String) -> &'a str {
    out.clear();
    let mut start = 0;
    for at in memchr::memchr_iter(b'"', raw.as_bytes()).step_by(2) {
        out.push_str(&raw[start..=at]);
        start = at + 2;
    }
    out.push_str(&raw[start..]);
    out
}

/// Splits text into rows and fields. A quote is special only in a field that starts with one.
pub(super) struct Rows<'a, F> {
    bytes: &'a [u8],
    marks: Marks<'a, F>,
    delimiter: u8,
    /// The start of the next row. It is one past the end if the last row has no line end.
    pub at: usize,
}

pub(super) fn rows(bytes: &[u8], dialect: Dialect) -> Rows<'_, impl Fn(u8) -> bool> {
    let Dialect { delimiter, newline } = dialect;
    let is_mark = move |byte| (byte == delimiter) | (byte == newline) | (byte == b'"');
    Rows { bytes, marks: Marks::new(bytes, 0, is_mark), delimiter, at: 0 }
}

impl<F: Fn(u8) -> bool> Rows<'_, F> {
    /// Reads the next row and counts its fields. Keeps only the first, and `limit` more.
    #[inline(always)]
    pub fn read(&mut self, fields: &mut Vec<Field>, limit: usize) -> Result<usize, &'static str> {
        fields.clear();
        let mut count = 0;
        loop {
            let start = self.at;
            let mut field = Field { start, end: start, quoted: false, escaped: false };
            let (mut end, mut mark) = self.next_mark();
            if mark == Some(b'"') {
                (end, mark) = self.past_quotes(&mut field, end)?;
            }
            let is_last = mark != Some(self.delimiter);
            let text_end = end - usize::from(is_last && self.bytes[start..end].ends_with(b"\r"));
            if !field.quoted {
                field.end = text_end;
            } else if field.end + 1 != text_end {
                return Err("text follows a closing quote: a quote inside quotes must be doubled");
            }
            if count <= limit {
                fields.push(field);
            }
            count += 1;
            self.at = end + 1;
            if is_last {
                return Ok(count);
            }
        }
    }

    #[inline(always)]
    fn next_mark(&mut self) -> (usize, Option<u8>) {
        let at = self.marks.next().unwrap_or(self.bytes.len());
        (at, self.bytes.get(at).copied())
    }

    /// Moves from the field's first quote, at `at`, to the mark that ends the field.
    #[inline(always)]
    fn past_quotes(
        &mut self,
        field: &mut Field,
        at: usize,
    ) -> Result<(usize, Option<u8>), &'static str> {
        field.quoted = at == field.start;
        field.start += usize::from(field.quoted);
        let mut is_open = field.quoted;
        loop {
            match self.next_mark() {
                (at, Some(b'"')) if is_open => (field.end, is_open) = (at, false),
                (at, Some(b'"')) if field.quoted && at == field.end + 1 => {
                    (field.escaped, is_open) = (true, true);
                }
                (_, None) if is_open => return Err("a quote opens a field and never closes"),
                (_, mark) if is_open || mark == Some(b'"') => {}
                end => return Ok(end),
            }
        }
    }
}

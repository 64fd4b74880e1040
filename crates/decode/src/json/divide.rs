//! Tells records apart in text that holds bad ones.

use std::borrow::Cow;

use super::{JsonFramer, JsonRecords, check_gap};
use crate::{
    table::Halves,
    text::{Cursor, Text},
};

pub(super) fn halve(records: &JsonRecords, max_depth: usize) -> Halves<JsonRecords> {
    let JsonRecords { text, wrapped, in_array, .. } = records;
    // Where the text is cut has nothing to do with its letters, so invalid UTF-8 can be masked.
    let mask = |&byte: &u8| if byte.is_ascii() { char::from(byte) } else { '?' };
    let source =
        text.as_str().map_or_else(|_| text.bytes.iter().map(mask).collect(), Cow::Borrowed);
    let mut walk =
        Walk { cursor: Cursor::new(&source, max_depth), wrapped: *wrapped, in_array: *in_array };
    let ends = std::iter::from_fn(|| walk.next_end());
    match text.halve(ends, |text| JsonRecords { text, ..*records }) {
        Halves::Two(first, mut second) => {
            second.in_array = ends_in_array(&first);
            Halves::Two(first, second)
        }
        _ => Halves::One(bare(records).reject()),
    }
}

fn ends_in_array(records: &JsonRecords) -> bool {
    records.wrapped && records.text.bytes.ends_with(b",")
}

/// A single record without the white space and the parts of its array that surround it.
fn bare(records: &JsonRecords) -> Text {
    let mut inner = records.text.bytes.trim_ascii_start();
    let opens = records.wrapped && !records.in_array && inner.starts_with(b"[");
    inner = inner[opens.into()..].trim_ascii_start();
    let text = records.text.suffix(records.text.bytes.len() - inner.len());
    if let (true, [rest @ .., b',' | b']']) =
        ((opens || records.in_array) && inner.len() > 1, inner)
    {
        inner = rest;
    }
    text.prefix(inner.trim_ascii_end().len())
}

struct Walk<'a> {
    cursor: Cursor<'a>,
    wrapped: bool,
    in_array: bool,
}

impl Walk<'_> {
    /// The end of the next record, good or bad.
    fn next_end(&mut self) -> Option<usize> {
        if self.cursor.is_at_end() {
            return None;
        }
        let start = self.cursor.at;
        let is_item = self.in_array || (self.wrapped && self.cursor.peek() == b'[');
        if is_item || !self.skip_valid() {
            self.cursor.at = start;
            self.cursor.at +=
                JsonFramer::first_end(self.cursor.rest(), self.wrapped, self.in_array);
        }
        self.in_array = self.wrapped && self.cursor.since(start).ends_with(',');
        let end = self.cursor.at;
        (!self.cursor.is_at_end()).then_some(end)
    }

    /// Moves past one object or list, or past a line of scalars. `12 monkeys` is one bad record.
    fn skip_valid(&mut self) -> bool {
        loop {
            let start = self.cursor.at;
            let Ok(value) = self.cursor.skip(0) else { return false };
            if value.starts_with(['{', '[']) {
                return true;
            } else if check_gap(&self.cursor, start).is_err() {
                return false;
            }
            let end = self.cursor.at;
            if self.cursor.is_at_end() || self.cursor.since(end).contains('\n') {
                self.cursor.at = end;
                return true;
            }
        }
    }
}

use std::sync::Arc;

use memchr::{memchr, memrchr};

use super::{CsvRecords, Dialect, Header, rows::UNCLOSED};
use crate::text::{Framer, Marks, Text};

/// Finds the line ends that are outside quotes.
#[derive(Clone, Copy, Default)]
pub(super) struct RowEnds {
    dialect: Dialect,
    scanned: usize,
    row_start: usize,
    is_open: bool,
    /// Whether the last quote closed a field, so that one right after it is its double.
    just_closed: bool,
}

impl RowEnds {
    /// For text whose first row is at `start`.
    pub fn new(dialect: Dialect, start: usize) -> Self {
        Self { dialect, scanned: start, row_start: start, ..Self::default() }
    }

    /// Gives `found` the end of each row in the part of `bytes` that it has not seen yet.
    #[inline(always)]
    pub fn scan(&mut self, bytes: &[u8], mut found: impl FnMut(usize)) {
        let Self { dialect, scanned, mut row_start, mut is_open, mut just_closed } = *self;
        let Dialect { delimiter, newline, comment, is_spaced, .. } = dialect;
        let quote = dialect.quote.unwrap_or(newline);
        for at in Marks::new(bytes, scanned, |byte| (byte == quote) | (byte == newline)) {
            if bytes[at] == newline {
                if !is_open {
                    row_start = at + 1;
                    found(row_start);
                }
            } else if comment.is_none() || bytes.get(row_start).copied() != comment {
                let last = bytes[..at].last().copied().unwrap_or(newline);
                let before = if is_spaced { before_spaces(&bytes[..at], dialect) } else { last };
                let starts_field = (before == delimiter) | (before == newline);
                let opens = starts_field | (just_closed & (last == quote));
                (is_open, just_closed) = (!is_open & opens, is_open);
            }
        }
        *self =
            Self { dialect, scanned: bytes.len().max(scanned), row_start, is_open, just_closed };
    }
}

fn before_spaces(bytes: &[u8], dialect: Dialect) -> u8 {
    bytes
        .iter()
        .copied()
        .rfind(|&it| it != b' ' || it == dialect.delimiter)
        .unwrap_or(dialect.newline)
}

pub(super) struct CsvFramer {
    header: Arc<Header>,
    ends: RowEnds,
}

impl CsvFramer {
    pub fn new(header: Arc<Header>) -> Self {
        Self { ends: RowEnds::new(header.dialect, 0), header }
    }
}

impl Framer for CsvFramer {
    type Records = CsvRecords;

    fn cut(&mut self, bytes: &[u8]) -> usize {
        let (ends, mut cut) = (&mut self.ends, 0);
        let new = bytes.get(ends.scanned..).unwrap_or_default();
        if ends.is_open || ends.dialect.quote.is_some_and(|quote| memchr(quote, new).is_some()) {
            ends.scan(bytes, |end| cut = end);
        } else if let Some(at) = memrchr(ends.dialect.newline, new) {
            cut = ends.scanned + at + 1;
        }
        ends.scanned = bytes.len() - cut;
        if cut > 0 {
            ends.row_start = 0;
        }
        cut
    }

    fn records(&mut self, text: Text) -> CsvRecords {
        CsvRecords { text, header: self.header.clone() }
    }

    fn unfinished(&self) -> Option<&'static str> {
        self.ends.is_open.then_some(UNCLOSED)
    }

    fn forget(&mut self, length: usize) -> bool {
        (self.ends.scanned, self.ends.row_start) = (self.ends.scanned - length, usize::MAX);
        true
    }
}

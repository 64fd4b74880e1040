use std::sync::Arc;

use memchr::{memchr, memrchr};

use super::{CsvRecords, Dialect, Header, rows::UNCLOSED};
use crate::text::{Framer, Marks, Text};

/// Finds the line ends that are outside quotes.
pub(super) struct CsvFramer {
    header: Arc<Header>,
    scanned: usize,
    is_open: bool,
    /// Whether the last quote closed a field, so that one right after it is its double.
    just_closed: bool,
}

impl CsvFramer {
    pub fn new(header: Arc<Header>) -> Self {
        Self { header, scanned: 0, is_open: false, just_closed: false }
    }

    /// Gives the end of each row to `found`.
    pub fn follow_quotes(&mut self, bytes: &[u8], mut found: impl FnMut(usize)) {
        let Dialect { delimiter, newline } = self.header.dialect;
        let (mut is_open, mut just_closed) = (self.is_open, self.just_closed);
        for at in Marks::new(bytes, self.scanned, |byte| (byte == b'"') | (byte == newline)) {
            if bytes[at] == b'"' {
                let before = bytes[..at].last().copied().unwrap_or(newline);
                let starts_field = (before == delimiter) | (before == newline);
                let opens = starts_field | (just_closed & (before == b'"'));
                (is_open, just_closed) = (!is_open & opens, is_open);
            } else if !is_open {
                found(at + 1);
            }
        }
        (self.is_open, self.just_closed) = (is_open, just_closed);
    }
}

impl Framer for CsvFramer {
    type Records = CsvRecords;

    fn cut(&mut self, bytes: &[u8]) -> usize {
        let new = bytes.get(self.scanned..).unwrap_or_default();
        let cut = if self.is_open || memchr(b'"', new).is_some() {
            let mut cut = 0;
            self.follow_quotes(bytes, |end| cut = end);
            cut
        } else {
            memrchr(self.header.dialect.newline, new).map_or(0, |at| self.scanned + at + 1)
        };
        self.scanned = bytes.len() - cut;
        cut
    }

    fn records(&mut self, text: Text) -> CsvRecords {
        CsvRecords { text, header: self.header.clone() }
    }

    fn unfinished(&self) -> Option<&'static str> {
        self.is_open.then_some(UNCLOSED)
    }

    fn forget(&mut self, length: usize) -> bool {
        self.scanned -= length;
        true
    }
}

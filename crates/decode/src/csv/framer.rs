use std::sync::Arc;

use memchr::{memchr, memrchr};

use super::{CsvRecords, Dialect, Header};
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

    fn follow_quotes(&mut self, bytes: &[u8]) -> usize {
        let Dialect { delimiter, newline } = self.header.dialect;
        let (mut cut, mut is_open, mut just_closed) = (0, self.is_open, self.just_closed);
        for at in Marks::new(bytes, self.scanned, |byte| (byte == b'"') | (byte == newline)) {
            if bytes[at] == b'"' {
                let before = bytes[..at].last().copied().unwrap_or(newline);
                let starts_field = (before == delimiter) | (before == newline);
                let opens = starts_field | (just_closed & (before == b'"'));
                (is_open, just_closed) = (!is_open & opens, is_open);
            } else if !is_open {
                cut = at + 1;
            }
        }
        (self.is_open, self.just_closed) = (is_open, just_closed);
        cut
    }
}

impl Framer for CsvFramer {
    type Records = CsvRecords;

    fn cut(&mut self, bytes: &[u8]) -> usize {
        let new = bytes.get(self.scanned..).unwrap_or_default();
        let cut = if self.is_open || memchr(b'"', new).is_some() {
            self.follow_quotes(bytes)
        } else {
            memrchr(self.header.dialect.newline, new).map_or(0, |at| self.scanned + at + 1)
        };
        self.scanned = bytes.len() - cut;
        cut
    }

    fn records(&mut self, text: Text) -> CsvRecords {
        CsvRecords { text, header: self.header.clone() }
    }
}

use std::sync::Arc;

use fearless_simd::{Level, Simd, dispatch};
use memchr::{memchr, memrchr};

use super::{
    CsvRecords, Dialect, Header,
    rows::UNCLOSED,
    scanner::{STEP, Scanner, Step},
};
use crate::text::{Framer, Text, lanes::places};

/// Finds the line ends that are outside quotes.
pub(super) struct RowEnds {
    dialect: Dialect,
    /// It takes in only whole steps, up to `scanned`, and looks at the rest each time anew.
    scanner: Scanner,
    scanned: usize,
    is_in_quotes: bool,
}

impl RowEnds {
    /// For text whose first row is at `start`.
    pub fn new(dialect: Dialect, start: usize) -> Self {
        Self { dialect, scanner: Scanner::new(), scanned: start, is_in_quotes: false }
    }

    /// The ends of the rows that it has not passed yet. It may give the last few again.
    pub fn all(&mut self, bytes: &[u8]) -> Vec<usize> {
        let mut all = Vec::new();
        dispatch!(Level::baseline(), simd => self.scan(simd, self.dialect, bytes, |at, ends| {
            all.extend(places(ends).map(|end| at + end + 1));
        }));
        all
    }

    /// The last of those ends.
    fn last(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut last = (0, 0);
        let mut note =
            |at, ends| last = std::hint::select_unpredictable(ends == 0, last, (at, ends));
        dispatch!(Level::new(), simd => match self.dialect.as_usual() {
            Some(usual) => self.scan(simd, usual, bytes, &mut note),
            None => self.scan(simd, self.dialect, bytes, &mut note),
        });
        Some(last.0 + last.1.checked_ilog2()? as usize + 1)
    }

    #[inline(always)]
    fn scan<S: Simd>(
        &mut self,
        simd: S,
        dialect: Dialect,
        bytes: &[u8],
        mut found: impl FnMut(usize, u64),
    ) {
        let (mut scanner, mut at) = (self.scanner, self.scanned);
        let (steps, rest) = bytes.get(at..).unwrap_or_default().as_chunks::<STEP>();
        for step in steps {
            found(at, scanner.scan(Step::new(simd, step), dialect).row_ends);
            at += STEP;
        }
        (self.scanner, self.scanned) = (scanner, at);
        found(at, scanner.scan(Step::new(simd, rest), dialect).row_ends);
        self.is_in_quotes = scanner.is_in_quotes();
    }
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
        let (ends, dialect) = (&mut self.ends, self.header.dialect);
        let new = bytes.get(ends.scanned..).unwrap_or_default();
        let has_quotes = dialect.quote.is_some_and(|quote| memchr(quote, new).is_some());
        let bare_end = match has_quotes || ends.scanner.is_in_quotes() {
            true => None,
            false => memrchr(dialect.newline, new).map(|at| ends.scanned + at + 1),
        };
        bare_end.or_else(|| ends.last(bytes)).unwrap_or(0)
    }

    fn records(&mut self, text: Text) -> CsvRecords {
        self.ends = RowEnds::new(self.header.dialect, 0);
        CsvRecords { text, header: self.header.clone() }
    }

    fn unfinished(&self) -> Option<&'static str> {
        self.ends.is_in_quotes.then_some(UNCLOSED)
    }

    fn forget(&mut self, length: usize) -> bool {
        self.ends.scanned -= length;
        true
    }
}

use std::{collections::VecDeque, ops::Range};

use bucketline_core::Result;

use super::{Dialect, field::bare, framer::RowEnds, rows::rows};
use crate::{table::Span, text::Stream};

/// The bytes past which no row is looked at.
const REACH: usize = 1 << 20;

/// The bytes that are searched for row ends at a time.
const STEP: usize = 4096;

/// Reads the first rows of a stream and leaves them in place. Comments and broken rows are left out.
pub(super) struct Lookahead {
    dialect: Dialect,
    finder: RowEnds,
    scanned: usize,
    ends: VecDeque<usize>,
    fields: Vec<Span>,
    /// Where the current row is in the stream's buffer.
    pub row: Range<usize>,
}

impl Lookahead {
    pub fn new(dialect: Dialect, start: usize) -> Self {
        let (finder, ends, fields) = (RowEnds::new(dialect, start), VecDeque::new(), Vec::new());
        Self { dialect, finder, scanned: start, ends, fields, row: start..start }
    }

    /// Moves to the next row, if there is one. Unless it `may_wait`, a pipe must already hold it.
    pub fn advance(&mut self, stream: &mut Stream, may_wait: bool) -> Result<bool> {
        while let Some(end) = self.next_end(stream, may_wait)? {
            self.row = self.row.end..end;
            let line = &stream.buffered()[self.row.clone()];
            if self.split(line) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn next_end(&mut self, stream: &mut Stream, may_wait: bool) -> Result<Option<usize>> {
        while self.ends.is_empty() && self.scanned < REACH {
            let held = stream.buffered().len();
            if self.scanned < held {
                self.scanned = held.min(self.scanned + STEP).min(REACH);
                let ends = self.finder.all(&stream.buffered()[..self.scanned]);
                self.ends.extend(ends.into_iter().filter(|&end| end > self.row.end));
            } else if stream.has_ended() {
                return Ok((held > self.row.end).then_some(held));
            } else if (stream.is_pipe() && !may_wait) || !stream.look_further()? {
                break;
            }
        }
        Ok(self.ends.pop_front())
    }

    fn split(&mut self, line: &[u8]) -> bool {
        let Some(Ok((_, fields))) = rows(line, self.dialect, usize::MAX).next() else {
            return false;
        };
        self.fields = fields;
        true
    }

    /// The fields of the current row, without their outer quotes.
    pub fn cells<'a>(
        &'a self,
        stream: &'a Stream,
    ) -> impl ExactSizeIterator<Item = &'a [u8]> + Clone {
        let line = &stream.buffered()[self.row.clone()];
        self.fields.iter().map(|&field| line[bare(field, line, self.dialect).range()].trim_ascii())
    }
}

//! What text formats share: buffering, cutting at record boundaries, and errors with a line.

mod cursor;
mod encoding;
mod key;
pub(crate) mod lanes;
mod options;
mod oversize;
mod stream;
mod strings;
mod tape;

use std::fmt;

use bucketline_core::{Error, Position, Result};
use bytes::Bytes;
pub(crate) use cursor::Cursor;
pub use encoding::Encoding;
pub(crate) use key::{Key, KeyGuesses};
use memchr::memchr_iter;
pub use options::{CsvOptions, DecimalMark, JsonOptions, Warnings};
pub use stream::HEAD_SIZE;
pub(crate) use stream::{Feed, Stream, unreadable};
pub(crate) use strings::{compact, hex, plain_length, quote};
pub(crate) use tape::Tape;

use crate::{
    Block, Reject,
    block::{Blocks, Records},
    table::{Halves, Step, Stop},
};

/// Room for the separators and indentation around a record of the largest size.
const RECORD_MARGIN: usize = 1024;

/// Finds the record boundaries of one text format.
pub(crate) trait Framer: Send + 'static {
    type Records: Records;

    /// The length of the whole records that `bytes` start with. The next call gets what follows
    /// them, and perhaps more, so a framer can avoid scanning a byte twice.
    fn cut(&mut self, bytes: &[u8]) -> usize;

    /// Wraps the text that was just cut off.
    fn records(&mut self, text: Text) -> Self::Records;

    /// The [`Position::nesting`] of the last cut.
    fn nesting(&self) -> u32 {
        0
    }

    /// Why the input cannot end here, if its last block would not show that.
    fn unfinished(&self) -> Option<&'static str> {
        None
    }

    /// Takes note that the first `length` bytes of an unfinished record were dropped. Says whether
    /// the framer can still find its end, so that a record past the size limit can be rejected.
    fn forget(&mut self, _length: usize) -> bool {
        false
    }
}

/// Whole records, and where they are in their object.
#[derive(Clone)]
pub(crate) struct Text {
    pub bytes: Bytes,
    offset: u64,
    pub lines_before: u64,
    newline: u8,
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

#[inline]
pub(crate) fn check_record_size(size: usize, limit: usize) -> Step {
    if size > limit { Err(Stop::invalid(too_large(limit))) } else { Ok(()) }
}

#[cold]
fn too_large(limit: usize) -> String {
    format!(
        "the record is longer than {limit} bytes: \
         look for a quote or bracket that never closes, or raise --max-record-size \
         (if it is JSON that wraps an array of records, name that with --json-path)"
    )
}

/// The length of the next whole records, or of all that is left at the end.
pub(crate) fn next_cut(stream: &mut Stream, framer: &mut impl Framer, limit: u64) -> Result<usize> {
    let cut = try_cut(stream, framer, limit)?;
    cut.ok_or_else(|| stream.invalid(too_large(stream.origin().limits.max_record_size)))
}

/// The next cut, within `limit` bytes. `None` if the next record is past the size limit.
fn try_cut(stream: &mut Stream, framer: &mut impl Framer, limit: u64) -> Result<Option<usize>> {
    let max_record_size = stream.origin().limits.max_record_size;
    loop {
        let held = stream.buffered().len();
        let seen = usize::try_from(limit).map_or(held, |limit| held.min(limit));
        let cut = framer.cut(&stream.buffered()[..seen]);
        if cut > 0 {
            return Ok(Some(cut));
        } else if seen < held {
            return Ok(Some(seen));
        } else if held > max_record_size.saturating_add(RECORD_MARGIN) && seen as u64 != limit {
            return Ok(None);
        } else if stream.has_ended() {
            return framer.unfinished().map_or(Ok(Some(seen)), |cause| Err(stream.invalid(cause)));
        }
        stream.fill()?;
    }
}

fn end_of_cut(stream: &Stream, framer: &impl Framer) -> Position {
    Position { nesting: framer.nesting(), ..stream.position() }
}

/// The next block. It stops at a gap or at `from`, if one is still ahead.
pub(crate) fn next_block(
    stream: &mut Stream,
    framer: &mut impl Framer,
    from: Position,
) -> Result<Option<Block>> {
    let stop = stream.next_gap().unwrap_or(from);
    let to_skip = stop.offset.checked_sub(stream.position().offset).filter(|&left| left > 0);
    match try_cut(stream, framer, to_skip.unwrap_or(u64::MAX))? {
        None => oversize::skip(stream, framer, to_skip).map(Some),
        Some(0) if to_skip.is_some() => {
            Err(stream.invalid("the object ends before the saved position"))
        }
        Some(0) => Ok(None),
        Some(cut) => {
            let records = framer.records(stream.take(cut));
            Ok(Some(Block::new(stream.origin(), records, cut, end_of_cut(stream, framer))))
        }
    }
}

/// The blocks that `next` gives and that lie past `from`.
pub(crate) fn past(
    from: Position,
    mut next: impl FnMut() -> Result<Option<Block>> + Send + 'static,
) -> Blocks {
    let is_done = move |block: &Block| block.end().offset <= from.offset;
    Box::new(
        std::iter::from_fn(move || next().transpose())
            .filter(move |it| !it.as_ref().is_ok_and(is_done)),
    )
}

/// The blocks of `stream` that lie past `from`.
pub(crate) fn blocks(mut stream: Stream, mut framer: impl Framer, from: Position) -> Blocks {
    past(from, move || next_block(&mut stream, &mut framer, from))
}

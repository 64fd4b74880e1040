//! What text formats share: buffering, cutting at record boundaries, and errors with a line.

mod cursor;
mod key;
mod marks;
mod stream;

use std::fmt;

use bucketline_core::{Error, Position, Result};
use bytes::Bytes;
pub(crate) use cursor::{Cursor, compact, quote};
pub(crate) use key::Key;
pub(crate) use marks::Marks;
use memchr::memchr_iter;
pub(crate) use stream::Stream;

use crate::{
    Block,
    block::{Blocks, Records},
    table::{Step, Stop},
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

    /// Why the input cannot end here, if its last block would not show that.
    fn unfinished(&self) -> Option<&'static str> {
        None
    }
}

/// Whole records, and where they are in their object.
pub(crate) struct Text {
    pub bytes: Bytes,
    lines_before: u64,
    newline: u8,
}

impl Text {
    pub fn as_str(&self) -> Result<&str> {
        simdutf8::compat::from_utf8(&self.bytes)
            .map_err(|error| self.invalid(error.valid_up_to(), "the text is not valid UTF-8"))
    }

    pub fn prefix(&self, length: usize) -> Self {
        Self { bytes: self.bytes.slice(..length), ..*self }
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
         look for a quote or bracket that never closes, or raise --max-record-size"
    )
}

/// The next whole records, at most `limit` bytes of them, or all that is left at the end.
pub(crate) fn next_cut(stream: &mut Stream, framer: &mut impl Framer, limit: u64) -> Result<usize> {
    let max_record_size = stream.origin().limits.max_record_size;
    loop {
        let held = stream.buffered().len();
        let seen = usize::try_from(limit).map_or(held, |limit| held.min(limit));
        let cut = framer.cut(&stream.buffered()[..seen]);
        if cut > 0 {
            return Ok(cut);
        } else if stream.has_ended() {
            return framer.unfinished().map_or(Ok(seen), |cause| Err(stream.invalid(cause)));
        } else if held > max_record_size.saturating_add(RECORD_MARGIN) && seen == held {
            return Err(stream.invalid(too_large(max_record_size)));
        } else if seen < held {
            return Ok(seen);
        }
        stream.fill()?;
    }
}

/// The blocks of `stream` that lie past `from`.
pub(crate) fn blocks(mut stream: Stream, mut framer: impl Framer, from: Position) -> Blocks {
    let mut next = move || loop {
        let to_skip = from.offset.checked_sub(stream.position().offset).filter(|&left| left > 0);
        let cut = next_cut(&mut stream, &mut framer, to_skip.unwrap_or(u64::MAX))?;
        if cut == 0 {
            let short = |_| Err(stream.invalid("the object ends before the saved position"));
            return to_skip.map_or(Ok(None), short);
        }
        let records = framer.records(stream.take(cut));
        if to_skip.is_none() {
            return Ok(Some(Block::new(stream.origin(), records, cut, stream.position())));
        }
    };
    Box::new(std::iter::from_fn(move || next().transpose()))
}

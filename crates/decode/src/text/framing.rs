//! Cuts a stream into blocks at the record boundaries that a format finds.

mod oversize;

use bucketline_core::{Position, Result};

use super::{Stream, Text};
use crate::{
    Block,
    block::{Blocks, Records},
    table::{Step, Stop},
};

/// Room for the separators and indentation around a record of the largest size.
pub(super) const RECORD_MARGIN: usize = 1024;

/// Finds the record boundaries of one text format.
pub(crate) trait Framer: Send + 'static {
    type Records: Records;

    /// The length of the whole records that `bytes` start with. The next call gets what follows
    /// them, and perhaps more, so a framer can avoid scanning a byte twice.
    fn cut(&mut self, bytes: &[u8]) -> usize;

    /// The next cut in the `rest` that [`Self::cut`] leaves at the end of the input. A last record
    /// that may be torn is a block of its own, so that a job can go on from its start.
    fn last_cut(&self, rest: &[u8]) -> usize {
        rest.len()
    }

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
            return match framer.unfinished() {
                Some(cause) => Err(stream.invalid(cause)),
                None => Ok(Some(framer.last_cut(stream.buffered()))),
            };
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

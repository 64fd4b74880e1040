//! Passes over a record that is too large to hold.

use bucketline_core::Result;
use bucketline_schema::{Chunk, Columns, JsonLines, Shape};
use bytes::Bytes;

use super::{Framer, Stream, end_of_cut, too_large};
use crate::{
    Block, Decoded, Output, Reject,
    block::{Origin, Records},
};

/// The bytes that a framer may look back at.
const KEPT: usize = 64;

/// A block that holds only the reject for the record at the start of the buffer, all of which
/// `framer` has seen. The record ends within `limit` bytes, if that is given.
pub(super) fn skip(
    stream: &mut Stream,
    framer: &mut impl Framer,
    limit: Option<u64>,
) -> Result<Block> {
    let reason = too_large(stream.origin().limits.max_record_size);
    let error = stream.invalid(&reason);
    let end = limit.map_or(u64::MAX, |limit| stream.position().offset + limit);
    let mut seen = stream.buffered().len();
    let reject = Reject { reason, ..stream.peek(seen.min(Reject::MAX_RAW + 2)).reject() };
    let cut = loop {
        if seen == stream.buffered().len() {
            let dropped = seen.saturating_sub(KEPT);
            if !(stream.origin().rejects && framer.forget(dropped)) {
                return Err(error);
            }
            stream.take(dropped);
            seen -= dropped;
            if stream.has_ended() {
                break framer.unfinished().map_or(Ok(seen), |_| Err(error))?;
            }
            stream.fill()?;
            continue;
        }
        // A byte at a time, since a framer gives the last boundary and the first is wanted.
        seen += 1;
        match framer.cut(&stream.buffered()[..seen]) {
            0 if stream.position().offset + (seen as u64) < end => {}
            0 => break seen,
            cut => break cut,
        }
    };
    let is_json = framer.records(stream.take(cut)).is_json();
    let size = reject.raw.len();
    Ok(Block::new(stream.origin(), Skipped { reject, is_json }, size, end_of_cut(stream, framer)))
}

struct Skipped {
    reject: Reject,
    is_json: bool,
}

impl Skipped {
    fn output(&self, chunk: Chunk) -> Output {
        Output { chunk, rejects: vec![self.reject.clone()], rescued: 0 }
    }
}

impl Records for Skipped {
    fn observe(&self, _: &Origin) -> Result<Shape> {
        Ok(Shape::default())
    }

    fn decode(&self, _: &Origin, columns: &Columns) -> Result<Decoded> {
        let batch = arrow_array::RecordBatch::new_empty(columns.arrow());
        Ok(Decoded::Chunk(self.output(batch.into())))
    }

    fn is_json(&self) -> bool {
        self.is_json
    }

    fn pass_through(&self, _: &Origin) -> Result<Output> {
        Ok(self.output(Chunk::Json(JsonLines::from_checked(Bytes::new(), 0))))
    }
}

use std::{
    fmt,
    io::{self, Cursor, Read},
    ops::Range,
};

use bucketline_core::Position;
use bytes::Bytes;

use crate::Pieces;

/// The stored bytes of one object. All calls may block.
///
/// An I/O error that carries a [`bucketline_core::Error`] reaches the caller unchanged.
pub trait Input: Send + Sync {
    /// The number of bytes, or `None` for a pipe, which is opened once and without a range.
    fn size(&self) -> Option<u64>;

    /// Starts reading a range, or the whole object. Each call may be a network request.
    fn open(&self, range: Option<Range<u64>>) -> io::Result<Box<dyn Read + Send>>;

    /// Starts reading the whole object in place of [`Self::open`], if it arrives in buffers anyway.
    fn open_pieces(&self) -> Option<Pieces> {
        None
    }

    /// The records that a copy of an [unpacked](crate::unpack) pipe leaves out, in order. Each gap
    /// lies between two ends of blocks with the same `nesting`, past the first
    /// [`HEAD_SIZE`](crate::HEAD_SIZE) bytes, and before the position from which the read begins.
    /// Positions still count them.
    fn gaps(&self) -> Vec<Range<Position>> {
        Vec::new()
    }
}

impl fmt::Debug for dyn Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("size", &self.size()).finish_non_exhaustive()
    }
}

impl Input for Bytes {
    fn size(&self) -> Option<u64> {
        Some(self.len() as u64)
    }

    fn open(&self, range: Option<Range<u64>>) -> io::Result<Box<dyn Read + Send>> {
        let Range { start, end } = range.unwrap_or(0..u64::MAX);
        let mut cursor = Cursor::new(self.clone());
        cursor.set_position(start);
        Ok(Box::new(cursor.take(end.saturating_sub(start))))
    }
}

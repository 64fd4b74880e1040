//! A segment as decoders see it.

use std::{
    io::{self, Read},
    ops::Range,
    sync::Arc,
};

use bucketline_core::{Position, Result};
use bucketline_decode::{Input, Options, Reject, Splitter};
use bucketline_spool::Segment;
use bytes::Bytes;

use super::Progress;

pub(super) struct View {
    pub segment: Segment,
    pub progress: Progress,
    /// Reads this far, rather than following the producer.
    pub until: Option<u64>,
}

impl Input for View {
    fn size(&self) -> Option<u64> {
        None
    }

    fn open(&self, _: Option<Range<u64>>) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(self.segment.read(self.progress.unneeded(), self.until)))
    }

    fn gaps(&self) -> Vec<Range<Position>> {
        self.progress.gaps.clone()
    }
}

/// The bytes of a segment that follow its last whole record.
pub(super) struct Rest {
    pub size: u64,
    /// As many of them as a reject holds.
    pub start: Bytes,
}

impl Rest {
    pub fn of(segment: &Segment, offset: u64) -> Result<Self> {
        let (size, mut start) = (segment.size().saturating_sub(offset), Vec::new());
        let reader = segment.read(Some(0..offset), None);
        reader.take(size.min(Reject::MAX_RAW as u64)).read_to_end(&mut start)?;
        Ok(Self { size, start: start.into() })
    }

    pub fn is_complete(&self) -> bool {
        self.size == self.start.len() as u64
    }

    /// Whether they are white space, or a whole segment that has only a header.
    pub fn has_no_record(&self, offset: u64, options: &Options) -> bool {
        let is_header = || {
            let input = Arc::new(self.start.clone());
            let blocks = Splitter::open("", input, options, Vec::new(), Position::default());
            blocks.is_ok_and(|mut blocks| blocks.all(|it| it.is_ok_and(|it| it.size() == 0)))
        };
        self.is_complete() && (self.start.trim_ascii().is_empty() || (offset == 0 && is_header()))
    }
}

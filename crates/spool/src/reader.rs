use std::{
    fs::File,
    io::{self, Read},
    ops::Range,
    os::unix::fs::FileExt,
};

use bucketline_core::{ErrorKind, Result};

use crate::{Ending, Segment, shared::State};

/// The bytes of a [`Segment`].
///
/// Only a [whole](Ending::Whole) segment ends as a file does, so that a torn record never passes for
/// a last one. Any other read ends with a `NotFound` error, or with a `Busy` one where it would wait
/// for bytes that a full spool cannot take.
#[derive(Debug)]
pub struct Reader {
    segment: Segment,
    gaps: Vec<Range<u64>>,
    until: Option<u64>,
    offset: u64,
    /// The piece that was read last, and its start.
    open: Option<(u64, File)>,
}

impl Reader {
    pub(crate) fn new(segment: Segment, gaps: Vec<Range<u64>>, until: Option<u64>) -> Self {
        Self { segment, gaps, until, offset: 0, open: None }
    }

    /// The piece that holds the next byte, which is empty at the end. `None` means to wait.
    fn next_piece(&self, state: &State) -> Option<Result<Range<u64>>> {
        let no_more = || Some(Err(self.segment.error(ErrorKind::NotFound, "no more was recorded")));
        let Some(contents) = state.segments.get(self.segment.name()) else { return no_more() };
        if self.offset < self.until.unwrap_or(contents.size) {
            let piece = contents.pieces.range(..=self.offset).next_back();
            let piece = piece.map(|(&start, &end)| start..end).filter(|it| it.end > self.offset);
            return Some(piece.ok_or_else(|| self.damaged("some of its bytes are missing")));
        }
        match contents.ending {
            Some(Ending::Whole) if self.offset >= contents.size => Some(Ok(0..0)),
            None if self.until.is_none() => {
                (state.room() == 0).then(|| Err(self.segment.error(ErrorKind::Busy, "it is full")))
            }
            _ => no_more(),
        }
    }

    fn damaged(&self, cause: &str) -> bucketline_core::Error {
        let advice = format!("{cause}: to go on without its records, move this folder away");
        self.segment.error(ErrorKind::Corrupt, &advice)
    }

    fn read_piece(&mut self, start: u64, buffer: &mut [u8]) -> io::Result<()> {
        let file = match self.open.take() {
            Some((open, file)) if open == start => file,
            _ => File::open(self.segment.piece(start))?,
        };
        self.open.insert((start, file)).1.read_exact_at(buffer, self.offset - start)
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(gap) = self.gaps.iter().find(|gap| gap.contains(&self.offset)) {
            self.offset = gap.end;
        }
        let piece = self.segment.shared.wait(|state| self.next_piece(state))?;
        if piece.is_empty() {
            return Ok(0);
        }
        let gap = self.gaps.iter().map(|gap| gap.start).filter(|&start| start > self.offset).min();
        let end = [self.until, gap].into_iter().flatten().fold(piece.end, u64::min);
        let count = (end - self.offset).min(buffer.len() as u64) as usize;
        let read = self.read_piece(piece.start, &mut buffer[..count]);
        read.map_err(|cause| self.damaged(&cause.to_string()))?;
        self.offset += count as u64;
        Ok(count)
    }
}

//! The thread that copies a producer's bytes to a segment.

use std::{
    fs::File,
    io::{Read, Write},
    panic::{AssertUnwindSafe, catch_unwind},
};

use bucketline_core::{Error, Result};

use crate::{
    Ending, Segment,
    files::{create, failed, reserve},
    producer::stopped,
    shared::Wish,
};

const BUFFER: u64 = 256 << 10;
/// Space is freed a piece at a time, so a spool has at least this many.
const LEAST_PIECES: u64 = 32;
const LARGEST_PIECE: u64 = 8 << 20;

/// Records what `open` gives, and then notes how the segment ended.
pub(crate) fn record(segment: &Segment, open: impl FnOnce() -> Result<Box<dyn Read + Send>>) {
    let copied = catch_unwind(AssertUnwindSafe(|| copy(&mut *open()?, segment)));
    let ending = match copied.unwrap_or_else(|_| Err(Error::data("reading the pipe crashed"))) {
        Ok(()) => Ending::Whole,
        Err(error) if error == stopped() => Ending::Cut,
        Err(error) => Ending::Failed(error),
    };
    segment.shared.change(|state| {
        state.segments.entry(segment.name().into()).or_default().ending = Some(ending);
    });
}

fn copy(input: &mut dyn Read, segment: &Segment) -> Result<()> {
    let piece_size = (segment.shared.look().limit / LEAST_PIECES).clamp(1, LARGEST_PIECE);
    let (mut buffer, mut size) = (vec![0; BUFFER as usize], 0);
    loop {
        let (start, end) = (size, size + piece_size);
        let mut file = begin_piece(segment, start, piece_size)?;
        while size < end {
            // On quitting, a filter may still hold bytes that it took from the producer.
            let room = segment.shared.wait(|state| match state.wish {
                Wish::Quit => Some(BUFFER),
                _ => Some(state.room().min(BUFFER)).filter(|&room| room > 0),
            });
            let count = input.read(&mut buffer[..room.min(end - size) as usize])?;
            if count == 0 {
                return segment.mark_whole();
            }
            file.write_all(&buffer[..count]).map_err(failed(segment.folder()))?;
            size += count as u64;
            segment.shared.change(|state| {
                let contents = state.segments.entry(segment.name().into()).or_default();
                contents.pieces.insert(start, size);
                contents.size = size;
                state.used += count as u64;
            });
        }
    }
}

fn begin_piece(segment: &Segment, start: u64, size: u64) -> Result<File> {
    let file = create(&segment.piece(start));
    file.and_then(|file| reserve(&file, size).map(|()| file)).map_err(failed(segment.folder()))
}

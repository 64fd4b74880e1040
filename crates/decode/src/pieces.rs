use std::io::{self, Read};

use bytes::{Buf, Bytes, BytesMut};

/// Reads an object from the pieces in which it arrives.
///
/// A piece that nothing else shares, and that has [`Self::SPARE`] bytes of capacity past its end,
/// becomes a block without being copied: only the rest of its last record is added to it.
pub struct Pieces {
    rest: Box<dyn Iterator<Item = io::Result<Bytes>> + Send>,
    piece: Bytes,
    /// The bytes of `piece` that were read.
    read: usize,
}

impl Pieces {
    /// The least spare capacity that is of use.
    pub const SPARE: usize = 4 << 10;

    /// Reads `pieces` one after another.
    pub fn new(pieces: impl Iterator<Item = io::Result<Bytes>> + Send + 'static) -> Self {
        Self { rest: Box::new(pieces), piece: Bytes::new(), read: 0 }
    }

    pub(crate) fn map_err(self, change: impl Fn(io::Error) -> io::Error + Send + 'static) -> Self {
        Self { rest: Box::new(self.rest.map(move |it| it.map_err(&change))), ..self }
    }

    /// Gives up the current piece from `back` bytes before the next to read, if it holds those and
    /// can be added to, and is no longer than `most`.
    pub(crate) fn take_over(&mut self, back: usize, most: usize) -> Option<BytesMut> {
        let start =
            self.read.checked_sub(back).filter(|_| (1..=most).contains(&self.piece.len()))?;
        match std::mem::take(&mut self.piece).try_into_mut() {
            Ok(mut own) if own.capacity() - own.len() >= Self::SPARE => {
                self.read = 0;
                own.advance(start);
                return Some(own);
            }
            Ok(own) => self.piece = own.freeze(),
            Err(shared) => self.piece = shared,
        }
        None
    }
}

impl Read for Pieces {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.read == self.piece.len() {
            let Some(piece) = self.rest.next() else { return Ok(0) };
            (self.piece, self.read) = (piece?, 0);
        }
        let count = (&self.piece[self.read..]).read(buffer)?;
        self.read += count;
        Ok(count)
    }
}

//! Finished bytes that wait for the caller.

use std::mem;

use bytes::Bytes;

#[derive(Default)]
pub(crate) struct Output {
    pieces: Vec<Bytes>,
    waiting: usize,
    total: u64,
}

impl Output {
    pub(crate) fn push(&mut self, piece: Bytes) {
        if !piece.is_empty() {
            self.waiting += piece.len();
            self.total += piece.len() as u64;
            self.pieces.push(piece);
        }
    }

    pub(crate) fn take(&mut self) -> Vec<Bytes> {
        self.waiting = 0;
        mem::take(&mut self.pieces)
    }

    /// Bytes pushed since the last `take`.
    pub(crate) fn waiting(&self) -> usize {
        self.waiting
    }

    /// Bytes ever pushed.
    pub(crate) fn total(&self) -> u64 {
        self.total
    }
}

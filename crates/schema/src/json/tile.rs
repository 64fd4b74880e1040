//! A few values that are written side by side, column by column, so that each loop has one type.

use std::ops::Range;

use crate::append;

/// Most keys are at most this long, with their punctuation.
const KEY_WIDTH: usize = 32;

/// Unfinished values, each with room for the rest of its text.
#[derive(Default)]
pub(super) struct Tile {
    first_row: usize,
    text: Vec<u8>,
    starts: Vec<usize>,
    ends: Vec<usize>,
}

impl Tile {
    /// Starts afresh, with `width` bytes for each of `rows`.
    pub(super) fn begin(&mut self, rows: Range<usize>, width: usize) {
        self.first_row = rows.start;
        self.starts.clear();
        self.starts.extend((0..=rows.len()).map(|row| row * width));
    }

    /// Gives each row as many more bytes as lie between its offset and the next.
    pub(super) fn widen(&mut self, offsets: impl Iterator<Item = usize>) {
        self.starts.iter_mut().zip(offsets).for_each(|(start, offset)| *start += offset);
    }

    /// Makes the room that was asked for.
    pub(super) fn open(&mut self) {
        let size = self.starts.pop().unwrap_or_default();
        self.text.resize(size.max(self.text.len()), 0);
        self.ends.clone_from(&self.starts);
    }

    /// Adds `key` to each row, then what `write` puts at the start of the room that it is given.
    #[inline(always)]
    pub(super) fn add(&mut self, key: &[u8], write: impl Fn(usize, &mut [u8]) -> usize) {
        let (text, mut padded) = (&mut self.text[..], [0; KEY_WIDTH]);
        let (head, tail) = key.split_at(key.len().min(KEY_WIDTH));
        padded[..head.len()].copy_from_slice(head);
        for (row, end) in (self.first_row..).zip(&mut self.ends) {
            let room = &mut text[*end..];
            room[..KEY_WIDTH].copy_from_slice(&padded);
            if !tail.is_empty() {
                room[KEY_WIDTH..key.len()].copy_from_slice(tail);
            }
            *end += key.len() + write(row, &mut room[key.len()..]);
        }
    }

    /// Appends the rows to `out`, and tells `ended` where each ends there.
    #[inline(always)]
    pub(super) fn close(&self, out: &mut Vec<u8>, mut ended: impl FnMut(usize)) {
        for (&start, &end) in self.starts.iter().zip(&self.ends) {
            append::<64>(&self.text, start, end, out);
            ended(out.len());
        }
    }
}

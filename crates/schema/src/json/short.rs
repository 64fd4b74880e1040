//! Values whose text has a small upper bound, which are written straight into their place.

use arrow_array::Array;

use super::{tile::Tile, value::Writer};
use crate::nulls_of;

/// Holds the longest such text, an interval's, and what its writer may put past its end.
pub(super) const ROOM: usize = 64;

/// Appends to a fixed room. Inlined, its length stays in a register, as a `Vec`'s would not.
pub(super) struct Pen<'a> {
    room: &'a mut [u8; ROOM],
    length: usize,
}

impl Pen<'_> {
    /// Has `write` fill the start of `room`, and gives the length of its text.
    #[inline(always)]
    pub(super) fn write(room: &mut [u8], write: impl FnOnce(&mut Pen<'_>)) -> usize {
        let room = room.first_chunk_mut().expect("the caller leaves room");
        let mut pen = Pen { room, length: 0 };
        write(&mut pen);
        pen.length
    }

    #[inline(always)]
    pub(super) fn put(&mut self, text: &[u8]) {
        self.room[self.length..][..text.len()].copy_from_slice(text);
        self.length += text.len();
    }

    #[inline(always)]
    pub(super) fn take_back(&mut self, bytes: usize) {
        self.length -= bytes;
    }
}

/// An array of such values.
pub(super) trait Short: Sync {
    fn append(&self, index: usize, out: &mut Vec<u8>);

    /// Adds `key` and a value to each row of `tile`.
    fn fill(&self, key: &[u8], tile: &mut Tile);
}

pub(super) fn short<'a>(
    array: &'a dyn Array,
    write: impl Fn(usize, &mut Pen<'_>) + Sync + 'a,
) -> Box<dyn Short + 'a> {
    match nulls_of(array) {
        None => Box::new(write),
        Some(nulls) => Box::new(
            #[inline(always)]
            move |index, out: &mut Pen<'_>| {
                if nulls.is_null(index) { out.put(b"null") } else { write(index, out) }
            },
        ),
    }
}

pub(super) fn into_writer<'a>(values: Box<dyn Short + 'a>) -> Writer<'a> {
    Box::new(move |index, out| values.append(index, out))
}

impl<F: Fn(usize, &mut Pen<'_>) + Sync> Short for F {
    fn append(&self, index: usize, out: &mut Vec<u8>) {
        let start = out.len();
        out.extend_from_slice(&[0; ROOM]);
        let length = Pen::write(
            &mut out[start..],
            #[inline(always)]
            |pen| self(index, pen),
        );
        out.truncate(start + length);
    }

    fn fill(&self, key: &[u8], tile: &mut Tile) {
        tile.add(
            key,
            #[inline(always)]
            |index, room| {
                Pen::write(
                    room,
                    #[inline(always)]
                    |pen| self(index, pen),
                )
            },
        );
    }
}

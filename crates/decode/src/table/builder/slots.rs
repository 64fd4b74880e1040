//! A place of one width for each row. A row that is never written is null, so gaps cost nothing.

use std::ops::Range;

use arrow_buffer::{BooleanBuffer, Buffer, MutableBuffer, NullBuffer};
use memchr::memchr;

use crate::text::lanes::{gather_flags, padded};

pub(super) struct Slots {
    /// One for each row that has a value, and else zero. Its length is the room that there is.
    present: Vec<u8>,
    /// Has one more place than that, since offsets start with a zero.
    values: MutableBuffer,
    width: usize,
    /// The first rows, of which even the nulls have their offset.
    settled: usize,
}

impl Slots {
    pub fn new(width: usize) -> Self {
        Self { present: Vec::new(), values: MutableBuffer::new(0), width, settled: 0 }
    }

    #[inline(always)]
    fn make_room(&mut self, row: usize) {
        if row >= self.present.len() {
            self.grow((row + 1).max(2 * self.present.len()).max(32));
        }
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, rows: usize) {
        self.present.resize(rows, 0);
        self.values.resize((rows + 1) * self.width, 0);
    }

    /// Makes room for `rows`, unless all so far are null.
    pub fn reserve(&mut self, rows: usize) {
        if (1..rows).contains(&self.present.len()) {
            self.grow(rows);
        }
    }

    /// Notes that a row has a value.
    #[inline(always)]
    pub fn mark(&mut self, row: usize) {
        match self.present.get_mut(row) {
            Some(present) => *present = 1,
            None => self.mark_further(row),
        }
    }

    #[cold]
    #[inline(never)]
    fn mark_further(&mut self, row: usize) {
        self.make_room(row);
        self.present[row] = 1;
    }

    /// The place of a row that is to have a value.
    pub fn take(&mut self, row: usize) -> &mut [u8] {
        self.mark(row);
        &mut self.values[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn put<const WIDTH: usize>(&mut self, row: usize, value: [u8; WIDTH]) {
        self.mark(row);
        self.values.as_slice_mut().as_chunks_mut().0[row] = value;
    }

    /// Notes where the text or the items of a row end.
    #[inline(always)]
    pub fn put_end(&mut self, row: usize, end: usize) {
        self.mark(row);
        self.values.as_slice_mut().as_chunks_mut().0[row + 1] = (end as i32).to_ne_bytes();
    }

    /// Whether each of `rows` has a value, and the places from that of the first on.
    #[inline(always)]
    pub fn run<const WIDTH: usize>(
        &mut self,
        rows: Range<usize>,
    ) -> (&mut [u8], &mut [[u8; WIDTH]]) {
        self.make_room(rows.end);
        let values = &mut self.values.as_slice_mut().as_chunks_mut().0[rows.start..];
        (&mut self.present[rows], values)
    }

    #[inline]
    pub fn forget(&mut self, rows: Range<usize>) {
        let room = self.present.len();
        self.present[rows.start.min(room)..rows.end.min(room)].fill(0);
    }

    /// Where the first `rows` end. Gives each null among them the end of the row before it.
    pub fn settle(&mut self, rows: usize) -> usize {
        let from = std::mem::replace(&mut self.settled, rows).min(rows);
        let (present, ends) = self.run(from..rows);
        if let Some(first) = memchr(0, present) {
            let mut end = ends[first];
            for (&present, place) in present[first..].iter().zip(&mut ends[first + 1..]) {
                end = std::hint::select_unpredictable(present == 0, end, *place);
                *place = end;
            }
        }
        i32::from_ne_bytes(ends[rows - from]) as usize
    }

    pub fn is_all_null(&self) -> bool {
        memchr(1, &self.present).is_none()
    }

    /// The nulls of the first `rows`, and the places of those and of one more.
    pub fn finish(mut self, rows: usize) -> (Option<NullBuffer>, Buffer) {
        if self.present.len() < rows {
            self.grow(rows);
        }
        self.values.truncate((rows + 1) * self.width);
        let present = &self.present[..rows];
        (memchr(0, present).map(|_| to_bits(present).into()), self.values.into())
    }
}

/// Packs bytes that are one or zero.
pub(super) fn to_bits(flags: &[u8]) -> BooleanBuffer {
    let (eights, rest) = flags.as_chunks();
    let bytes = eights.iter().copied().chain([padded(rest, 0)]);
    let bits: Vec<u8> = bytes.map(gather_flags).collect();
    BooleanBuffer::new(bits.into(), 0, flags.len())
}

//! Strings and binary values as Parquet writes them plain: each behind its length.

use bucketline_schema::first_bytes;

const LENGTH: usize = 4;
/// Values up to this long are copied without a branch on their length.
const SHORT: usize = 32;

/// The first `length` of `from`. What follows them may be read, and is ignored.
#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    pub from: &'a [u8],
    pub length: usize,
}

impl<'a> Text<'a> {
    #[inline(always)]
    pub(super) fn of(value: &'a [u8]) -> Self {
        Self { from: value, length: value.len() }
    }

    #[inline(always)]
    pub(super) fn value(self) -> &'a [u8] {
        &self.from[..self.length]
    }

    /// The first 16 bytes, filled up with zeros, as a little-endian number.
    #[inline(always)]
    pub(super) fn start(self) -> u128 {
        let word = match self.from.first_chunk() {
            Some(bytes) => u128::from_le_bytes(*bytes),
            None => self.from.iter().rfold(0, |word, &byte| word << 8 | u128::from(byte)),
        };
        first_bytes(word, self.length)
    }
}

#[derive(Default)]
pub(super) struct Plain {
    /// It goes on for `SHORT` bytes past the values.
    buffer: Vec<u8>,
    size: usize,
    count: usize,
}

impl Plain {
    #[inline(always)]
    pub(super) fn extend<'a>(&mut self, texts: impl Iterator<Item = Text<'a>>) {
        let (mut size, mut count) = (self.size, self.count);
        let mut room = self.buffer.get_mut(size..).unwrap_or_default();
        for text in texts {
            let taken = LENGTH + text.length;
            if room.len() < taken + SHORT {
                room = grown(&mut self.buffer, size, taken + SHORT);
            }
            room[..LENGTH].copy_from_slice(&(text.length as u32).to_le_bytes());
            match text.from.first_chunk::<SHORT>() {
                Some(short) if text.length <= SHORT => {
                    room[LENGTH..][..SHORT].copy_from_slice(short)
                }
                _ => room[LENGTH..taken].copy_from_slice(text.value()),
            }
            (room, size, count) = (&mut room[taken..], size + taken, count + 1);
        }
        (self.size, self.count) = (size, count);
    }

    /// The value whose length is at `offset`.
    #[inline(always)]
    pub(super) fn at(&self, offset: usize) -> Text<'_> {
        let (length, from) = self.buffer[offset..].split_first_chunk().expect("a length");
        Text { from, length: u32::from_le_bytes(*length) as usize }
    }

    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = Text<'_>> {
        let mut offset = 0;
        (0..self.count).map(move |_| {
            let text = self.at(offset);
            offset += LENGTH + text.length;
            text
        })
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.buffer[..self.size]
    }

    /// What `count` values of so many `bytes` take.
    pub(super) fn size_of(count: usize, bytes: usize) -> usize {
        LENGTH * count + bytes
    }

    pub(super) fn len(&self) -> usize {
        self.count
    }

    pub(super) fn clear(&mut self) {
        (self.size, self.count) = (0, 0);
    }

    pub(super) fn memory_size(&self) -> usize {
        self.buffer.capacity()
    }
}

/// The room past `size`, once it is `needed` bytes or more.
#[cold]
fn grown(buffer: &mut Vec<u8>, size: usize, needed: usize) -> &mut [u8] {
    buffer.resize(size + needed + size.clamp(256, 64 << 10), 0);
    &mut buffer[size..]
}

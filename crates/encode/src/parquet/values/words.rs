//! The dictionary of a column of strings or binary values.

use std::iter;

use super::{
    plain::{Plain, Text},
    table::{Key, Secret, Table},
};

#[derive(Default)]
pub(super) struct Words {
    values: Distinct,
    short: Table<Short>,
    long: Table<Long>,
}

#[derive(Default)]
struct Distinct {
    plain: Plain,
    offsets: Vec<u32>,
}

/// A value of under 16 bytes, and its length in the last one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(C, packed(4))]
struct Short(u64, u64);

/// The hash of a longer value.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Long(u32);

impl Key for Short {
    #[inline(always)]
    fn hash(self, secret: &Secret) -> usize {
        secret.hash(self.0, self.1) as usize
    }
}

impl Key for Long {
    #[inline(always)]
    fn hash(self, _: &Secret) -> usize {
        self.0 as usize
    }
}

impl Distinct {
    #[inline(always)]
    fn get(&self, index: u32) -> Text<'_> {
        self.plain.at(self.offsets[index as usize] as usize)
    }

    fn add(&mut self, text: Text) -> u32 {
        self.offsets.push(self.plain.bytes().len() as u32);
        self.plain.extend(iter::once(text));
        self.offsets.len() as u32 - 1
    }
}

/// The first and the last 16 bytes of a long value, and what lies between them.
#[inline(always)]
fn parts(value: &[u8]) -> ([u128; 2], &[u8]) {
    let ends = [value.first_chunk(), value.last_chunk()];
    let ends = ends.map(|bytes| u128::from_le_bytes(*bytes.expect("a long value")));
    (ends, value.get(16..value.len() - 16).unwrap_or_default())
}

impl Words {
    /// Adds `text` unless it is there.
    #[inline(always)]
    pub(super) fn index(&mut self, text: Text, secret: &Secret) -> u32 {
        let add = |values: &mut Distinct| values.add(text);
        if text.length < 16 {
            let start = text.start();
            let key = Short(start as u64, (start >> 64) as u64 | (text.length as u64) << 56);
            return self.short.index((key, secret), &mut self.values, |_, _| true, add);
        }
        let (ends, middle) = parts(text.value());
        let step = |hash: u64, word: u128| secret.hash(word as u64 ^ hash, (word >> 64) as u64);
        let inner = text.value()[16..].as_chunks().0.iter().take(middle.len().div_ceil(16));
        let hash = inner.fold(step(0, ends[0]), |hash, it| step(hash, u128::from_le_bytes(*it)));
        let key = Long((step(hash, ends[1]) as u32).wrapping_add(text.length as u32));
        let is_it = |values: &Distinct, index| {
            let held = values.get(index);
            held.length == text.length && {
                let (its_ends, its_middle) = parts(held.value());
                its_ends == ends && (middle.is_empty() || its_middle == middle)
            }
        };
        self.long.index((key, secret), &mut self.values, is_it, add)
    }

    pub(super) fn get(&self, index: u32) -> Text<'_> {
        self.values.get(index)
    }

    pub(super) fn plain(&self) -> &Plain {
        &self.values.plain
    }

    /// Keeps only `plain`.
    pub(super) fn seal(&mut self) {
        (self.short, self.long, self.values.offsets) = Default::default();
    }

    pub(super) fn memory_size(&self) -> usize {
        let tables = self.short.memory_size() + self.long.memory_size();
        tables + self.values.plain.memory_size() + 4 * self.values.offsets.capacity()
    }
}

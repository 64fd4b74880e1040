//! Remembers the routes of values that were met.

use std::collections::HashMap;

/// The most bytes that are remembered. Many signatures can share one folder.
const MOST_BYTES: usize = 4 << 20;
/// What a word holds before its first byte. It marks where the bytes begin.
const EMPTY: u128 = 1;

/// Some bytes, packed in words so that the usual few are compared in one step.
pub(super) struct Signature {
    full: Vec<u128>,
    last: u128,
}

impl Signature {
    pub fn new() -> Self {
        Self { full: Vec::new(), last: EMPTY }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.full.clear();
        self.last = EMPTY;
    }

    /// Appends `value`, which has at most `bytes` bytes.
    #[inline]
    pub fn push(&mut self, value: u64, bytes: usize) {
        if (self.last.leading_zeros() as usize) < 8 * bytes {
            self.full.push(std::mem::replace(&mut self.last, EMPTY));
        }
        self.last = self.last << (8 * bytes) | u128::from(value);
    }

    #[inline]
    pub fn extend(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|word| self.push(u64::from_be_bytes(*word), word.len()));
        self.push(rest.iter().fold(0, |word, byte| word << 8 | u64::from(*byte)), rest.len());
    }
}

/// The numbers of routes, by the signatures of records.
#[derive(Default)]
pub(super) struct Memo {
    short: HashMap<u128, u32, ahash::RandomState>,
    long: HashMap<Box<[u128]>, u32, ahash::RandomState>,
    bytes: usize,
}

impl Memo {
    #[inline]
    pub fn get(&self, signature: &mut Signature) -> Option<u32> {
        if signature.full.is_empty() {
            return self.short.get(&signature.last).copied();
        }
        signature.full.push(signature.last);
        let id = self.long.get(&signature.full[..]).copied();
        signature.full.pop();
        id
    }

    pub fn insert(&mut self, Signature { full, last }: &Signature, id: u32) {
        if self.bytes > MOST_BYTES {
            *self = Self::default();
        }
        let known = match full[..] {
            [] => self.short.insert(*last, id),
            _ => self.long.insert(full.iter().chain([last]).copied().collect(), id),
        };
        self.bytes += known.map_or(size_of::<u128>() * (full.len() + 2), |_| 0);
    }
}

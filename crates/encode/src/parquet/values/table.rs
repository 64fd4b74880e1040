//! The hash table of a dictionary. A look-up is a third of a general table's instructions, since
//! nothing is removed and most slots are empty.

use std::{
    hash::{BuildHasher, RandomState},
    mem,
    sync::LazyLock,
};

const EMPTY: u32 = u32::MAX;
/// Tables up to this many slots fit the cache, and are kept emptier.
const FEW_SLOTS: usize = 8192;

/// Keys of the hashes, so that no input can be made to collide.
static SECRET: LazyLock<Secret> =
    LazyLock::new(|| Secret([0, 1, 2].map(|index| RandomState::new().hash_one(index))));

#[derive(Clone, Copy)]
pub(super) struct Secret([u64; 3]);

impl Secret {
    pub(super) fn get() -> Self {
        *SECRET
    }

    #[inline(always)]
    pub(super) fn hash(&self, one: u64, other: u64) -> u64 {
        let mix = |one: u64, other: u64| {
            let product = u128::from(one) * u128::from(other);
            product as u64 ^ (product >> 64) as u64
        };
        mix(mix(one ^ self.0[0], other ^ self.0[1]), self.0[2])
    }
}

/// What a slot holds of a value.
pub(super) trait Key: Copy + Default + Eq {
    fn hash(self, secret: &Secret) -> usize;
}

/// From keys to indices.
#[derive(Default)]
pub(super) struct Table<K> {
    slots: Vec<(K, u32)>,
    /// The keys that it can take before it has to grow.
    room: usize,
}

impl<K: Key> Table<K> {
    /// The index under `key` that `is_it`, or else the one that `new` gives.
    #[inline(always)]
    pub(super) fn index<T>(
        &mut self,
        (key, secret): (K, &Secret),
        values: &mut T,
        is_it: impl Fn(&T, u32) -> bool,
        new: impl FnOnce(&mut T) -> u32,
    ) -> u32 {
        let mut at = key.hash(secret);
        while let Some(&(held, index)) = self.slots.get(at & self.slots.len().wrapping_sub(1)) {
            if index == EMPTY {
                break;
            }
            if held == key && is_it(values, index) {
                return index;
            }
            at = at.wrapping_add(1);
        }
        let index = new(values);
        self.insert(key, index, secret);
        index
    }

    pub(super) fn memory_size(&self) -> usize {
        size_of_val(&self.slots[..])
    }

    fn insert(&mut self, key: K, index: u32, secret: &Secret) {
        if self.room == 0 {
            self.grow(secret);
        }
        let mask = self.slots.len() - 1;
        let mut at = key.hash(secret) & mask;
        while self.slots[at].1 != EMPTY {
            at = (at + 1) & mask;
        }
        (self.slots[at], self.room) = ((key, index), self.room - 1);
    }

    #[cold]
    fn grow(&mut self, secret: &Secret) {
        let size = match self.slots.len() {
            0 => 128,
            few @ ..FEW_SLOTS => 4 * few,
            many => 2 * many,
        };
        self.room = if size < FEW_SLOTS { size / 8 } else { size / 2 };
        let old = mem::replace(&mut self.slots, vec![(K::default(), EMPTY); size]);
        old.iter().filter(|it| it.1 != EMPTY).for_each(|it| self.insert(it.0, it.1, secret));
    }
}

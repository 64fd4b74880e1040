//! Decoded, a record takes room in every column, even in those that it lacks. So tiny records with
//! many different keys take far more memory than their text, and must come in smaller blocks.

use std::collections::HashSet;

use ahash::RandomState;
use memchr::memchr_iter;

use crate::text::Cursor;

/// About the most objects in a block.
const MAX_OBJECTS: usize = 6000;

/// About the most values in a decoded block, nulls included.
const MAX_CELLS: usize = 1 << 19;

/// The usual bytes of a decoded null.
const CELL_SIZE: usize = 8;

/// So few objects cannot take many times the room of their text.
const FEW_OBJECTS: usize = 24;

/// Sampling a block stops after this many bytes without a new key.
const STRIPE: usize = 4096;

/// Keys past this many no longer make blocks smaller.
const MAX_KEYS: usize = 1 << 14;

/// The top-level keys that samples of one object's records have had.
#[derive(Default)]
pub(super) struct Width {
    keys: HashSet<u64, RandomState>,
}

impl Width {
    /// Samples the records that `bytes` start with. Says whether there were enough to matter.
    pub fn sample(&mut self, bytes: &[u8]) -> bool {
        if memchr_iter(b'{', bytes).nth(FEW_OBJECTS).is_none() {
            return false;
        }
        let mut start = 0;
        while let Some(stripe) = bytes.get(start..start + STRIPE) {
            let (known, text) =
                (self.keys.len(), stripe.utf8_chunks().next().map_or("", |it| it.valid()));
            let mut cursor = Cursor::new(text, usize::MAX);
            let mut length = 0;
            while self.add_record(&mut cursor).is_some() {
                length = cursor.at;
            }
            if length == 0 || self.keys.len() == known || self.keys.len() > MAX_KEYS {
                return true;
            }
            start += length;
        }
        false
    }

    fn add_record(&mut self, cursor: &mut Cursor) -> Option<()> {
        while cursor.eat(b',') || cursor.eat(b'[') {}
        let mut more = (cursor.peek() == b'{').then(|| cursor.enter(b'}', 0))?.ok()?;
        while more {
            self.keys.insert(self.keys.hasher().hash_one(cursor.key().ok()?));
            cursor.skip(1).ok()?;
            more = cursor.more(b'}').ok()?;
        }
        Some(())
    }

    fn max_objects(&self) -> usize {
        MAX_OBJECTS.min(MAX_CELLS / self.keys.len().max(1))
    }

    /// Where the text from `from` on has opened a block's worth of objects, or else its end.
    pub fn reach(&self, bytes: &[u8], from: usize) -> usize {
        let (mut end, mut left) = (from.min(bytes.len()), self.max_objects());
        for stripe in bytes[end..].chunks(8192) {
            let count = memchr_iter(b'{', stripe).count();
            if count > left {
                return end + memchr_iter(b'{', stripe).nth(left).map_or(0, |at| at + 1);
            }
            (end, left) = (end + stripe.len(), left - count);
        }
        end
    }

    /// A guess at the decoded size of the records in `bytes`, if they are wide.
    pub fn decoded_size(&self, bytes: &[u8]) -> usize {
        if self.max_objects() == MAX_OBJECTS {
            return 0;
        }
        memchr_iter(b'{', bytes).count() * self.keys.len() * CELL_SIZE
    }
}

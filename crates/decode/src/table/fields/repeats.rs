//! Records that repeat a key. The last value keeps the name, as in every JSON reader, and earlier
//! ones get numbered names. That takes a look ahead, so only blocks that need one pay for it.

use std::collections::HashMap;

use super::{Fields, half_a_pair};
use crate::{
    table::{Column, Step, Stop, names::numbered},
    text::Cursor,
};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Repeats {
    #[default]
    Unknown,
    /// Reading stopped at a record that has some.
    Found,
    Expected,
}

/// Each key of an object and where its value starts, and the last such place for each key.
type Members = (Vec<(String, usize)>, HashMap<String, usize>);

/// Each member needs a column, so more than `most` are a misfit.
fn members(cursor: &mut Cursor, most: usize) -> Step<Members> {
    let (mut members, mut more) = (Vec::new(), cursor.enter(b'}', 0)?);
    while more {
        if members.len() == most {
            return Err(Stop::Misfit);
        }
        let name = cursor.key()?.ok_or_else(half_a_pair)?.to_owned();
        members.push((name, cursor.at));
        cursor.skip(1)?;
        more = cursor.more(b'}')?;
    }
    let last = members.iter().cloned().collect();
    Ok((members, last))
}

impl<C: Column> Fields<C> {
    /// Whether the block must be read again, into columns that are [`Self::expecting_repeats`].
    pub fn must_start_over(&self) -> bool {
        self.repeats == Repeats::Found
    }

    pub fn expecting_repeats(self) -> Self {
        Self { repeats: Repeats::Expected, ..self }
    }

    fn most(&self) -> usize {
        self.limit.max(self.slots.len())
    }

    /// Notes whether a repeated key may be why the record at `start` could not be read.
    #[cold]
    pub(super) fn look_for_repeats(&mut self, cursor: &mut Cursor, start: usize) {
        let stopped = std::mem::replace(&mut cursor.at, start);
        let may_repeat = match members(cursor, self.most()) {
            Ok((all, last)) => last.len() < all.len(),
            Err(stop) => matches!(stop, Stop::Misfit),
        };
        if may_repeat {
            self.repeats = Repeats::Found;
        }
        cursor.at = stopped;
    }

    #[inline(never)]
    pub(super) fn record_with_repeats(&mut self, cursor: &mut Cursor) -> Step {
        let (members, last) = members(cursor, self.most())?;
        let (end, mut numbers) = (cursor.at, HashMap::new());
        for (name, start) in &members {
            let mut index = self.index(name)?;
            if last[name] != *start {
                let number = numbers.entry(name).or_insert(1);
                let mut names = std::iter::repeat_with(|| {
                    *number += 1;
                    numbered(name, *number)
                });
                index = self.index(&names.find(|it| !last.contains_key(it)).unwrap_or_default())?;
            }
            cursor.at = *start;
            self.json(index, cursor, 1)?;
        }
        cursor.at = end;
        Ok(())
    }
}

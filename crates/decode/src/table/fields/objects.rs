//! JSON objects into named columns.

use super::{Fields, Repeats, half_a_pair};
use crate::{
    table::{Column, Step, Stop},
    text::{Cursor, KeyGuesses},
};

impl<C: Column> Fields<C> {
    /// Reads the object at `cursor` into the current row. A repeated key gets a column of its own.
    #[inline]
    pub fn record(&mut self, cursor: &mut Cursor) -> Step {
        if self.repeats == Repeats::Expected {
            return self.record_with_repeats(cursor);
        }
        let start = cursor.at;
        let step = self.members::<true>(cursor, 0);
        if step.is_err() {
            self.look_for_repeats(cursor, start);
        }
        step
    }

    /// Reads the object at `cursor` into `row`. A repeated key is a misfit.
    #[inline(always)]
    pub fn nested_object(&mut self, row: usize, cursor: &mut Cursor, depth: usize) -> Step {
        self.rows = row;
        self.members::<false>(cursor, depth)
    }

    /// Keeps its own place, and turns to the cursor only for what is not plain.
    #[inline(always)]
    fn members<const RECORD: bool>(&mut self, cursor: &mut Cursor, depth: usize) -> Step {
        if !cursor.enter(b'}', depth)? {
            return Ok(());
        }
        let (text, row) = (cursor.bytes(), self.rows);
        let (mut at, mut index) = (cursor.at, 0);
        loop {
            let slot = match self.slots.get_mut(index) {
                Some(slot)
                    if slot.filled <= row
                        && let Some(length) = slot.key.starts(&text[at..]) =>
                {
                    at += length;
                    slot
                }
                _ => {
                    cursor.at = at;
                    index = self.look_up(cursor, RECORD)?;
                    at = cursor.at;
                    &mut self.slots[index]
                }
            };
            slot.filled = row + 1;
            if text.get(at) == Some(&b' ') {
                std::hint::cold_path();
                at += 1;
            }
            if let Some(length) = slot.column.plain_json(row, &text[at..]) {
                at += length;
            } else {
                cursor.at = at;
                match slot.column.json(row, cursor, depth + 1) {
                    Err(Stop::Misfit) if RECORD => self.unfit_json(index, cursor, at, depth + 1)?,
                    step => step?,
                }
                at = cursor.at;
            }
            index += 1;
            match text.get(at..at + 2) {
                Some(b",\"") => at += 1,
                Some([b'}', _]) => {
                    cursor.at = at + 1;
                    return Ok(());
                }
                _ => {
                    cursor.at = at;
                    if !cursor.more(b'}')? {
                        return Ok(());
                    }
                    cursor.peek();
                    at = cursor.at;
                }
            }
        }
    }

    /// Reads a key that is not the one expected, and finds its column.
    #[inline(always)]
    fn look_up(&mut self, cursor: &mut Cursor, is_record: bool) -> Step<usize> {
        let place = KeyGuesses::place(cursor.rest());
        if let Some(index) = self.guesses.get(place)
            && let Some(slot) = self.slots.get(index).filter(|slot| slot.filled <= self.rows)
            && let Some(length) = slot.key.starts(cursor.rest())
        {
            cursor.at += length;
            return Ok(index);
        }
        self.parse_key(cursor, place, is_record)
    }

    #[cold]
    #[inline(never)]
    fn parse_key(&mut self, cursor: &mut Cursor, place: usize, is_record: bool) -> Step<usize> {
        let index = match cursor.key()? {
            Some(name) => self.index(name)?,
            None if is_record => return Err(half_a_pair()),
            None => return Err(Stop::Misfit),
        };
        self.guesses.set(place, index);
        if self.is_filled(index) { Err(Stop::Misfit) } else { Ok(index) }
    }
}

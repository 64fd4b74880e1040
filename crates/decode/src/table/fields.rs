use std::collections::HashMap;

use ahash::RandomState;

use super::{Cells, Column, Step, Stop, names::numbered};
use crate::text::{Cursor, Key, quote};

/// Named columns that fill row by row. A column that a row leaves out is padded with nulls later,
/// so a row costs time only for the values that it has.
pub(crate) struct Fields<C> {
    slots: Vec<Slot<C>>,
    by_name: HashMap<String, usize, RandomState>,
    rows: usize,
    /// A new name is a misfit once there are this many.
    limit: usize,
}

struct Slot<C> {
    key: Key<String>,
    /// The rows that the column holds.
    filled: usize,
    column: C,
    name: String,
    /// The last row that repeated this key, and the number that the key then got.
    repeat: (usize, usize),
}

impl<C: Column> Slot<C> {
    /// The column, ready for its value in `row`.
    #[inline(always)]
    fn at(&mut self, row: usize) -> &mut C {
        if self.filled < row {
            self.column.nulls(row - self.filled);
        }
        self.filled = row + 1;
        &mut self.column
    }

    /// Names the column and the value at `start`, if the user's type is why reading stopped.
    #[cold]
    fn explain(&self, stop: Stop, cursor: &mut Cursor, start: usize) -> Stop {
        if !matches!(stop, Stop::Misfit) {
            return stop;
        }
        cursor.at = start;
        let unfit = |value| stop.unfit(&self.name, self.column.asked(), value);
        cursor.skip(0).map_or_else(|invalid| invalid, unfit)
    }
}

impl<C: Column> Fields<C> {
    pub fn new<'a>(columns: impl IntoIterator<Item = (&'a str, C)>, limit: usize) -> Self {
        let mut fields = Self { slots: Vec::new(), by_name: HashMap::default(), rows: 0, limit };
        for (name, column) in columns {
            fields.add(name, column);
        }
        fields
    }

    fn add(&mut self, name: &str, column: C) -> usize {
        let (key, name) = (Key::new(quote(name) + ":"), name.to_owned());
        self.by_name.insert(name.clone(), self.slots.len());
        self.slots.push(Slot { key, filled: 0, column, name, repeat: (0, 1) });
        self.slots.len() - 1
    }

    /// Finds or adds the column `name`.
    pub fn index(&mut self, name: &str) -> Step<usize> {
        if let Some(&index) = self.by_name.get(name) {
            return Ok(index);
        }
        let column = C::create().filter(|_| self.slots.len() < self.limit).ok_or(Stop::Misfit)?;
        Ok(self.add(name, column))
    }

    /// Whether the current row has a value for this column.
    #[inline(always)]
    pub fn is_filled(&self, index: usize) -> bool {
        self.slots[index].filled > self.rows
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    #[inline]
    pub fn end_rows(&mut self, count: usize) {
        self.rows += count;
    }

    /// Gives a column its cells for the current row and those after it. Says which one failed.
    pub fn cells(&mut self, index: usize, cells: impl Cells) -> Result<(), (usize, Stop)> {
        let slot = &mut self.slots[index];
        let taken = slot.at(self.rows).cells(cells);
        slot.filled = self.rows + cells.count();
        taken.map_err(|at| {
            let cell = quote(cells.get(at).unwrap_or_default());
            (at, Stop::Misfit.unfit(&slot.name, slot.column.asked(), &cell))
        })
    }

    /// Gives the JSON value at `cursor` to a top-level column.
    #[inline(always)]
    pub fn json(&mut self, index: usize, cursor: &mut Cursor, depth: usize) -> Step {
        let (slot, start) = (&mut self.slots[index], cursor.at);
        slot.at(self.rows).json(cursor, depth).map_err(|stop| slot.explain(stop, cursor, start))
    }

    /// Reads the object at `cursor` into the current row.
    ///
    /// A repeated key gets a column of its own in a `RECORD`, and is a misfit further down.
    #[inline]
    pub fn object<const RECORD: bool>(&mut self, cursor: &mut Cursor, depth: usize) -> Step {
        let mut more = cursor.enter(b'}', depth)?;
        let mut index = 0;
        while more {
            let expected = self.slots.get(index).filter(|slot| slot.filled <= self.rows);
            if !expected.is_some_and(|slot| slot.key.eat(cursor)) {
                index = self.look_up(cursor, RECORD)?;
            }
            if RECORD {
                self.json(index, cursor, depth + 1)?;
            } else {
                self.slots[index].at(self.rows).json(cursor, depth + 1)?;
            }
            index += 1;
            more = cursor.more(b'}')?;
        }
        Ok(())
    }

    /// Reads a key that is not the one expected, and finds its column.
    #[inline(never)]
    fn look_up(&mut self, cursor: &mut Cursor, is_record: bool) -> Step<usize> {
        let first = match cursor.key()? {
            Some(name) => self.index(name)?,
            None if is_record => return Err(Stop::invalid("a key holds half a surrogate pair")),
            None => return Err(Stop::Misfit),
        };
        let mut index = first;
        while self.is_filled(index) {
            if !is_record {
                return Err(Stop::Misfit);
            }
            let slot = &mut self.slots[first];
            let last = if slot.repeat.0 == self.rows { slot.repeat.1 } else { 1 };
            slot.repeat = (self.rows, last + 1);
            let name = numbered(&slot.name, last + 1);
            index = self.index(&name)?;
        }
        Ok(index)
    }

    /// The names and columns, all of one length.
    pub fn finish(self) -> impl Iterator<Item = (String, C)> {
        self.slots.into_iter().map(move |mut slot| {
            slot.at(self.rows);
            (slot.name, slot.column)
        })
    }
}

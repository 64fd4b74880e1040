mod drift;
mod repeats;

use std::collections::HashMap;

use ahash::RandomState;
use bucketline_schema::{Kind, Overrides};
use repeats::Repeats;

use super::{Cells, Column, Step, Stop, rescue::Rescued};
use crate::text::{Cursor, Key, KeyGuesses, quote};

/// Named columns that fill row by row. A column that a row leaves out is padded with nulls later,
/// so a row costs time only for the values that it has.
pub(crate) struct Fields<C> {
    slots: Vec<Slot<C>>,
    by_name: HashMap<String, usize, RandomState>,
    guesses: KeyGuesses,
    rows: usize,
    /// A new name is a misfit once there are this many.
    limit: usize,
    /// Makes the column for a new name.
    create: Option<fn() -> C>,
    repeats: Repeats,
    /// Whether a value that fits no published type is an error, rather than rescued.
    refuses_drift: bool,
    pub(super) rescued: Rescued,
}

struct Slot<C> {
    key: Key<String>,
    /// The rows that the column holds.
    filled: usize,
    column: C,
    name: String,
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
}

impl<C: Column> Fields<C> {
    /// These columns and no others.
    pub fn new<'a>(columns: impl IntoIterator<Item = (&'a str, C)>) -> Self {
        let (slots, by_name, guesses, repeats, rescued) = Default::default();
        let (rows, limit, create, refuses_drift) = (0, 0, None, false);
        let mut fields =
            Self { slots, by_name, guesses, rows, limit, create, repeats, refuses_drift, rescued };
        for (name, column) in columns {
            fields.add(name, column);
        }
        fields
    }

    /// Lets new names add columns, until there are `limit`.
    pub fn open(self, limit: usize, create: fn() -> C) -> Self {
        Self { limit, create: Some(create), ..self }
    }

    /// Adds a column for each of the `asked` types that has none.
    pub fn asking<'a>(mut self, asked: &'a Overrides, create: impl Fn(&'a Kind) -> C) -> Self {
        for (name, kind) in asked.iter() {
            if !self.by_name.contains_key(name) {
                self.add(name, create(kind));
            }
        }
        self
    }

    fn add(&mut self, name: &str, column: C) -> usize {
        let (key, name) = (Key::new(quote(name) + ":"), name.to_owned());
        self.by_name.insert(name.clone(), self.slots.len());
        self.slots.push(Slot { key, filled: 0, column, name });
        self.slots.len() - 1
    }

    /// Finds or adds the column `name`.
    pub fn index(&mut self, name: &str) -> Step<usize> {
        if let Some(&index) = self.by_name.get(name) {
            return Ok(index);
        }
        let create = self.create.filter(|_| self.slots.len() < self.limit).ok_or(Stop::Misfit)?;
        Ok(self.add(name, create()))
    }

    /// Whether the current row has a value for this column.
    #[inline(always)]
    pub fn is_filled(&self, index: usize) -> bool {
        self.slots[index].filled > self.rows
    }

    pub fn column(&mut self, index: usize) -> &mut C {
        &mut self.slots[index].column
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
        taken.or_else(|at| self.unfit_cells(index, cells, at))
    }

    /// Gives the JSON value at `cursor` to a top-level column.
    #[inline(always)]
    pub fn json(&mut self, index: usize, cursor: &mut Cursor, depth: usize) -> Step {
        let start = cursor.at;
        match self.slots[index].at(self.rows).json(cursor, depth) {
            Err(Stop::Misfit) => self.unfit_json(index, cursor, start, depth),
            step => step,
        }
    }

    /// Reads the object at `cursor` into the current row.
    ///
    /// A repeated key gets a column of its own in a `RECORD`, and is a misfit further down.
    #[inline]
    pub fn object<const RECORD: bool>(&mut self, cursor: &mut Cursor, depth: usize) -> Step {
        if RECORD && self.repeats == Repeats::Expected {
            return self.record_with_repeats(cursor, depth);
        }
        let start = cursor.at;
        let step = self.members::<RECORD>(cursor, depth);
        if RECORD && step.is_err() {
            self.look_for_repeats(cursor, start, depth);
        }
        step
    }

    #[inline(always)]
    fn members<const RECORD: bool>(&mut self, cursor: &mut Cursor, depth: usize) -> Step {
        let mut more = cursor.enter(b'}', depth)?;
        let mut index = 0;
        while more {
            if !self.eat_key(index, cursor) {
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

    /// Moves past the key of a column if it comes next, for the first time in this row.
    #[inline(always)]
    fn eat_key(&self, index: usize, cursor: &mut Cursor) -> bool {
        self.slots.get(index).is_some_and(|slot| slot.filled <= self.rows && slot.key.eat(cursor))
    }

    /// Reads a key that is not the one expected, and finds its column.
    #[inline(never)]
    fn look_up(&mut self, cursor: &mut Cursor, is_record: bool) -> Step<usize> {
        cursor.peek();
        let place = KeyGuesses::place(cursor.rest());
        if let Some(index) = self.guesses.get(place).filter(|&it| self.eat_key(it, cursor)) {
            return Ok(index);
        }
        let index = match cursor.key()? {
            Some(name) => self.index(name)?,
            None if is_record => return Err(half_a_pair()),
            None => return Err(Stop::Misfit),
        };
        self.guesses.set(place, index);
        if self.is_filled(index) { Err(Stop::Misfit) } else { Ok(index) }
    }

    pub fn reserve(&mut self, growth: f32) {
        self.slots.iter_mut().for_each(|slot| slot.column.reserve(growth));
    }

    /// Forgets all but the first `rows` rows.
    pub fn truncate(&mut self, rows: usize) {
        self.rows = rows;
        for slot in self.slots.iter_mut().filter(|slot| slot.filled > rows) {
            slot.filled = rows;
            slot.column.truncate(rows);
        }
    }

    /// The names and columns, all of one length.
    pub fn finish(self) -> impl Iterator<Item = (String, C)> {
        self.slots.into_iter().map(move |mut slot| {
            slot.at(self.rows);
            (slot.name, slot.column)
        })
    }
}

fn half_a_pair() -> Stop {
    Stop::invalid("a key holds half a surrogate pair")
}

mod drift;
mod objects;
mod repeats;

use std::collections::HashMap;

use ahash::RandomState;
use bucketline_schema::{Kind, Overrides};
use repeats::Repeats;

use super::{Cells, Column, Step, Stop, rescue::Rescued};
use crate::text::{Cursor, Key, KeyGuesses, quote};

/// Named columns that fill row by row. A row costs time only for the values that it has.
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
    /// The rows up to the last that was given to the column.
    filled: usize,
    column: C,
    name: String,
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

    /// Gives a column one cell, or null, for `count` rows from the current one on.
    pub fn repeat(&mut self, index: usize, cell: Option<&str>, count: usize) -> Step {
        self.slots[index].filled = self.rows + count;
        let Some(cell) = cell else { return Ok(()) };
        (self.rows..self.rows + count).try_for_each(|row| {
            self.slots[index].column.cell(row, cell).or_else(|_| self.unfit_cell(index, row, cell))
        })
    }

    /// Gives a column its cells for the current row and those after it. Says which one failed.
    pub fn cells(&mut self, index: usize, cells: Cells) -> Result<(), (usize, Stop)> {
        self.slots[index].filled = self.rows + cells.spans.len();
        let mut done = 0;
        loop {
            let rest = Cells { spans: &cells.spans[done..], ..cells };
            let Err(at) = self.slots[index].column.cells(self.rows + done, rest) else {
                return Ok(());
            };
            let (cell, at) = (rest.written(rest.spans[at]), done + at);
            self.unfit_cell(index, self.rows + at, &cell).map_err(|stop| (at, stop))?;
            done = at + 1;
        }
    }

    /// Gives the JSON value at `cursor` to a top-level column.
    #[inline(always)]
    pub fn json(&mut self, index: usize, cursor: &mut Cursor, depth: usize) -> Step {
        let (start, slot) = (cursor.at, &mut self.slots[index]);
        slot.filled = self.rows + 1;
        match slot.column.json(self.rows, cursor, depth) {
            Err(Stop::Misfit) => self.unfit_json(index, cursor, start, depth),
            step => step,
        }
    }

    pub fn reserve(&mut self, rows: usize, growth: f32) {
        self.slots.iter_mut().for_each(|slot| slot.column.reserve(rows, growth));
    }

    /// Makes nulls of `row` and all after it.
    pub fn forget_from(&mut self, row: usize) {
        for slot in self.slots.iter_mut().filter(|slot| slot.filled > row) {
            slot.column.forget(row..slot.filled);
            slot.filled = row;
        }
    }

    /// The names and columns.
    pub fn finish(self) -> impl Iterator<Item = (String, C)> {
        self.slots.into_iter().map(|slot| (slot.name, slot.column))
    }
}

fn half_a_pair() -> Stop {
    Stop::invalid("a key holds half a surrogate pair")
}

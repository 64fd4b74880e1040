mod cells;
mod declared;
mod finish;
mod json;
mod mode;
mod slots;
mod strings;

use std::ops::Range;

use bucketline_schema::{Class, Kind, Moment, Number, Rule};
use mode::{Mode, decimal, micros};
use slots::Slots;

use super::{Cells, Column, Fields, Step, Stop};
use crate::text::{Cursor, Tape};

/// Writes values straight into the buffers of an Arrow array.
///
/// An inferred type takes exactly the values that would not have changed it. A type that the user
/// asked for also takes any other spelling of a value that it holds exactly. A published type
/// takes the values of its own sort that it holds exactly.
///
/// Each `put` says whether the column took the value.
pub(crate) struct Builder<'a> {
    mode: Mode,
    slots: Slots,
    /// The bytes of its strings.
    text: Tape,
    /// How many items its lists have.
    items: usize,
    parts: Parts<'a>,
    kind: &'a Kind,
    rule: Rule,
}

enum Parts<'a> {
    None,
    Item(Box<Builder<'a>>),
    Fields(Box<Fields<Builder<'a>>>),
}

impl<'a> Builder<'a> {
    pub fn new(kind: &'a Kind, rule: Rule) -> Self {
        let mode = Mode::of(kind);
        let (parts, width) = match kind {
            Kind::List(item) => (Parts::Item(Self::new(item, rule).into()), size_of::<i32>()),
            Kind::Struct(fields) => {
                let fields = fields.iter().map(|(name, kind)| (&**name, Self::new(kind, rule)));
                (Parts::Fields(Fields::new(fields).into()), 0)
            }
            Kind::Plain(it) if !mode.is_string() => {
                (Parts::None, it.primitive_width().unwrap_or(1))
            }
            _ => (Parts::None, size_of::<i32>()),
        };
        Self { mode, slots: Slots::new(width), text: Tape::default(), items: 0, parts, kind, rule }
    }

    /// Stands in for a column that the batch lacks. `rule` says what becomes of its values.
    pub fn absent(rule: Rule) -> Self {
        Self { mode: Mode::Absent, ..Self::new(&Kind::Json, rule) }
    }

    /// Checks values and drops them.
    pub fn ignoring() -> Self {
        Self { mode: Mode::Ignored, ..Self::absent(Rule::Inferred) }
    }

    #[inline(always)]
    fn put<const WIDTH: usize>(&mut self, row: usize, value: Option<[u8; WIDTH]>) -> bool {
        let Some(value) = value else { return false };
        self.slots.put(row, value);
        true
    }

    /// Takes what was added to the text as the string of `row`.
    #[inline(always)]
    fn end_text(&mut self, row: usize) -> bool {
        self.slots.put_end(row, self.text.len());
        true
    }

    fn put_text(&mut self, row: usize, text: &str) -> bool {
        self.text.append(text.as_bytes());
        self.end_text(row)
    }

    /// Plain text in a column of nulls keeps it a string column, which then takes any string.
    fn put_first_text(&mut self, row: usize, text: &str) -> bool {
        self.mode = Mode::Text;
        self.put_text(row, text)
    }

    #[inline(always)]
    fn put_number(&mut self, row: usize, number: Number) -> bool {
        match self.mode {
            Mode::Int => self.put(row, number.to_i64().map(i64::to_ne_bytes)),
            Mode::Float => self.put(row, number.to_f64().map(f64::to_ne_bytes)),
            Mode::Decimal(scale) => self.put(row, decimal(number, scale).map(i128::to_ne_bytes)),
            _ => false,
        }
    }

    #[inline(always)]
    fn put_moment(&mut self, row: usize, moment: Moment) -> bool {
        match self.mode {
            Mode::Date => self.put(row, moment.to_days().map(i32::to_ne_bytes)),
            Mode::Time(class) => self.put(row, micros(moment, class).map(i64::to_ne_bytes)),
            _ => false,
        }
    }

    fn put_declared(&mut self, row: usize, text: &str) -> bool {
        let Kind::Plain(data_type) = self.kind else { return false };
        declared::write(data_type, text, self.slots.take(row)).is_some()
    }

    fn put_alike(&mut self, row: usize, class: Class, text: &str) -> bool {
        matches!(self.kind, Kind::Plain(it) if declared::is_alike(it, class, text))
            && self.put_declared(row, text)
    }
}

fn fitting(fits: bool) -> Step {
    if fits { Ok(()) } else { Err(Stop::Misfit) }
}

impl Column for Builder<'_> {
    #[inline(always)]
    fn plain_json(&mut self, row: usize, rest: &[u8]) -> Option<usize> {
        self.put_plain_json(row, rest.first_chunk()?)
    }

    #[inline(always)]
    fn json(&mut self, row: usize, cursor: &mut Cursor, depth: usize) -> Step {
        match (self.mode, cursor.rest().first()) {
            (Mode::Struct, Some(b'{')) => self.put_object(row, cursor, depth),
            (Mode::List, Some(b'[')) => self.put_list(row, cursor, depth),
            _ => self.put_json(row, cursor, depth),
        }
    }

    fn cell(&mut self, row: usize, cell: &str) -> Step {
        fitting(self.put_cell(row, cell, cell))
    }

    fn cells(&mut self, row: usize, cells: Cells) -> Result<(), usize> {
        self.put_cells(row, cells)
    }

    fn reserve(&mut self, rows: usize, growth: f32) {
        let more = |held: usize| (held as f32 * growth) as usize;
        self.slots.reserve(rows + more(rows));
        self.text.reserve(more(self.text.len()));
        match &mut self.parts {
            Parts::Fields(fields) => fields.reserve(rows, growth),
            Parts::Item(item) => item.reserve(self.items, growth),
            Parts::None => {}
        }
    }

    fn forget(&mut self, rows: Range<usize>) {
        self.slots.forget(rows.clone());
        match &mut self.parts {
            Parts::Fields(fields) => fields.forget_from(rows.start),
            Parts::Item(item) => {
                let kept = self.slots.settle(rows.start);
                item.forget(kept..self.items + 1);
                self.items = kept;
            }
            Parts::None if self.mode.is_string() => {
                self.text.set_len(self.slots.settle(rows.start))
            }
            Parts::None => {}
        }
    }

    fn rule(&self) -> (Rule, Option<&Kind>) {
        (self.rule, (self.mode != Mode::Absent).then_some(self.kind))
    }
}

//! Text that has no type of its own into a column.

use bucketline_schema::{Class, Moment, Number, Rule, parse_bool};

use super::{Builder, Mode, micros, strings};
use crate::{
    table::{Cells, Column, Span, cell_to_json, short},
    text::{
        Cursor, Tape,
        lanes::{low_bits, places},
    },
};

impl Builder<'_> {
    /// Takes cells for `row` and those after it, up to the first misfit, whose place it gives.
    pub(super) fn put_cells(&mut self, row: usize, cells: Cells) -> Result<(), usize> {
        match self.mode {
            Mode::Ignored => {}
            Mode::Text => self.put_strings(row, cells),
            _ => {
                let mut room = String::new();
                for (first, spans) in (0..).step_by(short::RUN).zip(cells.spans.chunks(short::RUN))
                {
                    let left = self.put_run(row + first, Cells { spans, ..cells });
                    for at in places(left) {
                        if !self.put_span(row + first + at, &cells, spans[at], &mut room) {
                            return Err(first + at);
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Takes those of a run of cells that it can take together. Gives a bit for each of the others.
    #[inline(always)]
    fn put_run(&mut self, row: usize, cells: Cells) -> u64 {
        let (text, rows) = (cells.text.as_bytes(), row..row + cells.spans.len());
        let taken = match (self.mode, cells.point()) {
            (Mode::Int, Some(_)) => {
                short::read(text, cells.spans, None, self.slots.run(rows.clone()).1)
            }
            (Mode::Float, point @ Some(_)) => {
                short::read(text, cells.spans, point, self.slots.run(rows.clone()).1)
            }
            (Mode::Time(class), _) => read_times(cells, class, self.slots.run(rows.clone()).1),
            _ => return low_bits(rows.len()),
        };
        let (left, (present, _)) = (low_bits(rows.len()) & !taken, self.slots.run::<8>(rows));
        present.fill(1);
        places(left).for_each(|at| present[at] = 0);
        left
    }

    #[inline(always)]
    fn put_span(&mut self, row: usize, cells: &Cells, span: Span, room: &mut String) -> bool {
        if cells.is_null(span) {
            return true;
        } else if let Some(source) = cells.source(span)
            && self.put_own(row, source, span.len())
        {
            return true;
        }
        let written = cells.written(span);
        self.put_cell(row, cells.standard(&written, room), &written)
    }

    fn put_strings(&mut self, row: usize, cells: Cells) {
        let (present, ends) = self.slots.run(row..row + cells.spans.len());
        let most: usize = cells.spans.iter().map(|it| it.len()).sum();
        let before = self.text.len();
        let out = self.text.room(most + Tape::MOVE);
        let length = strings::copy(cells, before, out, present, &mut ends[1..]);
        self.text.set_len(before + length);
    }

    /// Takes the first `length` bytes of `source`, if they are a scalar of the column's own type.
    #[inline(always)]
    fn put_own(&mut self, row: usize, source: &[u8], length: usize) -> bool {
        match self.mode {
            Mode::Int | Mode::Float | Mode::Decimal(_) => {
                let Some(number) = Number::from_cell_in(source, length) else { return false };
                self.put_number(row, number)
            }
            Mode::Date | Mode::Time(_) => match Moment::scan(source) {
                Some((moment, read)) if read == length => self.put_moment(row, moment),
                _ => false,
            },
            Mode::Bool => self.put(row, parse_bool(&source[..length]).map(|it| [it.into()])),
            _ => false,
        }
    }

    /// Takes a `cell` in its standard spelling, or as it was `written` if the column holds text.
    #[inline(never)]
    pub(super) fn put_cell(&mut self, row: usize, cell: &str, written: &str) -> bool {
        match (self.mode, self.rule) {
            (Mode::Text, _) => self.put_text(row, written),
            _ if self.put_own(row, cell.as_bytes(), cell.len()) => true,
            // A cell that is null never comes here, so this is JSON's own.
            (Mode::Json, Rule::Asked) if written.trim_ascii() == "null" => {
                self.put_text(row, "null")
            }
            (Mode::Json | Mode::List | Mode::Struct, Rule::Asked) => {
                // The column's type bounds the recursion, so the text may nest to any depth.
                let mut cursor = Cursor::new(written, usize::MAX);
                self.json(row, &mut cursor, 0).is_ok() && cursor.is_at_end()
            }
            (Mode::Json, _) => self.put_text(row, &cell_to_json(written)),
            (Mode::Unseen, _) => {
                Class::of_cell(cell) == Class::Text && self.put_first_text(row, written)
            }
            (Mode::Ignored, _) => true,
            (_, Rule::Inferred) => false,
            (_, Rule::Asked) => self.put_declared(row, cell),
            (_, Rule::Published) => self.put_alike(row, Class::of_cell(cell), cell),
        }
    }
}

/// Reads those of a run of cells that are times of this `class`, and gives a bit for each.
#[inline(never)]
fn read_times(cells: Cells, class: Class, out: &mut [[u8; 8]]) -> u64 {
    let mut read = 0;
    for (at, (&span, out)) in cells.spans.iter().zip(out).enumerate() {
        if !cells.is_null(span)
            && let Some(source) = cells.source(span)
            && let Some((moment, length)) = Moment::scan(source)
            && let Some(micros) = micros(moment, class)
            && length == span.len()
        {
            (*out, read) = (micros.to_ne_bytes(), read | 1 << at);
        }
    }
    read
}

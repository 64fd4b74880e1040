//! Text that has no type of its own into a column.

use bucketline_schema::{Class, Moment, Number, Rule, parse_bool};
use fearless_simd::{Level, Simd, dispatch, prelude::*};

use super::{Builder, Mode, short};
use crate::{
    table::{Cells, Column, Span, cell_to_json},
    text::{
        Cursor, Tape,
        lanes::{firsts_of_pairs, keep, load, low_bits, places},
    },
};

impl Builder<'_> {
    /// Takes cells for `row` and those after it, up to the first misfit, whose place it gives.
    pub(super) fn put_cells(&mut self, row: usize, cells: Cells) -> Result<(), usize> {
        match self.mode {
            Mode::Ignored => {}
            Mode::Text => self.put_strings(row, cells),
            _ => {
                let (point, mut room) = (cells.point(), String::new());
                for (first, spans) in (0..).step_by(64).zip(cells.spans.chunks(64)) {
                    let left = self.put_short_numbers(row + first, cells.text, spans, point);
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

    /// Takes those of up to 64 cells that it can take together. Gives a bit for each of the others.
    #[inline(always)]
    fn put_short_numbers(
        &mut self,
        row: usize,
        text: &str,
        spans: &[Span],
        point: Option<u8>,
    ) -> u64 {
        let mut left = low_bits(spans.len());
        if let (Mode::Int | Mode::Float, Some(point)) = (self.mode, point) {
            let (present, values) = self.slots.run(row..row + spans.len());
            let point = (self.mode == Mode::Float).then_some(point);
            left &= !short::read(text.as_bytes(), spans, point, values);
            present.fill(1);
            places(left).for_each(|at| present[at] = 0);
        }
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

    #[inline(never)]
    fn put_strings(&mut self, row: usize, cells: Cells) {
        let (present, ends) = self.slots.run(row..row + cells.spans.len());
        let rows = cells.spans.iter().zip(present).zip(&mut ends[1..]);
        let (source, before) = (cells.text.as_bytes(), self.text.len());
        let most: usize = cells.spans.iter().map(|it| it.len()).sum();
        let (out, mut length) = (self.text.room(most + Tape::MOVE), 0);
        for ((&span, present), end) in rows {
            if cells.is_null(span) {
                continue;
            }
            let (start, out) = (span.start(), &mut out[length..]);
            length += match (cells.doubled, source.get(start..start + Tape::MOVE)) {
                (Some(quote), _) if span.is_quoted() => undouble(source, span, quote, out),
                (_, Some(padded)) if span.len() <= Tape::MOVE => {
                    out[..Tape::MOVE].copy_from_slice(padded);
                    span.len()
                }
                _ => {
                    out[..span.len()].copy_from_slice(&source[span.range()]);
                    span.len()
                }
            };
            (*present, *end) = (1, ((before + length) as i32).to_ne_bytes());
        }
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

/// Writes a cell with one of each doubled `quote`, and gives its length. `out` needs a move to spare.
#[inline(never)]
fn undouble(text: &[u8], span: Span, quote: u8, out: &mut [u8]) -> usize {
    dispatch!(Level::new(), simd => undouble_with(simd, text, span, quote, out))
}

#[inline(always)]
fn undouble_with<S: Simd>(simd: S, text: &[u8], span: Span, quote: u8, out: &mut [u8]) -> usize {
    let (mut at, end, mut length, mut is_second) = (span.start(), span.range().end, 0, 0);
    while at < end {
        let bytes = load(simd, text, at);
        let dropped = firsts_of_pairs(bytes.simd_eq(quote).to_bitmask() as u32 & !is_second);
        let kept = !dropped & low_bits((end - at).min(32)) as u32;
        length += keep(simd, bytes, kept, &mut out[length..]);
        (at, is_second) = (at + 32, dropped >> 31);
    }
    length
}

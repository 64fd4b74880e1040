//! Splits text into rows and fields.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch, prelude::*, u32x8};

use super::{
    Dialect,
    scanner::{STEP, Scanner, Step, Trailing},
};
use crate::{
    table::Span,
    text::lanes::{PLACES, low_bits},
};

pub(super) const UNCLOSED: &str = "a quote opens a field and never closes";
const TRAILING: &str =
    "text follows a closing quote: a quote inside quotes must be doubled (see --quote)";
const TOO_LONG: &str = "a row of delimited text cannot be longer than 2 GB";

/// Where the fields of some rows are. Comments count as rows here.
#[derive(Default)]
pub(super) struct Split {
    /// Where each field starts, which is one past the end of the field before it.
    pub bounds: Vec<u32>,
    /// The index among those of each row's first field.
    firsts: Vec<u32>,
    rows: usize,
    /// The fields of the first row that were counted but not kept.
    dropped: usize,
    /// Whether the last fields were so long that few steps will have more than four.
    is_sparse: bool,
    pub has_quotes: bool,
    pub has_doubles: bool,
}

/// One row of a [`Split`].
pub(super) struct Row {
    /// The index of its first bound.
    pub first: usize,
    pub count: usize,
    /// Its text, up to the byte that ends it.
    pub range: Range<usize>,
}

impl Split {
    /// Splits up to `wanted` rows from `start` on, and keeps at least `width` fields of each. After
    /// a fault it holds the rows before it.
    #[inline(never)]
    pub fn read(
        &mut self,
        text: &[u8],
        start: usize,
        dialect: Dialect,
        (wanted, width): (usize, usize),
    ) -> Result<(), &'static str> {
        let room = wanted.saturating_mul(width).min(text.len() - start) + 1;
        self.bounds.resize(room + STEP + 9, 0);
        self.firsts.resize(wanted + STEP + 1, 0);
        (self.bounds[0], self.rows, self.dropped) = (start as u32, 0, 0);
        if text.len() > Span::MAX_TEXT {
            return Err(TOO_LONG);
        }
        let read = dispatch!(Level::new(), simd => match dialect.as_usual() {
            Some(usual) => self.scan(simd, text, usual, wanted, room),
            None => self.scan(simd, text, dialect, wanted, room),
        });
        let wanted = if self.dropped > 0 { 1 } else { wanted };
        let is_enough = self.rows >= wanted;
        self.rows = self.rows.min(wanted);
        if is_enough { Ok(()) } else { read }
    }

    #[inline(always)]
    fn scan<S: Simd>(
        &mut self,
        simd: S,
        text: &[u8],
        dialect: Dialect,
        wanted: usize,
        room: usize,
    ) -> Result<(), &'static str> {
        let (mut scanner, mut trailing) = (Scanner::new(), Trailing::default());
        let (bounds, firsts) = (&mut self.bounds[..], &mut self.firsts[..]);
        let (mut at, mut fields, mut rows) = (bounds[0] as usize, 0, 0);
        let (mut quotes, mut doubles, is_sparse) = (0, 0, self.is_sparse);
        let ending = loop {
            if rows >= wanted || (fields > room && rows > 0) {
                break Ok(());
            } else if fields > room {
                self.dropped += fields - room;
                fields = room;
            }
            if at >= text.len() {
                if scanner.is_in_quotes() {
                    break Err(UNCLOSED);
                } else if (bounds[firsts[rows] as usize] as usize) < text.len() {
                    bounds[fields + 1] = text.len() as u32 + 1;
                    (firsts[rows + 1], rows) = (fields as u32 + 1, rows + 1);
                }
                break Ok(());
            }
            let step = Step::new(simd, &text[at..]);
            let found = scanner.scan(step, dialect);
            let mut faults = trailing.find(step, &found, dialect);
            let mut row_ends = found.row_ends;
            if faults != 0 {
                std::hint::cold_path();
                faults &= low_bits(STEP.min(text.len() - at));
                row_ends &= !faults & faults.wrapping_sub(1);
            }
            (quotes, doubles) = (quotes | found.quotes, doubles | found.doubles);
            rows += list_rows(row_ends, found.field_ends, fields, &mut firsts[rows + 1..]);
            let (base, out) = (at as u32 + 1, &mut bounds[fields + 1..]);
            fields += match found.field_ends.count_ones() {
                count @ ..=4 if is_sparse => {
                    list_four(found.field_ends, base, out);
                    count as usize
                }
                _ => list_fields(simd, found.field_ends, base, out),
            };
            if faults != 0 {
                break Err(TRAILING);
            }
            at += STEP;
        };
        (self.rows, self.has_quotes, self.has_doubles) = (rows, quotes != 0, doubles != 0);
        self.is_sparse = 20 * fields < at - bounds[0] as usize;
        ending
    }

    /// Where the row after these starts. It is one past the end if the last has no line end.
    pub fn end(&self) -> usize {
        self.bounds[self.firsts[self.rows] as usize] as usize
    }

    pub fn len(&self) -> usize {
        self.rows
    }

    /// The row at `index`, unless it is a comment.
    #[inline(always)]
    pub fn row(&self, index: usize, text: &[u8], dialect: Dialect) -> Option<Row> {
        let (first, next) = (self.firsts[index] as usize, self.firsts[index + 1] as usize);
        let range = self.bounds[first] as usize..self.bounds[next] as usize - 1;
        let is_comment = dialect.comment.is_some_and(|mark| text[range.start] == mark);
        (!is_comment).then_some(Row { first, count: next - first + self.dropped, range })
    }

    /// The field that starts at a bound, with any quotes, spaces and carriage return.
    #[inline(always)]
    pub fn field(&self, bound: usize) -> Span {
        Span::between([self.bounds[bound], self.bounds[bound + 1]])
    }
}

/// Writes for each row end how many fields have ended with it, and counts them.
#[inline(always)]
fn list_rows(row_ends: u64, field_ends: u64, before: usize, out: &mut [u32]) -> usize {
    let up_to_first =
        |ends: u64| before as u32 + (field_ends & (ends ^ ends.wrapping_sub(1))).count_ones();
    // Whether there is one is hard to predict, so the first is written in any case.
    out[0] = up_to_first(row_ends);
    let (mut rest, mut at) = (row_ends & row_ends.wrapping_sub(1), 1);
    while rest != 0 {
        out[at] = up_to_first(rest);
        (rest, at) = (rest & (rest - 1), at + 1);
    }
    row_ends.count_ones() as usize
}

#[inline(always)]
fn list_four(mut ends: u64, base: u32, out: &mut [u32]) {
    for place in &mut out[..4] {
        *place = base + ends.trailing_zeros();
        ends &= ends.wrapping_sub(1);
    }
}

/// Writes the place of each bit plus `base`, and counts them. May write more that mean nothing.
#[inline(always)]
fn list_fields<S: Simd>(simd: S, ends: u64, base: u32, out: &mut [u32]) -> usize {
    let (out, mut base, mut count) = (&mut out[..STEP], u32x8::splat(simd, base), 0);
    for at in 0..8 {
        let byte = (ends >> (8 * at)) as u8;
        let places = u32x8::from_fn(simd, |at| PLACES[usize::from(byte)][at].into()) + base;
        places.store_slice(&mut out[count..count + 8]);
        (base, count) = (base + 8, count + byte.count_ones() as usize);
    }
    count
}

/// A row with its first fields, as [`Split::field`] gives them, or where a broken one starts.
pub(super) type Read = Result<(Row, Vec<Span>), (usize, &'static str)>;

/// The rows of `text` one by one, each with up to `width` fields. It ends after a fault.
pub(super) fn rows(text: &[u8], dialect: Dialect, width: usize) -> impl Iterator<Item = Read> {
    let (mut split, mut at) = (Split::default(), 0);
    std::iter::from_fn(move || {
        while at < text.len() {
            if let Err(cause) = split.read(text, at, dialect, (1, width)) {
                return Some(Err((std::mem::replace(&mut at, text.len()), cause)));
            }
            at = split.end();
            if let Some(row) = split.row(0, text, dialect) {
                let fields = (0..row.count.min(width)).map(|at| split.field(at)).collect();
                return Some(Ok((row, fields)));
            }
        }
        None
    })
}

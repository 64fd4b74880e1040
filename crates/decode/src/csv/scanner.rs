//! Finds the bytes that end fields and rows, 64 at a time, as a bit for each.
//!
//! A quote is special only in a field that starts with one.

use fearless_simd::{Simd, prelude::*, u8x64};

use super::Dialect;
use crate::text::lanes::padded;

/// The bytes of one step.
pub(super) const STEP: usize = 64;

/// What it remembers of the byte before a step is in the lowest bit of a field.
#[derive(Clone, Copy, Default)]
pub(super) struct Scanner {
    /// All bits, if a quote is open.
    inside: u64,
    starts_row: u64,
    starts_field: u64,
    after_quote: u64,
    in_comment: u64,
}

/// What one step found, outside quotes and comments.
pub(super) struct Found {
    pub row_ends: u64,
    /// Delimiters, and the ends of rows.
    pub field_ends: u64,
    /// The quotes that open or close, and of them those that close or are the first of a double.
    pub quotes: u64,
    closing: u64,
    /// The second quote of each double.
    pub doubles: u64,
}

/// The bytes of one step. Past the end of the text they are letters, which mark nothing.
#[derive(Clone, Copy)]
pub(super) struct Step<S: Simd>(u8x64<S>);

impl<S: Simd> Step<S> {
    #[inline(always)]
    pub fn new(simd: S, text: &[u8]) -> Self {
        Self(match text.first_chunk() {
            Some(all) => u8x64::load_array_ref(simd, all),
            None => u8x64::load_array(simd, padded(text, b'a')),
        })
    }

    #[inline(always)]
    fn find(self, byte: u8) -> u64 {
        self.0.simd_eq(byte).to_bitmask()
    }

    /// The first bytes after those of `bits` that are not spaces, in a dialect that allows some.
    #[inline(always)]
    fn after_spaces(self, bits: u64, carry: &mut u64, dialect: Dialect) -> u64 {
        let next = after(bits, carry);
        if !dialect.is_spaced || dialect.delimiter == b' ' || dialect.quote == Some(b' ') {
            return next;
        }
        // A bit that is added to the start of a run comes out past its end.
        let spaces = self.find(b' ');
        let sum = spaces.wrapping_add(next & spaces);
        *carry |= (spaces & !sum) >> 63;
        (sum | next) & !spaces
    }
}

impl Scanner {
    /// For text that starts with a row.
    pub fn new() -> Self {
        Self { starts_row: 1, starts_field: 1, ..Self::default() }
    }

    pub fn is_in_quotes(&self) -> bool {
        self.inside != 0
    }

    #[inline(always)]
    pub fn scan<S: Simd>(&mut self, step: Step<S>, dialect: Dialect) -> Found {
        let (newlines, mut delimiters) = (step.find(dialect.newline), step.find(dialect.delimiter));
        let starts = step.after_spaces(newlines | delimiters, &mut self.starts_field, dialect);
        let (mut quotes, mut comments, mut inside) = (0, 0, self.inside);
        if let Some(quote) = dialect.quote {
            quotes = step.find(quote);
        }
        if let Some(comment) = dialect.comment {
            let firsts = step.find(comment) & after(newlines, &mut self.starts_row);
            comments = firsts | std::mem::take(&mut self.in_comment);
        }
        // Takes all quotes for special, and strikes out from the left those that are not.
        while quotes | comments != 0 {
            inside = self.inside ^ running_parity(quotes);
            let strays = quotes & inside & !(starts | quotes << 1 | self.after_quote);
            let wrong = strays | (comments & !(inside ^ quotes));
            if wrong == 0 {
                break;
            }
            std::hint::cold_path();
            let first = lowest(wrong);
            if first & comments != 0 {
                let end = lowest(newlines & first.wrapping_neg());
                let kept = !end.wrapping_sub(first);
                (quotes, delimiters, comments) =
                    (quotes & kept, delimiters & kept, comments ^ first);
                self.in_comment = (end == 0).into();
            }
            (quotes, inside) = (quotes & !first, self.inside);
        }
        self.inside = (inside as i64 >> 63) as u64;
        let doubles = quotes & inside & after(quotes, &mut self.after_quote);
        let (row_ends, field_ends) = (newlines & !inside, (newlines | delimiters) & !inside);
        Found { row_ends, field_ends, quotes, closing: quotes & !inside, doubles }
    }
}

/// Finds text between a closing quote and the end of its field.
#[derive(Default)]
pub(super) struct Trailing {
    after_closing: u64,
    after_return: u64,
}

impl Trailing {
    #[inline(always)]
    pub fn find<S: Simd>(&mut self, step: Step<S>, found: &Found, dialect: Dialect) -> u64 {
        if found.closing | self.after_closing | self.after_return == 0 {
            return 0;
        }
        let next = step.after_spaces(found.closing, &mut self.after_closing, dialect);
        let others = next & !(found.field_ends | found.quotes);
        let returns = others & step.find(b'\r');
        let after_returns = after(returns, &mut self.after_return);
        (others & !returns) | (after_returns & !found.row_ends)
    }
}

/// The bytes that follow those of `bits`. `carry` takes the bit from one step to the next.
#[inline(always)]
fn after(bits: u64, carry: &mut u64) -> u64 {
    bits << 1 | std::mem::replace(carry, bits >> 63)
}

/// A bit wherever an odd number of `bits` are at or below it.
#[inline(always)]
fn running_parity(mut bits: u64) -> u64 {
    bits ^= bits << 1;
    bits ^= bits << 2;
    bits ^= bits << 4;
    bits ^= bits << 8;
    bits ^= bits << 16;
    bits ^ bits << 32
}

#[inline(always)]
fn lowest(bits: u64) -> u64 {
    bits & bits.wrapping_neg()
}

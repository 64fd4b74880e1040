//! Cells as strings, one after another.

use fearless_simd::{Level, Simd, dispatch, prelude::*};

use crate::{
    table::{Cells, Span},
    text::{
        Tape,
        lanes::{firsts_of_pairs, keep, load, low_bits},
    },
};

/// Writes the cells to `out`, which needs a move to spare, and gives their length. Marks those that
/// are `present`, and notes their `ends` in text that has so many bytes `before` them.
#[inline(never)]
pub(super) fn copy(
    cells: Cells,
    before: usize,
    out: &mut [u8],
    present: &mut [u8],
    ends: &mut [[u8; 4]],
) -> usize {
    let (text, mut length) = (cells.text.as_bytes(), 0);
    present.fill(1);
    for ((&span, present), end) in cells.spans.iter().zip(present).zip(ends) {
        let (start, size) = (span.start(), span.len());
        if (1..=Tape::MOVE).contains(&size)
            && (cells.doubled.is_none() || !span.is_quoted())
            && let Some(padded) = text.get(start..start + Tape::MOVE)
            && !cells.nulls.may_have(padded[0], size)
        {
            out[length..length + Tape::MOVE].copy_from_slice(padded);
            length += size;
        } else if cells.is_null(span) {
            *present = 0;
        } else {
            length += copy_one(text, span, cells.doubled, &mut out[length..]);
        }
        *end = ((before + length) as i32).to_ne_bytes();
    }
    length
}

#[inline(never)]
fn copy_one(text: &[u8], span: Span, doubled: Option<u8>, out: &mut [u8]) -> usize {
    if let Some(quote) = doubled.filter(|_| span.is_quoted()) {
        return dispatch!(Level::new(), simd => undouble(simd, text, span, quote, out));
    }
    out[..span.len()].copy_from_slice(&text[span.range()]);
    span.len()
}

/// Writes a cell with one of each doubled `quote`, and gives its length.
#[inline(always)]
fn undouble<S: Simd>(simd: S, text: &[u8], span: Span, quote: u8, out: &mut [u8]) -> usize {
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

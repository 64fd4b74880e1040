//! Integers as their differences, in blocks that each take as few bits as they need.

use fearless_simd::{Level, dispatch};

use super::packing::{pack, width_of};
use crate::varint::{write_long, write_unsigned};

const BLOCK: usize = 128;
const PARTS: usize = 4;
const PART: usize = BLOCK / PARTS;

/// Appends one or more `values`. The differences of `narrow` ones wrap around at 32 bits.
pub(super) fn write_deltas(values: &[i64], narrow: bool, out: &mut Vec<u8>) {
    for count in [BLOCK, PARTS, values.len()] {
        write_unsigned(count as u64, out);
    }
    write_long(values[0], out);
    let blocks = values[1..].chunks(BLOCK).zip(values.chunks(BLOCK));
    dispatch!(Level::new(), _ => for (next, last) in blocks {
        write_block(next, last, narrow, out);
    });
}

#[inline(always)]
fn write_block(next: &[i64], last: &[i64], narrow: bool, out: &mut Vec<u8>) {
    let (mut block, mut least) = ([0u64; BLOCK], i64::MAX);
    for (slot, (next, last)) in block.iter_mut().zip(next.iter().zip(last)) {
        let delta = next.wrapping_sub(*last);
        let delta = if narrow { (delta as i32).into() } else { delta };
        (*slot, least) = (delta as u64, least.min(delta));
    }
    block[next.len()..].fill(least as u64);
    let (parts, mut widths) = (block.as_chunks_mut::<PART>().0, [0; PARTS]);
    for (part, width) in parts.iter_mut().zip(&mut widths) {
        let mut all = 0;
        for delta in part {
            *delta = delta.wrapping_sub(least as u64);
            all |= *delta;
        }
        *width = width_of(all) as u8;
    }
    write_long(least, out);
    out.extend_from_slice(&widths);
    for (part, width) in parts.iter().zip(widths).take(next.len().div_ceil(PART)) {
        pack(part, width.into(), out);
    }
}

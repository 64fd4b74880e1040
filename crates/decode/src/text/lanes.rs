//! Small tools for working on many bytes at once.

use fearless_simd::{Level, Simd, dispatch, mask8x32, prelude::*, u8x16, u8x32};

/// The `N` bytes from `at` on, with zeros for those past the end.
#[inline(always)]
pub(crate) fn padded<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    match bytes.get(at..at + N).and_then(<[u8]>::first_chunk) {
        Some(&all) => all,
        None => pad(&bytes[at..], 0),
    }
}

/// Fewer than `N` bytes, filled up.
#[cold]
#[inline(never)]
pub(crate) fn pad<const N: usize>(bytes: &[u8], filler: u8) -> [u8; N] {
    let mut all = [filler; N];
    all[..bytes.len()].copy_from_slice(bytes);
    all
}

/// The lowest `count` bits, of up to 64.
#[inline(always)]
pub(crate) fn low_bits(count: usize) -> u64 {
    !u64::MAX.unbounded_shl(count as u32)
}

/// The places of the bits that are set, from the lowest.
#[inline(always)]
pub(crate) fn places(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}

/// The first, third, fifth and so on of each run of set bits.
#[inline(always)]
pub(crate) fn firsts_of_pairs(bits: u32) -> u32 {
    const EVEN: u32 = 0x5555_5555;
    // Adding its first bit to a run clears it.
    let from_even = bits & !bits.wrapping_add(bits & !(bits << 1) & EVEN);
    bits & (from_even ^ !EVEN)
}

/// A bit for each place where the bytes are the same.
#[inline]
pub(crate) fn matching(a: &[u8; 16], b: &[u8; 16]) -> u16 {
    dispatch!(Level::baseline(), simd => {
        u8x16::load_array_ref(simd, a).simd_eq(u8x16::load_array_ref(simd, b)).to_bitmask() as u16
    })
}

/// The bytes whose bits are set in `kept`, moved to the front, and their number.
#[inline(always)]
pub(crate) fn keep<S: Simd>(simd: S, bytes: u8x32<S>, kept: u64) -> ([u8; 32], usize) {
    (bytes.compress(mask8x32::from_bitmask(simd, kept)).to_array(), (kept as u32).count_ones() as usize)
}

/// A bit for each of eight bytes that are one or zero.
#[inline(always)]
pub(crate) fn gather_flags(flags: [u8; 8]) -> u8 {
    (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

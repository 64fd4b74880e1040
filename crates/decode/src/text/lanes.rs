//! Small tools for working on many bytes at once.

use fearless_simd::{Level, Simd, dispatch, prelude::*, u8x16, u8x32, u64x4};

/// The 32 bytes from `at` on, with zeros for those past the end.
#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, bytes: &[u8], at: usize) -> u8x32<S> {
    match bytes[at..].first_chunk() {
        Some(all) => u8x32::load_array_ref(simd, all),
        None => u8x32::load_array(simd, padded(&bytes[at..], 0)),
    }
}

/// Up to `N` bytes, filled up.
#[cold]
#[inline(never)]
pub(crate) fn padded<const N: usize>(bytes: &[u8], filler: u8) -> [u8; N] {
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

/// The places of the bits of each byte, from the lowest.
pub(crate) static PLACES: [[u8; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0);
    while byte < table.len() {
        let (mut bits, mut at) = (byte, 0);
        while bits != 0 {
            table[byte][at] = bits.trailing_zeros() as u8;
            (bits, at) = (bits & (bits - 1), at + 1);
        }
        byte += 1;
    }
    table
};

/// Writes the bytes whose bits are set in `kept` to the start of the 32 of `out`, and counts them.
#[inline(always)]
pub(crate) fn keep<S: Simd>(simd: S, bytes: u8x32<S>, kept: u32, out: &mut [u8]) -> usize {
    let [a, b, c, d] = kept.to_le_bytes();
    let places = |byte: u8| u64::from_ne_bytes(PLACES[usize::from(byte)]);
    let order = u64x4::load_array(simd, [places(a), places(b), places(c), places(d)]);
    let order =
        order | u64x4::load_array(simd, [0, 0x0808_0808_0808_0808, 0, 0x0808_0808_0808_0808]);
    let eights: u64x4<S> = bytes.swizzle_dyn_within_blocks(order.to_bytes()).bitcast();
    let out = &mut out[..32];
    for at in 0..4 {
        let before = (kept & !(u32::MAX << (8 * at))).count_ones() as usize;
        out[before..before + 8].copy_from_slice(&eights[at].to_ne_bytes());
    }
    kept.count_ones() as usize
}

/// A bit for each of eight bytes that are one or zero.
#[inline(always)]
pub(crate) fn gather_flags(flags: [u8; 8]) -> u8 {
    (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

//! Numbers of up to eight bytes, four at a time. Each is one 64-bit lane, with its first byte lowest.

use fearless_simd::{
    Level, Simd, dispatch, f64x4, i16x16, mask64x4, prelude::*, u8x32, u16x16, u32x8, u64x4,
};

use super::Span;
use crate::text::lanes::{low_bits, places};

/// The most cells that are read together.
pub(super) const RUN: usize = 64;

/// For each cell, the digits of the power of ten that divides it, and its sign in the top bit.
type Scales = [[u64; 4]; RUN / 4];

/// Reads a run of cells into `out` as integers, or as doubles if a `point` may precede a fraction.
///
/// Gives a bit for each that it read. It may pass over any, and does so with all that are not plain
/// numbers of that type.
pub(super) fn read(text: &[u8], spans: &[Span], point: Option<u8>, out: &mut [[u8; 8]]) -> u64 {
    match point {
        Some(point) => read_as::<true>(text, spans, point, out, &mut Scales::default()),
        None => read_as::<false>(text, spans, 0, out, &mut []),
    }
}

/// A bit for each cell of a run that inference must see. Of the short numbers those are the largest
/// and the one with the longest fraction, since a type that holds these holds the others.
pub(super) fn telling(text: &[u8], spans: &[Span], point: u8) -> u64 {
    let (mut values, mut scales) = ([[0; 8]; RUN], Scales::default());
    let read = read_as::<true>(text, spans, point, &mut values, &mut scales);
    // Without their signs, the bits of doubles are in their order.
    let largest = places(read).max_by_key(|&at| u64::from_ne_bytes(values[at]) << 1);
    let finest = places(read).min_by_key(|&at| scales.as_flattened()[at] << 1);
    largest.into_iter().chain(finest).fold(low_bits(spans.len()) & !read, |all, at| all | 1 << at)
}

#[inline(never)]
fn read_as<const FLOAT: bool>(
    text: &[u8],
    spans: &[Span],
    point: u8,
    out: &mut [[u8; 8]],
    scales: &mut [[u64; 4]],
) -> u64 {
    dispatch!(Level::new(), simd => read_with::<FLOAT, _>(simd, text, spans, point, out, scales))
}

#[inline(always)]
fn read_with<const FLOAT: bool, S: Simd>(
    simd: S,
    text: &[u8],
    spans: &[Span],
    point: u8,
    out: &mut [[u8; 8]],
    scales: &mut [[u64; 4]],
) -> u64 {
    // Several short loops, since a processor cannot overlap the rounds of a long one.
    for (span, word) in spans.iter().zip(&mut *out) {
        *word = text
            .get(span.start()..span.start() + 8)
            .and_then(|it| it.try_into().ok())
            .unwrap_or_default();
    }
    let (spans, mut read) = (spans.as_chunks::<4>().0, 0);
    let out = &mut out.as_chunks_mut::<4>().0[..spans.len()];
    for (at, (&[a, b, c, d], out)) in spans.iter().zip(&mut *out).enumerate().rev() {
        let bounds = u64x4::load_array(simd, [a.0, b.0, c.0, d.0]);
        let lengths = ((bounds >> 32) - bounds - 1) & u64::from(u32::MAX >> 1);
        let four = align::<FLOAT, S>(simd, load(simd, out), lengths, point);
        let values =
            if FLOAT { four.digits } else { (value_of(simd, four.digits) ^ four.sign) - four.sign };
        store(four.is_read.select(values, u64x4::splat(simd, 0)), out);
        if FLOAT {
            scales[at] = (four.scale | four.sign << 63).to_array();
        }
        read = read << 4 | four.is_read.to_bitmask();
    }
    if FLOAT {
        for (out, &scale) in out.iter_mut().zip(&*scales) {
            let scale = u64x4::load_array(simd, scale);
            let sign = scale & (1 << 63);
            // Both operands are exact, so the division rounds once.
            let value = to_double(value_of(simd, load(simd, out)))
                / to_double(value_of(simd, scale ^ sign));
            store(value.bitcast::<u64x4<S>>() | sign, out);
        }
    }
    read
}

#[inline(always)]
fn load<S: Simd>(simd: S, words: &[[u8; 8]; 4]) -> u64x4<S> {
    u8x32::from_slice(simd, words.as_flattened()).bitcast()
}

#[inline(always)]
fn store<S: Simd>(words: u64x4<S>, out: &mut [[u8; 8]; 4]) {
    words.to_bytes().store_slice(out.as_flattened_mut());
}

/// Four numbers, taken apart.
struct Four<S: Simd> {
    /// One to a byte, after leading zeros.
    digits: u64x4<S>,
    /// The digits of the power of ten to divide by.
    scale: u64x4<S>,
    /// All bits, if it is negative.
    sign: u64x4<S>,
    is_read: mask64x4<S>,
}

#[inline(always)]
fn align<const FLOAT: bool, S: Simd>(
    simd: S,
    words: u64x4<S>,
    lengths: u64x4<S>,
    point: u8,
) -> Four<S> {
    let of = |value: u64| u64x4::splat(simd, value);
    let is_negative = (words & 0xff).simd_eq(u64::from(b'-'));
    let sign: u64x4<S> = is_negative.to_vector().bitcast();
    let unsigned = (words ^ u64::from_le_bytes([b'0'; 8])) >> (sign & 8);
    // The bits to shift by, so that the last digit is in the last byte and zeros lead.
    let spare = (of(8) - lengths - sign) << 3;
    let (mut digits, mut alone) = (unsigned << (spare & 56), spare.simd_eq(56));
    // Any bit in here rules the cell out.
    let mut faults = (spare & !56) | ((lengths - 1) & !7);
    let mut scale = of(1 << 56);
    if FLOAT {
        let point = point ^ b'0';
        let points: u64x4<S> = digits.to_bytes().simd_eq(point).to_vector().bitcast();
        let (is_whole, first) = (points.simd_eq(0), points & (of(0) - points));
        // The digits before the point move up and take its place.
        let moved = is_whole.select(of(0), (first << 8) - 1);
        digits = ((digits << 8) & moved) | (digits & !moved);
        faults |= (points >> 56) | ((points >> (spare & 56)) & 0xff);
        alone |= (unsigned & 0xff00).simd_eq(u64::from(point) << 8);
        scale = is_whole.select(scale, first);
    }
    faults |= digits.to_bytes().saturating_sub(9).bitcast::<u64x4<S>>();
    // `007` and `-0` are codes.
    let is_code = ((unsigned & 0xff).simd_eq(0) & !alone) | (is_negative & digits.simd_eq(0));
    Four { digits, scale, sign, is_read: faults.simd_eq(0) & !is_code }
}

/// The value of eight digits, one to a byte.
#[inline(always)]
fn value_of<S: Simd>(simd: S, digits: u64x4<S>) -> u64x4<S> {
    let pairs = (digits.bitcast::<u16x16<S>>() * (10 << 8 | 1)) >> 8;
    let weights: i16x16<S> = u32x8::splat(simd, 1 << 16 | 100).bitcast();
    let fours = pairs.bitcast::<i16x16<S>>().pairwise_dot_product(weights);
    let fours: u64x4<S> = fours.bitcast();
    (fours & u64::from(u32::MAX)) * 10_000 + (fours >> 32)
}

/// For values below 2^52, which fill the low bits of that double.
#[inline(always)]
fn to_double<S: Simd>(values: u64x4<S>) -> f64x4<S> {
    const BASE: f64 = (1_u64 << 52) as f64;
    (values | BASE.to_bits()).bitcast::<f64x4<S>>() - BASE
}

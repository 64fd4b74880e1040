//! Turns text into literals and matches.
//!
//! A search at every byte spends its time on mispredicted branches. This one looks only where a
//! word or an earlier match ends, takes the one match that a hash table offers, and has no branch
//! that depends on the outcome.

use std::hint::select_unpredictable;

use fearless_simd::{i8x16, prelude::*, u8x32};

/// A byte, or [`LENGTHS`] or [`DISTANCES`] plus how far that number is above its least value.
pub(super) type Token = u16;

pub(super) const LENGTHS: usize = 256;
pub(super) const DISTANCES: usize = 512;
pub(super) const WINDOW: usize = 32 << 10;
pub(super) const MIN_LENGTH: usize = 3;
const MAX_LENGTH: usize = 258;

/// A shorter match takes about as many bits as its literals.
const WORTHWHILE: usize = 4;
/// The bytes that are compared at once.
const WIDE: usize = 32;
/// The most literals between two searches.
const RUN: usize = 16;
const HASH_BITS: u32 = 13;
/// The searches that run side by side.
pub(super) const LANES: usize = 3;

/// A search through one text.
pub(super) struct Search<'a> {
    text: &'a [u8],
    at: usize,
    /// Positions modulo 2^16, by the hash of the bytes there.
    table: Box<[u16; 1 << HASH_BITS]>,
    tokens: Vec<Token>,
    count: usize,
}

impl<'a> Search<'a> {
    /// Each round covers about `round` bytes.
    pub(super) fn new(text: &'a [u8], round: usize) -> Self {
        let tokens = vec![0; text.len().min(round) + 2 * WIDE];
        Self { text, at: 0, table: Box::new([0; 1 << HASH_BITS]), tokens, count: 0 }
    }

    pub(super) fn is_done(&self) -> bool {
        self.at == self.text.len()
    }

    /// The tokens of the last round.
    pub(super) fn tokens(&self) -> &[Token] {
        &self.tokens[..self.count]
    }

    /// Takes all searches one round further. Each step waits for the one before it, so the
    /// processor has time for steps of the other searches in between.
    #[inline(always)]
    pub(super) fn advance<S: Simd>(simd: S, [first, second, third]: &mut [Self; LANES]) {
        let (mut one, mut two, mut three) = (first.round(), second.round(), third.round());
        while one.has_more() && two.has_more() && three.has_more() {
            one.step(simd);
            two.step(simd);
            three.step(simd);
        }
        (first.at, first.count) = one.finish(simd);
        (second.at, second.count) = two.finish(simd);
        (third.at, third.count) = three.finish(simd);
    }

    #[inline(always)]
    fn round(&mut self) -> Round<'_> {
        let Self { text, at, ref mut table, ref mut tokens, .. } = *self;
        let end = text.len().saturating_sub(WIDE).min(at + tokens.len() - 2 * WIDE);
        Round { text, at, end, table, tokens, count: 0 }
    }
}

/// The state of a search, in a form that stays in registers.
struct Round<'a> {
    text: &'a [u8],
    at: usize,
    end: usize,
    table: &'a mut [u16; 1 << HASH_BITS],
    tokens: &'a mut [Token],
    count: usize,
}

impl Round<'_> {
    #[inline(always)]
    fn has_more(&self) -> bool {
        self.at < self.end
    }

    /// Adds a match, or else the literals up to the end of the word.
    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S) {
        let here = &self.text[self.at..self.at + WIDE];
        let slot = &mut self.table[hash(here)];
        // Forced into the window, a stale entry fails the comparison like any other miss.
        let distance = usize::from((self.at as u16).wrapping_sub(*slot)) % WINDOW;
        *slot = self.at as u16;
        let mut length = common(simd, here, &self.text[self.at - distance..][..WIDE]);
        if length == WIDE {
            length = long_match(simd, self.text, self.at, distance);
        }
        let tokens = &mut self.tokens[self.count..self.count + RUN];
        let literals: [Token; RUN] = std::array::from_fn(|at| here[at].into());
        tokens.copy_from_slice(&literals);

        let is_match = length >= WORTHWHILE;
        let pair = (LENGTHS - MIN_LENGTH + length) | (DISTANCES - 1 + distance) << 16;
        let pair =
            select_unpredictable(is_match, pair, here[0] as usize | (here[1] as usize) << 16);
        (tokens[0], tokens[1]) = (pair as Token, (pair >> 16) as Token);
        let run = word_length(simd, here);
        self.at += select_unpredictable(is_match, length, run);
        self.count += select_unpredictable(is_match, 2, run);
    }

    /// Ends the round, and gives its position and its number of tokens.
    #[inline(always)]
    fn finish<S: Simd>(mut self, simd: S) -> (usize, usize) {
        while self.has_more() {
            self.step(simd);
        }
        let rest = &self.text[self.at..];
        if rest.len() > WIDE {
            return (self.at, self.count);
        }
        self.tokens[self.count..].iter_mut().zip(rest).for_each(|(to, &byte)| *to = byte.into());
        (self.text.len(), self.count + rest.len())
    }
}

/// Hashes the first six of `bytes`.
#[inline(always)]
fn hash(bytes: &[u8]) -> usize {
    let word = bytes.first_chunk().map_or(0, |word| u64::from_le_bytes(*word));
    (word.wrapping_mul(0x9e37_79b9_7f4a_7c15 << 16) >> (64 - HASH_BITS)) as usize
}

/// How many of [`WIDE`] bytes are the same from the start.
#[inline(always)]
fn common<S: Simd>(simd: S, ours: &[u8], theirs: &[u8]) -> usize {
    let same = u8x32::from_slice(simd, ours).simd_eq(u8x32::from_slice(simd, theirs));
    (same.to_bitmask() as u32).trailing_ones() as usize
}

#[inline(always)]
fn long_match<S: Simd>(simd: S, text: &[u8], at: usize, distance: usize) -> usize {
    if distance == 0 {
        return 0;
    }
    let mut length = WIDE;
    while let Some(ours) = text.get(at + length..at + length + WIDE) {
        let more = common(simd, ours, &text[at + length - distance..][..WIDE]);
        length += more;
        if more < WIDE || length >= MAX_LENGTH {
            break;
        }
    }
    length.min(MAX_LENGTH)
}

/// The bytes before the next one that may part words, from 1 to [`RUN`].
#[inline(always)]
fn word_length<S: Simd>(simd: S, bytes: &[u8]) -> usize {
    let bytes = i8x16::simd_from(simd, std::array::from_fn(|at| bytes[at] as i8));
    // As signed numbers, bytes past ASCII are as low as controls, the space and most punctuation.
    // Brackets and their like end each row of 32 in ASCII's table.
    let ends = (bytes.simd_lt(b'0' as i8) | (bytes & 0x1f).simd_gt(0x1a)).to_bitmask() as u32;
    (ends & !1 | 1 << RUN).trailing_zeros() as usize
}

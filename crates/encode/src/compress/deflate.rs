//! A deflate encoder (RFC 1951) that is made for speed.
//!
//! Gzip is most of the cost of writing gzipped text. zlib is slow at this size of output, and
//! libdeflate ends every buffer with a last block, so that its pieces cannot form one member.
//! This encoder takes the first match that one hash table offers, and gives each block its own
//! Huffman codes.

use super::huffman::{self, Code};

/// The text that shares one set of codes.
const BLOCK: usize = 128 << 10;
const WINDOW: usize = 32 << 10;
const MAX_MATCH: usize = 258;
const HASH_BITS: u32 = 14;
const END_OF_BLOCK: usize = 256;
/// The literal and length symbols. Distance symbols are numbered after them.
const LITERALS: usize = 286;
const SYMBOLS: usize = LITERALS + 30;
/// A power of two that holds all symbols, so that a mask replaces the bounds check.
const SLOTS: usize = 512;

/// A symbol in the low half, and the value of its extra bits in the high half.
#[derive(Clone, Copy)]
struct Token(u32);

impl Token {
    fn new(symbol: usize, extra: usize) -> Self {
        Self((symbol | extra << 16) as u32)
    }

    fn length(length: usize) -> Self {
        match length {
            MAX_MATCH => Self::new(LITERALS - 1, 0),
            _ => Self::ranged(END_OF_BLOCK + 1, length - 3, 2),
        }
    }

    fn distance(distance: usize) -> Self {
        Self::ranged(LITERALS, distance - 1, 1)
    }

    /// Lengths and distances keep `kept` bits below their top bit in the symbol. The rest is extra.
    fn ranged(first: usize, value: usize, kept: u32) -> Self {
        let extra_bits = (value | 1 << kept).ilog2() - kept;
        let symbol = ((extra_bits as usize) << kept) + (value >> extra_bits);
        Self::new(first + symbol, value & ((1 << extra_bits) - 1))
    }

    fn symbol(self) -> usize {
        self.0 as usize % SLOTS
    }
}

fn extra_bits(symbol: usize) -> usize {
    match symbol {
        265..=284 => (symbol - 261) / 4,
        LITERALS.. => ((symbol - LITERALS) / 2).saturating_sub(1),
        _ => 0,
    }
}

/// Deflate blocks that end on a byte boundary, none of them marked as the last.
pub(super) fn deflate(text: &[u8]) -> Vec<u8> {
    let mut table = Box::new([0; 1 << HASH_BITS]);
    let mut tokens = vec![Token(0); text.len().min(BLOCK) + 1];
    let mut out = Vec::new();
    for start in (0..text.len()).step_by(BLOCK) {
        let end = text.len().min(start + BLOCK);
        let count = find_matches(&text[..end], start, &mut table, &mut tokens);
        tokens[count] = Token::new(END_OF_BLOCK, 0);
        write_block(&tokens[..=count], &mut out);
    }
    out
}

fn word(text: &[u8], at: usize) -> u64 {
    text[at..at + 8].try_into().map_or(0, u64::from_le_bytes)
}

/// Hashes the first seven bytes of `word`.
fn hash(word: u64) -> usize {
    ((word << 8).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - HASH_BITS)) as usize
}

/// Turns `text[start..]` into tokens, and counts them. `table` holds positions modulo 2^16.
fn find_matches(
    text: &[u8],
    start: usize,
    table: &mut [u16; 1 << HASH_BITS],
    tokens: &mut [Token],
) -> usize {
    let (mut at, mut count) = (start, 0);
    while at + 16 <= text.len() {
        let here = word(text, at);
        let slot = &mut table[hash(here)];
        // Forced into the window, a stale entry fails the comparison like any other miss.
        let distance = usize::from((at as u16).wrapping_sub(*slot)) % WINDOW;
        *slot = at as u16;
        if (word(text, at - distance) ^ here) as u32 != 0 || distance == 0 {
            tokens[count] = Token::new(usize::from(here as u8), 0);
            (at, count) = (at + 1, count + 1);
            continue;
        }
        let length = match_length(text, at, distance);
        tokens[count..count + 2]
            .copy_from_slice(&[Token::length(length), Token::distance(distance)]);
        table[hash(here >> 8)] = (at + 1) as u16;
        (at, count) = (at + length, count + 2);
    }
    for (token, &byte) in tokens[count..].iter_mut().zip(&text[at..]) {
        *token = Token::new(byte.into(), 0);
    }
    count + text.len() - at
}

fn match_length(text: &[u8], at: usize, distance: usize) -> usize {
    let ours = text[at..].as_chunks().0.iter().map(|bytes| u128::from_le_bytes(*bytes));
    let theirs =
        text[at - distance..].as_chunks().0.iter().map(|bytes| u128::from_le_bytes(*bytes));
    let mut length = 0;
    for (ours, theirs) in ours.zip(theirs) {
        length += (ours ^ theirs).trailing_zeros() as usize / 8;
        if ours != theirs || length >= MAX_MATCH {
            break;
        }
    }
    length.min(MAX_MATCH)
}

fn write_block(tokens: &[Token], out: &mut Vec<u8>) {
    let mut counts = [0; SLOTS];
    tokens.iter().for_each(|token| counts[token.symbol()] += 1);
    let codes = [&counts[..LITERALS], &counts[LITERALS..SYMBOLS]].map(huffman::codes).concat();
    // For each symbol: its code, and its width with the extra bits.
    let mut table = [(Code::default(), 0); SLOTS];
    let mut size = 0;
    for (symbol, &code) in codes.iter().enumerate() {
        let width = code.width + extra_bits(symbol) as u8;
        table[symbol] = (code, width);
        size += counts[symbol] as usize * usize::from(width);
    }
    let encode = |token: Token| {
        let (code, width) = table[token.symbol()];
        (u64::from(code.bits) | u64::from(token.0 >> 16) << code.width, u32::from(width))
    };

    let start = out.len();
    // The margin holds the header, the end and the writer's last whole word.
    out.resize(start + size / 8 + 256, 0);
    let mut bits = Bits { out: &mut out[start..], at: 0, pending: 0, width: 0 };
    write_header(&codes, &mut bits);
    let (pairs, rest) = tokens.as_chunks::<2>();
    for &[first, second] in pairs {
        let (first, second) = (encode(first), encode(second));
        bits.put(first.0 | second.0 << first.1, first.1 + second.1);
    }
    rest.iter().map(|&token| encode(token)).for_each(|(value, width)| bits.put(value, width));
    // An empty stored block reaches the next byte boundary.
    bits.put(0, 3);
    bits.put(0, (8 - bits.width) % 8);
    bits.put(0xffff_0000, 32);
    let end = start + bits.at;
    out.truncate(end);
}

/// Describes `codes` in the plainest way that deflate allows: four bits for each width.
#[inline(always)]
fn write_header(codes: &[Code], bits: &mut Bits<'_>) {
    const NOT_LAST_AND_DYNAMIC: u64 = 0b100;
    bits.put(NOT_LAST_AND_DYNAMIC, 3);
    bits.put(LITERALS as u64 - 257, 5);
    bits.put((SYMBOLS - LITERALS) as u64 - 1, 5);
    bits.put(19 - 4, 4);
    // The three repeat symbols come first, and are unused.
    (0..19).for_each(|index| bits.put(if index < 3 { 0 } else { 4 }, 3));
    codes.iter().for_each(|code| bits.put(u64::from(code.width.reverse_bits() >> 4), 4));
}

/// Packs bits, lowest first.
struct Bits<'a> {
    out: &'a mut [u8],
    at: usize,
    pending: u64,
    width: u32,
}

impl Bits<'_> {
    /// Adds at most 56 bits.
    #[inline(always)]
    fn put(&mut self, value: u64, width: u32) {
        self.pending |= value << self.width;
        self.width += width;
        self.out[self.at..self.at + 8].copy_from_slice(&self.pending.to_le_bytes());
        self.at += self.width as usize / 8;
        self.pending >>= self.width & !7;
        self.width &= 7;
    }
}

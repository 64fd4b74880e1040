//! A deflate encoder (RFC 1951) that is made for speed.
//!
//! Gzip is most of the cost of writing gzipped text. zlib is slow at this size of output, and
//! libdeflate ends every buffer with a last block, so that its pieces cannot form one member.

use fearless_simd::{Level, Simd, dispatch};

use super::{
    huffman::{self, Code},
    matches::{DISTANCES, LANES, LENGTHS, MIN_LENGTH, Search, Token, WINDOW},
};

/// The bytes of each lane that share one set of codes.
const ROUND: usize = 100 << 10;
const END_OF_BLOCK: usize = 256;
/// The literal and length symbols. Distance symbols are numbered after them.
const LITERALS: usize = 286;
const SYMBOLS: usize = LITERALS + 30;
/// The most bits of one token: a code, and up to 5 more for a length or 13 for a distance.
const TOKEN_BITS: u32 = 24;
/// Codes are fitted to about this many tokens, in runs of 64.
const SAMPLE: usize = 4096;
/// A symbol that the sample lacks counts as one, and each time that it has one as this many.
const SAMPLE_WEIGHT: u32 = 8;

/// Deflate blocks that end on a byte boundary, none of them marked as the last.
pub(super) fn deflate(text: &[u8]) -> Vec<u8> {
    dispatch!(Level::new(), simd => deflate_with(simd, text))
}

#[inline(always)]
fn deflate_with<S: Simd>(simd: S, text: &[u8]) -> Vec<u8> {
    let share = text.len().div_ceil(LANES).max(text.len().min(WINDOW));
    let mut parts = text.chunks(share.max(1));
    let parts = [(); LANES].map(|()| parts.next().unwrap_or_default());
    let mut searches = parts.map(|part| Search::new(part, ROUND));
    let mut outs = parts.map(|part| Vec::with_capacity(part.len() / 2));
    let mut spelling = Spelling::new(share);
    while !searches.iter().all(Search::is_done) {
        Search::advance(simd, &mut searches);
        let tokens = searches.each_ref().map(Search::tokens);
        spelling.fit(tokens);
        for (tokens, out) in tokens.into_iter().zip(&mut outs) {
            if !tokens.is_empty() {
                spelling.write_block(tokens, out);
            }
        }
    }
    outs.concat()
}

/// The symbol that stands for `token`, and how many extra bits follow it: the token's lowest.
#[inline(always)]
fn symbol_of(token: usize) -> (usize, u32) {
    // A length or a distance keeps `kept` bits below its top bit in the symbol.
    let ranged = |first: usize, value: usize, kept: u32| {
        let extra = (value | 1 << kept).ilog2() - kept;
        (first + ((extra as usize) << kept) + (value >> extra), extra)
    };
    match token {
        ..LENGTHS => (token, 0),
        _ if token == LENGTHS + 258 - MIN_LENGTH => (LITERALS - 1, 0),
        LENGTHS..DISTANCES => ranged(END_OF_BLOCK + 1, token - LENGTHS, 2),
        _ => ranged(LITERALS, token - DISTANCES, 1),
    }
}

/// The bits that tokens are written as.
struct Spelling {
    codes: Vec<Code>,
    /// For each token, its width in the low byte and its bits above that.
    tokens: Vec<u32>,
}

impl Spelling {
    fn new(longest_distance: usize) -> Self {
        Self { codes: Vec::new(), tokens: vec![0; DISTANCES + longest_distance.min(WINDOW)] }
    }

    #[inline(always)]
    fn fit(&mut self, tokens: [&[Token]; LANES]) {
        let stride = 1 + tokens.iter().map(|tokens| tokens.len()).sum::<usize>() / SAMPLE;
        let mut counts = [0; SYMBOLS];
        for run in tokens.iter().flat_map(|tokens| tokens.chunks(64).step_by(stride)) {
            run.iter().for_each(|&token| counts[symbol_of(token.into()).0] += SAMPLE_WEIGHT);
        }
        self.codes = huffman::codes(&counts[..LITERALS], 15);
        self.codes.extend(huffman::codes(&counts[LITERALS..], TOKEN_BITS - 13));
        let mut token = 0;
        while token < self.tokens.len() {
            let (symbol, extra) = symbol_of(token);
            let Code { bits, width } = self.codes[symbol];
            // The longest length has a symbol of its own, which cuts the range before it short.
            let end = token + (1 << extra) - usize::from(symbol == LITERALS - 2);
            let end = end.min(self.tokens.len());
            for (value, spelled) in self.tokens[token..end].iter_mut().enumerate() {
                *spelled = (bits | (value as u32) << width) << 8 | (width + extra);
            }
            token = end;
        }
    }

    #[inline(always)]
    fn write_block(&self, tokens: &[Token], out: &mut Vec<u8>) {
        let mut bits = Bits { at: out.len(), out: &mut [], pending: 0, width: 0 }.in_room(out, 256);
        self.write_header(&mut bits);
        for tokens in tokens.chunks(1024) {
            bits = bits.pause().in_room(out, tokens.len() * TOKEN_BITS as usize / 8 + 32);
            self.write_tokens(tokens, &mut bits);
        }
        bits.put(self.codes[END_OF_BLOCK].bits.into(), self.codes[END_OF_BLOCK].width);
        // An empty stored block reaches the next byte boundary.
        bits.put(0, 3);
        bits.put(0, (8 - bits.width) % 8);
        bits.put(0xffff_0000, 32);
        let end = bits.at;
        out.truncate(end);
    }

    /// Describes the codes in the plainest way that deflate allows: four bits for each width.
    #[inline(always)]
    fn write_header(&self, bits: &mut Bits<'_>) {
        const NOT_LAST_AND_DYNAMIC: u64 = 0b100;
        bits.put(NOT_LAST_AND_DYNAMIC, 3);
        bits.put(LITERALS as u64 - 257, 5);
        bits.put((SYMBOLS - LITERALS) as u64 - 1, 5);
        bits.put(19 - 4, 4);
        // The three repeat symbols come first, and are unused.
        for index in 0..19 {
            bits.put(if index < 3 { 0 } else { 4 }, 3);
        }
        for code in &self.codes {
            bits.put(u64::from(code.width.reverse_bits() >> 28), 4);
        }
    }

    #[inline(always)]
    fn write_tokens(&self, tokens: &[Token], bits: &mut Bits<'_>) {
        let table = &self.tokens[..];
        let spell = |token: Token| {
            let spelled = table[usize::from(token)];
            (u64::from(spelled >> 8), spelled)
        };
        // Widths add up in the low byte, and a shift looks no higher.
        let join = |(low, first): (u64, u32), (high, second): (u64, u32)| {
            (low | high.wrapping_shl(first), first.wrapping_add(second))
        };
        let (fours, rest) = tokens.as_chunks();
        for &[a, b, c, d] in fours {
            let (front, back) = (join(spell(a), spell(b)), join(spell(c), spell(d)));
            let (all, width) = join(front, back);
            if width & 0xff <= Bits::MOST {
                bits.put(all, width & 0xff);
            } else {
                bits.put(front.0, front.1 & 0xff);
                bits.put(back.0, back.1 & 0xff);
            }
        }
        for (value, width) in rest.iter().copied().map(spell) {
            bits.put(value, width & 0xff);
        }
    }
}

/// Packs bits, lowest first.
struct Bits<'a> {
    out: &'a mut [u8],
    at: usize,
    pending: u64,
    width: u32,
}

impl Bits<'_> {
    /// The bits that can be added at once.
    const MOST: u32 = 56;

    /// Lets go of its buffer, so that this can grow.
    #[inline(always)]
    fn pause(self) -> Bits<'static> {
        Bits { out: &mut [], at: self.at, pending: self.pending, width: self.width }
    }

    /// Goes on in `out`, with room for `bytes` more.
    #[inline(always)]
    fn in_room(self, out: &mut Vec<u8>, bytes: usize) -> Bits<'_> {
        out.resize(self.at + bytes, 0);
        Bits { out, at: self.at, pending: self.pending, width: self.width }
    }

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

//! Snappy for pages. It stops trying where that does not pay, and has its own search for doubles.
//!
//! A general compressor spends most of a file's time on ids and other random text, for a tenth of
//! their size, and finds the repeats in doubles one byte at a time.

use std::{cell::RefCell, hint::select_unpredictable as select, mem};

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::varint::write_unsigned;

/// The bytes that are compressed between two looks at the gain, and while it is in doubt.
const STRETCH: usize = 64 << 10;
const TRIAL: usize = 8 << 10;
/// The bytes that are stored as they are after a poor stretch, and after many in a row.
const FIRST_REST: usize = 64 << 10;
const LONGEST_REST: usize = 1 << 20;
/// Fewer bytes than this are not searched.
const FEW_BYTES: usize = 64;
const SLOTS: usize = 4096;

/// What the bytes are.
#[derive(Clone, Copy)]
pub(super) enum Grain {
    Bytes,
    Doubles,
}

/// Compresses the pages of one column, and remembers whether that pays.
#[derive(Default)]
pub(super) struct Snappy {
    has_paid: bool,
    /// The bytes still to store as they are, and how many that were at first.
    resting: usize,
    last_rest: usize,
}

/// What is costly to set up for each page.
struct Scratch {
    encoder: snap::raw::Encoder,
    out: Box<[u8; 2 * STRETCH + 8]>,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::new(Scratch {
        encoder: snap::raw::Encoder::new(),
        out: vec![0; 2 * STRETCH + 8].try_into().expect("the size"),
    });
}

impl Snappy {
    /// One block that holds `levels` and then `values`.
    pub(super) fn compress(&mut self, levels: &[u8], values: &[u8], grain: Grain) -> Vec<u8> {
        let size = levels.len() + values.len();
        let mut block = Vec::with_capacity(size + size / 1024 + 16);
        write_unsigned(size as u64, &mut block);
        SCRATCH.with_borrow_mut(|scratch| {
            Self::default().append(levels, Grain::Bytes, scratch, &mut block);
            self.append(values, grain, scratch, &mut block);
        });
        block
    }

    fn append(
        &mut self,
        mut bytes: &[u8],
        grain: Grain,
        scratch: &mut Scratch,
        block: &mut Vec<u8>,
    ) {
        while !bytes.is_empty() {
            let rested = self.resting.min(bytes.len());
            write_literal(&bytes[..rested], block);
            self.resting -= rested;
            let most = if self.has_paid { STRETCH } else { TRIAL };
            let stretch;
            (stretch, bytes) = bytes[rested..].split_at(most.min(bytes.len() - rested));
            let before = block.len();
            match grain {
                _ if stretch.len() < FEW_BYTES => write_literal(stretch, block),
                Grain::Bytes => block.extend_from_slice(scratch.bytes(stretch)),
                Grain::Doubles => scratch.doubles(stretch, block),
            }
            if stretch.len() >= TRIAL {
                self.judge(stretch.len(), block.len() - before);
            }
        }
    }

    /// Begins a rest if a stretch has saved under an eighth.
    fn judge(&mut self, tried: usize, stored: usize) {
        let has_paid = stored * 8 <= tried * 7;
        let rest = if has_paid { 0 } else { (4 * self.last_rest).clamp(FIRST_REST, LONGEST_REST) };
        *self = Self { has_paid, resting: rest, last_rest: rest };
    }
}

/// One block of `bytes`. A row group's end waits for its dictionaries, so they use all cores.
pub(super) fn compress_in_parallel(bytes: &[u8], grain: Grain) -> Vec<u8> {
    let elements = bytes.par_chunks(4 * STRETCH).map(|part| {
        let mut elements = Vec::with_capacity(part.len());
        SCRATCH.with_borrow_mut(|it| Snappy::default().append(part, grain, it, &mut elements));
        elements
    });
    let mut parts = vec![Vec::new()];
    write_unsigned(bytes.len() as u64, &mut parts[0]);
    parts.par_extend(elements);
    parts.concat()
}

impl Scratch {
    /// The elements of a block, without its size.
    fn bytes(&mut self, stretch: &[u8]) -> &[u8] {
        let size = self.encoder.compress(stretch, &mut self.out[..]).expect("a stretch fits");
        let prefix = self.out.iter().position(|byte| byte & 0x80 == 0).expect("a size ends") + 1;
        &self.out[prefix..size]
    }

    /// Decimal fractions repeat in a double's low bytes, which follow the highest byte of the double
    /// before. So each step takes eight bytes from there, and copies what it can of their start.
    fn doubles(&mut self, stretch: &[u8], block: &mut Vec<u8>) {
        let (words, last) = stretch[7..].as_chunks();
        let size = dispatch!(Level::new(), _ => repeats(words, &mut self.out));
        if size >= 8 * words.len() {
            return write_literal(stretch, block);
        }
        write_literal(&stretch[..7], block);
        block.extend_from_slice(&self.out[..size]);
        write_literal(last, block);
    }
}

/// Writes a copy and a literal for each word, with no branch, and tells their size. Either may be
/// empty, and is then written over.
#[inline(always)]
fn repeats(words: &[[u8; 8]], out: &mut [u8; 2 * STRETCH + 8]) -> usize {
    let mut put =
        |at: usize, bits: u64| out[at % (2 * STRETCH)..][..8].copy_from_slice(&bits.to_le_bytes());
    let (mut seen, mut size) = ([0u16; SLOTS], 0);
    for (at, word) in words.iter().map(|word| u64::from_le_bytes(*word)).enumerate() {
        let hash = (word << 24).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2());
        let earlier = usize::from(mem::replace(&mut seen[hash as usize], at as u16));
        let same = (word ^ u64::from_le_bytes(words[earlier])).trailing_zeros() / 8;
        let back = 8 * (at - earlier) as u64;
        let same = select(back == 0, 0, same as usize);
        // A copy from under 2 KiB before takes two bytes, and any other three.
        let (step, is_near) = (&STEPS[same.min(8)], back < 2048);
        let near = u64::from(step.near) | (back >> 8) << 5 | (back & 0xff) << 8;
        put(size, select(is_near, near, u64::from(step.far) | back << 8));
        size += usize::from(step.copy_size[usize::from(is_near)]);
        put(size, step.literal.into());
        put(size + 1, word.wrapping_shr(step.shift.into()));
        size += usize::from(step.literal_size);
    }
    size
}

/// How a word is written when so many of its bytes came before.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Step {
    near: u8,
    far: u8,
    copy_size: [u8; 2],
    literal: u8,
    shift: u8,
    literal_size: u8,
}

static STEPS: [Step; 9] = {
    let whole =
        Step { near: 0, far: 0, copy_size: [0, 0], literal: 7 << 2, shift: 0, literal_size: 9 };
    let (mut steps, mut same) = ([whole; 9], 4u8);
    while same <= 8 {
        steps[same as usize] = Step {
            near: (same - 4) << 2 | 1,
            far: (same - 1) << 2 | 2,
            copy_size: [3, 2],
            literal: 7u8.saturating_sub(same) << 2,
            shift: 8 * same,
            literal_size: if same == 8 { 0 } else { 9 - same },
        };
        same += 1;
    }
    steps
};

fn write_literal(bytes: &[u8], block: &mut Vec<u8>) {
    match bytes.len().checked_sub(1) {
        None => return,
        Some(short @ ..60) => block.push((short as u8) << 2),
        Some(long) => {
            let size = long.ilog2() as usize / 8 + 1;
            block.push((59 + size as u8) << 2);
            block.extend_from_slice(&long.to_le_bytes()[..size]);
        }
    }
    block.extend_from_slice(bytes);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compressed(snappy: &mut Snappy, head: &[u8], body: &[u8], grain: Grain) -> usize {
        let block = snappy.compress(head, body, grain);
        assert!(snap::raw::Decoder::new().decompress_vec(&block).unwrap() == [head, body].concat());
        block.len()
    }

    /// Noise, runs and repeats from near and far, each up to `longest` bytes.
    fn mixture(random: &mut fastrand::Rng, size: usize, longest: usize) -> Vec<u8> {
        let mut bytes = vec![random.u8(..)];
        while bytes.len() < size {
            let (length, reach) = (random.usize(1..=longest), 1 << random.usize(..18));
            let back = random.usize(1..=bytes.len().min(reach));
            let is_noise = random.usize(..3) == 0;
            for _ in 0..length {
                bytes.push(if is_noise { random.u8(..) } else { bytes[bytes.len() - back] });
            }
        }
        bytes.truncate(size);
        bytes
    }

    #[test]
    fn another_decoder_gives_the_bytes_back() {
        let mut random = fastrand::Rng::with_seed(7);
        let grains = [Grain::Bytes, Grain::Doubles];
        for grain in grains {
            let mut snappy = Snappy::default();
            for case in 0..200 {
                let size = random.usize(..1 << (case % 19));
                let body = mixture(&mut random, size, [3, 9, 70, 300, 70_000][case % 5]);
                compressed(&mut snappy, &mixture(&mut random, case, 9), &body, grain);
            }
        }
    }

    #[test]
    fn parts_make_one_block() {
        let bytes = mixture(&mut fastrand::Rng::with_seed(7), 9 * STRETCH + 8, 70);
        let block = compress_in_parallel(&bytes, Grain::Bytes);
        assert!(snap::raw::Decoder::new().decompress_vec(&block).unwrap() == bytes);
    }

    #[test]
    fn it_rests_on_noise_and_comes_back() {
        let mut random = fastrand::Rng::with_seed(7);
        let noise: Vec<u8> = (0..100_000).map(|_| random.u8(..)).collect();
        let mut snappy = Snappy::default();
        assert!(compressed(&mut snappy, &[], &noise, Grain::Bytes) < noise.len() + 30);
        assert!(snappy.resting > 0);
        let words = b"one and the same ".repeat(200_000);
        assert!(compressed(&mut snappy, &[], &words, Grain::Bytes) < words.len() / 7);
    }

    #[test]
    fn decimal_fractions_shrink_by_a_quarter() {
        let mut random = fastrand::Rng::with_seed(7);
        let prices = (0..10_000).map(|_| f64::from(random.u32(..10_000_000)) / 100.0);
        let prices: Vec<u8> = prices.flat_map(f64::to_le_bytes).collect();
        assert!(compressed(&mut Snappy::default(), &[], &prices, Grain::Doubles) < 60_000);
    }
}

//! Canonical Huffman codes, as deflate defines them.

use std::{cmp::Reverse, collections::BinaryHeap};

const MAX_WIDTH: u8 = 15;

/// A code with its first bit lowest. An unused symbol has no width.
#[derive(Clone, Copy, Default)]
pub(super) struct Code {
    pub(super) bits: u16,
    pub(super) width: u8,
}

/// A complete code for symbols that occur `counts` times.
pub(super) fn codes(counts: &[u32]) -> Vec<Code> {
    let mut counts = counts.to_vec();
    // Decoders refuse an incomplete code, and a complete one has at least two symbols.
    counts[..2].iter_mut().for_each(|count| *count = 1.max(*count));
    let mut codes = loop {
        let codes = widths(&counts);
        if codes.iter().all(|code| code.width <= MAX_WIDTH) {
            break codes;
        }
        // Counts that are closer together give a flatter tree.
        counts.iter_mut().for_each(|count| *count = count.div_ceil(2));
    };
    let mut next = 0u32;
    for width in 1..=MAX_WIDTH {
        for code in codes.iter_mut().filter(|code| code.width == width) {
            code.bits = (next.reverse_bits() >> (32 - width)) as u16;
            next += 1;
        }
        next *= 2;
    }
    codes
}

/// Codes that have only their width: their depth in the Huffman tree.
fn widths(counts: &[u32]) -> Vec<Code> {
    let used = counts.iter().enumerate().filter(|&(_, &count)| count > 0);
    let mut roots: BinaryHeap<_> = used.map(|(node, &count)| Reverse((count, node))).collect();
    let mut parents = vec![None; counts.len()];
    while let (Some(Reverse(left)), Some(Reverse(right))) = (roots.pop(), roots.pop()) {
        let node = parents.len();
        (parents[left.1], parents[right.1]) = (Some(node), Some(node));
        parents.push(None);
        roots.push(Reverse((left.0 + right.0, node)));
    }
    let mut codes = vec![Code::default(); parents.len()];
    for (node, parent) in parents.into_iter().enumerate().rev() {
        codes[node].width = parent.map_or(0, |parent| codes[parent].width + 1);
    }
    codes.truncate(counts.len());
    codes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_are_complete_and_within_the_limit() {
        let doubling: Vec<u32> = (0..25).map(|power| 1 << power).collect();
        for counts in [&doubling[..], &[0; 30], &[0, 0, 9], &[7; 286]] {
            let widths = codes(counts).into_iter().map(|code| code.width).filter(|&w| w > 0);
            assert_eq!(widths.map(|width| 1 << (MAX_WIDTH - width)).sum::<u32>(), 1 << MAX_WIDTH);
        }
    }
}

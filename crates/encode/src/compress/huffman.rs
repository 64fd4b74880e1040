//! Canonical Huffman codes, as deflate defines them.

/// A code with its first bit lowest.
#[derive(Clone, Copy)]
pub(super) struct Code {
    pub(super) bits: u32,
    pub(super) width: u32,
}

/// A code of at most `max_width` bits for each symbol, even one whose count is zero.
pub(super) fn codes(counts: &[u32], max_width: u32) -> Vec<Code> {
    let mut order: Vec<_> = (0..counts.len()).collect();
    order.sort_unstable_by_key(|&symbol| counts[symbol]);
    // Rare symbols that count for more give a flatter tree.
    let mut least = 1 + (counts.iter().sum::<u32>() >> (max_width - 1));
    let widths = loop {
        let widths = depths(order.iter().map(|&symbol| counts[symbol].max(least)).collect());
        if widths[0] <= max_width {
            break widths;
        }
        least *= 2;
    };
    let mut codes = vec![Code { bits: 0, width: 0 }; counts.len()];
    // For each width, its next code, with the first bit highest.
    let mut next = [0u32; 16];
    for (&symbol, &width) in order.iter().zip(&widths) {
        codes[symbol].width = width;
        next[width as usize] = next[width as usize].wrapping_add(1 << (32 - width));
    }
    next.iter_mut().fold(0u32, |first, next| first.wrapping_add(std::mem::replace(next, first)));
    for code in &mut codes {
        let next = &mut next[code.width as usize];
        code.bits = next.reverse_bits();
        *next = next.wrapping_add(1 << (32 - code.width));
    }
    codes
}

/// The depth of each leaf in the Huffman tree for ascending `weights`. The first is the deepest.
fn depths(mut weights: Vec<u32>) -> Vec<u32> {
    let leaves = weights.len();
    let mut parents = vec![0; 2 * leaves - 1];
    // Inner nodes are made in ascending order too, so the lightest node heads one of two queues.
    let (mut leaf, mut inner) = (0, leaves);
    for node in leaves..parents.len() {
        let mut weight = 0;
        for _ in 0..2 {
            let is_leaf = leaf < leaves && (inner == node || weights[leaf] <= weights[inner]);
            let child = if is_leaf { &mut leaf } else { &mut inner };
            weight += weights[*child];
            parents[*child] = node;
            *child += 1;
        }
        weights.push(weight);
    }
    let mut depths = vec![0; parents.len()];
    (0..parents.len() - 1).rev().for_each(|node| depths[node] = depths[parents[node]] + 1);
    depths.truncate(leaves);
    depths
}

#[cfg(test)]
#[test]
fn codes_are_complete_and_within_the_limit() {
    let doubling: Vec<u32> = (0..25).map(|power| 1 << power).collect();
    for counts in [&doubling[..], &[0; 30], &[0, 0, 9], &[7; 286]] {
        for limit in [11, 15] {
            let shares = codes(counts, limit).into_iter().map(|code| 1 << (limit - code.width));
            assert_eq!(shares.sum::<u32>(), 1 << limit);
        }
    }
}

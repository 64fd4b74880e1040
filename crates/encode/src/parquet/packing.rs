//! Unsigned numbers in a fixed number of bits each, lowest bits first.

/// The bits that hold every number up to `most`.
pub(super) fn width_of(most: u64) -> usize {
    (u64::BITS - most.leading_zeros()) as usize
}

/// Appends `values` in `width` bits each, with zeros up to a multiple of eight values.
pub(super) fn pack<T: Copy + Default + Into<u64>>(values: &[T], width: usize, out: &mut Vec<u8>) {
    macro_rules! by_width {
        ($($width:literal)*) => {
            match width {
                $($width if $width <= 8 * size_of::<T>() => pack_in::<T, $width> as fn(&_, &mut _),)*
                _ => return assert_eq!(width, 0, "values are no wider than their type"),
            }
        };
    }
    let pack = by_width!(
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
    );
    let (groups, rest) = values.as_chunks();
    pack(groups, out);
    if !rest.is_empty() {
        pack(&[std::array::from_fn(|at| rest.get(at).copied().unwrap_or_default())], out);
    }
}

/// With the width known, each value is one shift by a constant.
fn pack_in<T: Copy + Into<u64>, const WIDTH: usize>(groups: &[[T; 8]], out: &mut Vec<u8>) {
    let start = out.len();
    out.reserve(groups.len() * WIDTH + 8);
    for (done, group) in groups.iter().enumerate() {
        let mut words = [0u64; 9];
        for (index, &value) in group.iter().enumerate() {
            let (word, shift) = (index * WIDTH / 64, index * WIDTH % 64);
            words[word] |= value.into() << shift;
            if shift + WIDTH > 64 {
                words[word + 1] |= value.into() >> (64 - shift);
            }
        }
        out.extend_from_slice(words.map(u64::to_le_bytes)[..WIDTH.div_ceil(8)].as_flattened());
        out.truncate(start + (done + 1) * WIDTH);
    }
}

//! Bytes of values, as both decoders and encoders handle them.

/// Appends `source[start..end]`. Copying `WIDTH` bytes and dropping some is the faster way.
#[inline(always)]
pub fn append<const WIDTH: usize>(source: &[u8], start: usize, end: usize, out: &mut Vec<u8>) {
    match source[start..].first_chunk::<WIDTH>() {
        Some(wide) if end - start <= wide.len() => {
            let length = out.len() + end - start;
            out.extend_from_slice(wide);
            out.truncate(length);
        }
        _ => out.extend_from_slice(&source[start..end]),
    }
}

/// A big-endian two's complement number, without the bytes that only repeat its sign.
pub fn trim_sign(mut bytes: &[u8]) -> &[u8] {
    while let [0, ..0x80, ..] | [0xff, 0x80..=0xff, ..] = bytes {
        bytes = &bytes[1..];
    }
    bytes
}

/// The first `count` bytes of a little-endian `word`, with zeros for the others.
#[inline(always)]
pub fn first_bytes(word: u128, count: usize) -> u128 {
    static MASKS: [u128; 17] = {
        let (mut masks, mut count) = ([u128::MAX; 17], 0);
        while count < 16 {
            masks[count] = (1 << (8 * count)) - 1;
            count += 1;
        }
        masks
    };
    word & MASKS[count.min(16)]
}

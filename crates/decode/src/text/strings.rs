//! JSON strings, 32 bytes at a time.

use fearless_simd::{Level, Simd, dispatch, mask8x32, prelude::*, u8x32};

use super::{
    Tape,
    lanes::{firsts_of_pairs, keep, load, low_bits, padded},
};

/// The bytes that one step looks at.
const STEP: usize = 32;

/// How many of the first bytes are not a quote, a backslash or a control character.
#[inline]
pub(crate) fn plain_length(bytes: &[u8; STEP]) -> usize {
    dispatch!(Level::baseline(), simd => {
        let bytes = u8x32::load_array_ref(simd, bytes);
        let others = ends_string(bytes) | bytes.simd_eq(b'\\');
        (others.to_bitmask() as u32).trailing_zeros() as usize
    })
}

#[inline(always)]
fn ends_string<S: Simd>(bytes: u8x32<S>) -> mask8x32<S> {
    // Flipping bit 1 moves the quote to 0x20, next to the control characters.
    (bytes ^ 2).simd_le(0x20)
}

/// The position of the first quote, backslash or control character from `at` on, or of the end.
#[inline(always)]
pub(super) fn plain_end(bytes: &[u8], mut at: usize) -> usize {
    loop {
        let length = match bytes[at..].first_chunk() {
            Some(step) => plain_length(step),
            None => plain_length(&padded(&bytes[at..], 0)),
        };
        if length < STEP {
            return at + length;
        }
        at += STEP;
    }
}

/// Where the reading of a string stopped.
pub(super) enum Ending {
    /// At its closing quote. Half a surrogate pair is valid JSON, but not Unicode.
    Closed { is_unicode: bool },
    /// Where something else was expected.
    Expected(&'static str),
}

/// Reads on in a string from `at`, and if it is to `RESOLVE` it, appends what it stands for.
#[inline(never)]
pub(super) fn read_escaped<const RESOLVE: bool>(
    bytes: &[u8],
    at: usize,
    out: &mut Tape,
) -> (usize, Ending) {
    dispatch!(Level::new(), simd => read_with::<RESOLVE, _>(simd, bytes, at, out))
}

#[inline(always)]
fn read_with<const RESOLVE: bool, S: Simd>(
    simd: S,
    bytes: &[u8],
    mut at: usize,
    out: &mut Tape,
) -> (usize, Ending) {
    let mut is_unicode = true;
    loop {
        at = pass_usual::<RESOLVE, _>(simd, bytes, at, out);
        match bytes.get(at) {
            Some(b'"') => return (at, Ending::Closed { is_unicode }),
            Some(b'\\') => {}
            _ => return (at, Ending::Expected("the string's closing quote")),
        }
        while bytes.get(at) == Some(&b'\\') {
            let Some((letter, length)) = escape(&bytes[at..]) else {
                return (at, Ending::Expected("a valid escape"));
            };
            match letter {
                None => is_unicode = false,
                Some(it) if RESOLVE => {
                    let end = out.len() + it.encode_utf8(out.room(4)).len();
                    out.set_len(end);
                }
                Some(_) => {}
            }
            at += length;
        }
    }
}

/// Moves past plain text and the usual escapes of two bytes, without a branch for each.
#[inline(always)]
fn pass_usual<const RESOLVE: bool, S: Simd>(
    simd: S,
    bytes: &[u8],
    mut at: usize,
    out: &mut Tape,
) -> usize {
    loop {
        let text = load(simd, bytes, at);
        let (backslashes, n, r, t) =
            (text.simd_eq(b'\\'), text.simd_eq(b'n'), text.simd_eq(b'r'), text.simd_eq(b't'));
        let usual =
            (backslashes | n | r | t | text.simd_eq(b'"') | text.simd_eq(b'/')).to_bitmask();
        let escapes = u64::from(firsts_of_pairs(backslashes.to_bitmask() as u32));
        let escaped = escapes << 1;
        let stops = (ends_string(text).to_bitmask() & !escaped) | (escaped & !usual) >> 1;
        let length = (stops | 1 << STEP).trailing_zeros() as usize;
        if RESOLVE {
            let of = |byte| u8x32::splat(simd, byte);
            let meant = n.select(of(b'\n'), r.select(of(b'\r'), t.select(of(b'\t'), text)));
            let resolved = mask8x32::from_bitmask(simd, escaped).select(meant, text);
            let end = out.len()
                + keep(simd, resolved, (!escapes & low_bits(length)) as u32, out.room(STEP));
            out.set_len(end);
        }
        if stops != 0 {
            return at + length;
        }
        at += STEP;
    }
}

/// The character of the escape that `text` starts with, and its length. A surrogate pair is one
/// escape, and half of one has no character.
#[inline]
fn escape(text: &[u8]) -> Option<(Option<char>, usize)> {
    let letter = match *text.get(1)? {
        b'u' => return code_point(text),
        same @ (b'"' | b'\\' | b'/') => same.into(),
        b'b' => '\x08',
        b'f' => '\x0c',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => return None,
    };
    Some((Some(letter), 2))
}

/// The value of the `\u` escape that `text` starts with.
fn code_unit(text: &[u8]) -> Option<u32> {
    hex(text.strip_prefix(b"\\u")?, 4)
}

/// The value of the first `count` bytes, if they are hexadecimal digits.
#[inline]
pub(crate) fn hex(digits: &[u8], count: usize) -> Option<u32> {
    let mut digits = digits.get(..count)?.iter().map(|&digit| char::from(digit).to_digit(16));
    digits.try_fold(0, |value, digit| Some(value << 4 | digit?))
}

fn code_point(text: &[u8]) -> Option<(Option<char>, usize)> {
    let unit = code_unit(text)?;
    if (0xd800..0xdc00).contains(&unit)
        && let Some(low @ 0xdc00..0xe000) = code_unit(&text[6..])
    {
        return Some((char::from_u32(0x1_0000 + ((unit - 0xd800) << 10) + (low - 0xdc00)), 12));
    }
    Some((char::from_u32(unit), 6))
}

/// Hands checked JSON to `write` in pieces, without the white space between its tokens.
pub(crate) fn compact(json: &str, mut write: impl FnMut(&[u8])) {
    let bytes = json.as_bytes();
    let (mut start, mut at) = (0, 0);
    while let Some(&byte) = bytes.get(at) {
        if byte == b'"' {
            at = plain_end(bytes, at + 1);
            while bytes[at] == b'\\' {
                at = plain_end(bytes, at + 2);
            }
        } else if byte <= b' ' {
            write(&bytes[start..at]);
            start = at + 1;
        }
        at += 1;
    }
    write(&bytes[start..]);
}

/// `text` as a JSON string.
pub(crate) fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

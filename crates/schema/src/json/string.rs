//! JSON strings.

use std::borrow::Cow;

use base64::{Engine, engine::general_purpose::STANDARD};
use bucketline_core::{Error, Result};
use serde::de::IgnoredAny;

use crate::append;

fn is_special(byte: u8) -> bool {
    (byte < 0x20) | (byte == b'"') | (byte == b'\\')
}

/// Whether `text` can go between quotes as it is.
pub(super) fn is_plain(text: &[u8]) -> bool {
    // The inner loop has no early exit, so that it compiles to vector instructions.
    text.chunks(512).all(|part| !part.iter().fold(false, |found, &byte| found | is_special(byte)))
}

/// Writes UTF-8 `text` in quotes, with escapes.
pub(super) fn write(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    let mut start = 0;
    while let Some(at) = find_special(text, start) {
        append::<32>(text, start, at, out);
        match text[at] {
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            b'\t' => out.extend_from_slice(b"\\t"),
            byte @ (b'"' | b'\\') => out.extend_from_slice(&[b'\\', byte]),
            byte => {
                out.extend_from_slice(b"\\u00");
                out.extend_from_slice(&hex(byte));
            }
        }
        start = at + 1;
    }
    out.extend_from_slice(&text[start..]);
    out.push(b'"');
}

/// Writes what comes before the value of an object's member at `position`.
pub(super) fn write_key(position: usize, name: &str, out: &mut Vec<u8>) {
    out.extend((position > 0).then_some(b','));
    write(name.as_bytes(), out);
    out.push(b':');
}

/// The first byte from `at` on that needs an escape. Looks at eight bytes at a time.
fn find_special(text: &[u8], mut at: usize) -> Option<usize> {
    let each = |byte: u8| u64::from_ne_bytes([byte; 8]);
    // Sets the top bit of the first byte below `limit`, and of no earlier one.
    let below = |word: u64, limit: u8| word.wrapping_sub(each(limit)) & !word & each(0x80);
    while let Some(bytes) = text[at..].first_chunk() {
        let word = u64::from_le_bytes(*bytes);
        let found = below(word, 0x20) | below(word ^ each(b'"'), 1) | below(word ^ each(b'\\'), 1);
        if found != 0 {
            return Some(at + found.trailing_zeros() as usize / 8);
        }
        at += 8;
    }
    text[at..].iter().position(|&byte| is_special(byte)).map(|offset| at + offset)
}

/// Writes the JSON that `text` holds, on one line. Other text is written as a string.
pub(super) fn write_json(text: &[u8], out: &mut Vec<u8>) {
    if serde_json::from_slice::<IgnoredAny>(text).is_err() {
        return write(text, out);
    }
    // In valid JSON, a line end can only be white space.
    let unbroken = |&byte: &u8| if matches!(byte, b'\n' | b'\r') { b' ' } else { byte };
    out.extend(text.trim_ascii().iter().map(unbroken));
}

/// What a JSON `string`, given with its quotes, holds. It is copied only if it has an escape.
#[inline]
pub fn unquote(string: &[u8]) -> Result<Cow<'_, [u8]>> {
    if !string.contains(&b'\\') {
        return Ok(string[1..string.len() - 1].into());
    }
    let text: String = serde_json::from_slice(string)
        .map_err(|cause| Error::data(format!("a string is not valid Unicode: {cause}")))?;
    Ok(text.into_bytes().into())
}

pub(super) fn write_base64(bytes: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    out.extend_from_slice(STANDARD.encode(bytes).as_bytes());
    out.push(b'"');
}

pub(super) fn write_hex(bytes: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    out.extend(bytes.iter().flat_map(|&byte| hex(byte)));
    out.push(b'"');
}

fn hex(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)])
}

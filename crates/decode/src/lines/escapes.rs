use std::borrow::Cow;

use memchr::{memchr, memchr2};

use crate::text::hex;

/// Where `wanted` first stands in `text` without an `escape` before it.
pub(crate) fn find_unescaped(text: &[u8], wanted: &[u8], escape: u8) -> Option<usize> {
    let (&first, mut at) = (wanted.first()?, 0);
    loop {
        at += memchr2(first, escape, text.get(at..)?)?;
        // Where a quote is its own escape, it ends the text unless it is doubled.
        if text[at] == escape && (escape != first || text.get(at + 1) == Some(&first)) {
            at += 2;
        } else if text[at..].starts_with(wanted) {
            return Some(at);
        } else {
            at += 1;
        }
    }
}

/// Resolves the escapes that loggers write. Any other stays as it is written, and so does all of
/// `text` if its `\xHH` escapes do not spell UTF-8.
pub(crate) fn unescape(text: &str, escape: u8, quote: u8) -> Cow<'_, str> {
    let (mut rest, mut out) = (text.as_bytes(), Vec::new());
    while let Some(at) = memchr(escape, rest) {
        out.extend_from_slice(&rest[..at]);
        rest = &rest[at + 1..];
        rest = &rest[push_escaped(rest, escape, quote, &mut out)..];
    }
    if out.is_empty() {
        return text.into();
    }
    out.extend_from_slice(rest);
    String::from_utf8(out).map_or(text.into(), Cow::Owned)
}

/// Writes what an escape before `rest` stands for. Gives the bytes of `rest` that it used.
fn push_escaped(rest: &[u8], escape: u8, quote: u8, out: &mut Vec<u8>) -> usize {
    let (byte, used) = match rest {
        [byte, ..] if [escape, quote].contains(byte) => (*byte, 1),
        [b'n', ..] => (b'\n', 1),
        [b'r', ..] => (b'\r', 1),
        [b't', ..] => (b'\t', 1),
        [b'b', ..] => (8, 1),
        [b'v', ..] => (11, 1),
        [b'x', digits @ ..] if let Some(byte) = hex(digits, 2) => (byte as u8, 3),
        [b'u', digits @ ..] if let Some(letter) = hex(digits, 4).and_then(char::from_u32) => {
            out.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes());
            return 5;
        }
        _ => (escape, 0),
    };
    out.push(byte);
    used
}

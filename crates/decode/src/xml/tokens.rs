//! The smallest parts of XML, for the framer and the parser alike.

use memchr::{memchr, memmem};

/// What a `<` starts.
pub(super) enum Markup<'a> {
    Open {
        name: &'a [u8],
        attributes: &'a [u8],
        is_empty: bool,
    },
    Close(&'a [u8]),
    Cdata(&'a [u8]),
    Doctype,
    /// A comment or a processing instruction.
    Remark,
}

/// The markup that `bytes` start with, and its length. `None` if it has not ended yet.
#[inline]
pub(super) fn markup(bytes: &[u8]) -> Option<(Markup<'_>, usize)> {
    let until = |from, end: &[u8]| Some(from + memmem::find(&bytes[from..], end)? + end.len());
    match bytes.get(1)? {
        b'/' => {
            let end = bytes.iter().position(|&byte| byte == b'>')?;
            Some((Markup::Close(bytes[2..end].trim_ascii_end()), end + 1))
        }
        b'?' => Some((Markup::Remark, until(2, b"?>")?)),
        b'!' if bytes.starts_with(b"<!--") => Some((Markup::Remark, until(4, b"-->")?)),
        b'!' if bytes.starts_with(b"<![CDATA[") => {
            let end = until(9, b"]]>")?;
            Some((Markup::Cdata(&bytes[9..end - 3]), end))
        }
        b'!' => Some((Markup::Doctype, declarations(bytes, |_| ())?)),
        _ => {
            let name_end = 1 + name_length(&bytes[1..]);
            let end = find_unquoted(bytes, name_end, |byte| byte == b'>')?;
            let is_empty = bytes[end - 1] == b'/';
            let attributes = &bytes[name_end..end - usize::from(is_empty)];
            Some((Markup::Open { name: &bytes[1..name_end], attributes, is_empty }, end + 1))
        }
    }
}

/// The length of the name that `bytes` start with.
#[inline]
pub(super) fn name_length(bytes: &[u8]) -> usize {
    const IN_NAMES: [bool; 256] = {
        let (mut table, mut at) = ([false; 256], 0);
        while at < table.len() {
            let byte = at as u8;
            table[at] =
                byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b':' | b'-' | b'.' | 128..);
            at += 1;
        }
        table
    };
    bytes.iter().position(|&byte| !IN_NAMES[usize::from(byte)]).unwrap_or(bytes.len())
}

#[inline]
fn find_unquoted(bytes: &[u8], mut at: usize, is_wanted: impl Fn(u8) -> bool) -> Option<usize> {
    loop {
        match *bytes.get(at)? {
            quote @ (b'"' | b'\'') => at += memchr(quote, &bytes[at + 1..])? + 2,
            byte if is_wanted(byte) => return Some(at),
            _ => at += 1,
        }
    }
}

/// Hands over the declarations inside the `<!DOCTYPE` that `bytes` start with. Gives its length.
pub(super) fn declarations<'a>(bytes: &'a [u8], mut visit: impl FnMut(&'a [u8])) -> Option<usize> {
    let mut at = 2;
    loop {
        at = find_unquoted(bytes, at, |byte| matches!(byte, b'<' | b'>'))?;
        let rest = &bytes[at..];
        let length = match rest {
            [b'>', ..] => return Some(at + 1),
            [_, b'?', ..] | [_, b'!', b'-', b'-', ..] => markup(rest)?.1,
            _ => find_unquoted(rest, 1, |byte| byte == b'>')? + 1,
        };
        visit(&rest[..length]);
        at += length;
    }
}

/// Takes the quoted text that `text` starts with, after any white space. Also gives what follows.
pub(super) fn quoted(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_ascii_start();
    let quote = text.bytes().next().filter(|quote| b"\"'".contains(quote))?;
    let end = 1 + memchr(quote, &text.as_bytes()[1..])?;
    Some((&text[1..end], &text[end + 1..]))
}

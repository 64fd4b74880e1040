//! Steps through the members of JSON text that is known to be valid, and builds nothing.

use std::borrow::Cow;

use memchr::memchr2;

use super::unquote;

/// The members of an object, each as its name and the text of its value. Other values have none.
#[inline]
pub fn members(object: &[u8]) -> impl Iterator<Item = (Cow<'_, [u8]>, &[u8])> {
    let mut rest = object.trim_ascii_start().strip_prefix(b"{").unwrap_or_default();
    std::iter::from_fn(move || {
        let start = rest.iter().position(|byte| matches!(byte, b'"' | b'}'))?;
        let (length, is_escaped) = string_length(&rest[start..])?;
        let (name, after) = rest[start..].split_at(length);
        let after = after.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start();
        let value;
        (value, rest) = after.split_at(value_length(after)?);
        Some((if is_escaped { text(name) } else { name[1..length - 1].into() }, value))
    })
}

/// The value at `path` inside `value`. Of members with the same name, the last counts.
pub fn descend<'a>(value: &'a [u8], path: &[String]) -> Option<&'a [u8]> {
    path.iter().try_fold(value, |object, step| {
        members(object).filter(|(name, _)| **name == *step.as_bytes()).last().map(|(_, it)| it)
    })
}

/// What a string holds, or any other value as it is written. So are escapes that spell no Unicode.
#[inline]
pub fn text(value: &[u8]) -> Cow<'_, [u8]> {
    match value {
        [b'"', inner @ .., b'"'] => unquote(value).unwrap_or(inner.into()),
        _ => value.into(),
    }
}

/// The length of the string that opens `text`, with its quotes, and whether it holds an escape.
#[inline]
fn string_length(text: &[u8]) -> Option<(usize, bool)> {
    let (mut at, mut is_escaped) = (1, false);
    text.first().filter(|first| **first == b'"')?;
    loop {
        at += memchr2(b'"', b'\\', text.get(at..)?)?;
        if text[at] == b'"' {
            return Some((at + 1, is_escaped));
        }
        (at, is_escaped) = (at + 2, true);
    }
}

#[inline]
fn value_length(text: &[u8]) -> Option<usize> {
    match text.first()? {
        b'"' => string_length(text).map(|(length, _)| length),
        b'{' | b'[' => nested_length(text),
        _ => text.iter().position(|byte| matches!(byte, b',' | b'}' | ..=b' ')),
    }
}

#[inline]
fn nested_length(text: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (0, 0_usize);
    loop {
        match text.get(at)? {
            b'"' => at += string_length(&text[at..])?.0 - 1,
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return Some(at + 1),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

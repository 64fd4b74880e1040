//! Access logs of Apache, and of the servers that write as it does.

mod format;
mod time;

use std::borrow::Cow;

pub use format::LogFormat;
use format::{Content, Field};

use crate::lines::{Cell, LineParser, find_unescaped, unescape};

impl LogFormat {
    /// Whether `line` is written in this format.
    pub(crate) fn matches(&self, line: &str) -> bool {
        self.read(line, &mut Vec::new()).is_ok()
    }
}

impl LineParser for LogFormat {
    fn read<'a>(&'a self, line: &'a str, cells: &mut Vec<Cell<'a>>) -> Result<(), String> {
        let mismatch = |place: &str| format!("the line does not match --apache-format {place}");
        let line = line.trim_end_matches([' ', '\r']);
        let mut rest = line.strip_prefix(&self.start).ok_or_else(|| mismatch("at its start"))?;
        for (count, field) in (1..).zip(&self.fields) {
            let at_field = || mismatch(&format!("at the field {:?}", field.names[0]));
            let next = self.fields.get(count);
            let may_end = next.is_none() || self.short == Some(count);
            rest = field.read(rest, next, may_end, cells).ok_or_else(at_field)?;
            if rest.is_empty() && self.short == Some(count) {
                break;
            }
            rest = rest.strip_prefix(&field.after).ok_or_else(at_field)?;
        }
        if rest.is_empty() { Ok(()) } else { Err(mismatch("after its last field")) }
    }
}

impl Field {
    /// Adds the cells of the field that `text` starts with, and gives what follows it.
    fn read<'a>(
        &'a self,
        text: &'a str,
        next: Option<&Self>,
        may_end: bool,
        cells: &mut Vec<Cell<'a>>,
    ) -> Option<&'a str> {
        let name = &*self.names[0];
        if let Content::Time(format) = &self.content {
            let time = time::read(format, text)?;
            cells.push(Cell::inferred(name, Some(time.instant.into()), &[]));
            cells.push(Cell::text(&self.names[1], Some(time.offset.into())));
            return text.get(time.length..);
        }
        let (raw, rest) = text.split_at(self.end(text, next).or(may_end.then_some(text.len()))?);
        let value = match raw {
            "-" => None,
            "\"\"" => Some(""),
            _ => Some(raw),
        };
        if self.content == Content::Number {
            let is_numeric = |byte: u8| byte.is_ascii_digit() || byte == b'.';
            if value.is_some_and(|it| it.is_empty() || !it.bytes().all(is_numeric)) {
                return None;
            }
            cells.push(Cell::inferred(name, value.map(Cow::from), &[]));
            return Some(rest);
        }
        let unescaped = |raw| unescape(raw, b'\\', b'"');
        cells.push(Cell::text(name, value.map(unescaped)));
        if self.content == Content::Request {
            let parts = value.and_then(request_parts).unwrap_or_default();
            let parts = self.names[1..].iter().zip(parts);
            cells.extend(parts.map(|(name, part)| Cell::text(name, part.map(unescaped))));
        }
        Some(rest)
    }

    /// Where the text after the field starts.
    fn end(&self, text: &str, next: Option<&Self>) -> Option<usize> {
        if let (true, Some(query)) = (self.after.is_empty(), next) {
            let end = query.end(text, None).unwrap_or(text.len());
            return Some(text[..end].find('?').unwrap_or(end));
        }
        let mut start = 0;
        if let Content::Clock(words @ 2..) = self.content {
            let last = text.split_whitespace().nth(words - 1)?;
            start = last.as_ptr().addr() - text.as_ptr().addr();
        }
        Some(start + find_unescaped(&text.as_bytes()[start..], self.after.as_bytes(), b'\\')?)
    }
}

/// The method, path and protocol of a request line, if it is one.
fn request_parts(request: &str) -> Option<[Option<&str>; 3]> {
    let (method, target) = request.split_once(' ')?;
    let is_method = !method.is_empty() && method.bytes().all(|it| matches!(it, b'A'..=b'Z' | b'-'));
    let (path, protocol) = match target.rsplit_once(' ') {
        Some((path, protocol)) if protocol.starts_with("HTTP/") => (path, Some(protocol)),
        _ => (target, None),
    };
    is_method.then_some([Some(method), Some(path), protocol])
}

//! Multipart bodies, as uploads and batches use them.

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue};
use memchr::memmem;

use crate::wire::{Call, Outcome, Refusal};

pub(super) struct Part {
    pub headers: HeaderMap,
    pub body: Bytes,
}

pub(super) fn malformed() -> Refusal {
    Refusal::invalid("Malformed multipart body.")
}

/// The parts of a request's body. Lines end as the first boundary's does, with CRLF or LF.
pub(super) fn parts(call: &Call) -> Outcome<Vec<Part>> {
    let parameter = call.header("content-type").and_then(|kind| kind.split_once("boundary="));
    let boundary = parameter.and_then(|(_, rest)| rest.split(';').next()).ok_or_else(malformed)?;
    let marker = format!("--{}", boundary.trim().trim_matches('"'));
    let start = memmem::find(&call.body, marker.as_bytes()).ok_or_else(malformed)?;
    let mut rest = call.body.slice(start + marker.len()..);
    let newline = if rest.starts_with(b"\r\n") { "\r\n" } else { "\n" };
    let separator = format!("{newline}{marker}");
    let mut parts = Vec::new();
    while !rest.starts_with(b"--") {
        let end = memmem::find(&rest, separator.as_bytes()).ok_or_else(malformed)?;
        parts.push(after_first_line(rest.slice(..end))?.1);
        rest = rest.slice(end + separator.len()..);
    }
    Ok(parts)
}

/// Splits a message into its first line, and the headers and body that follow.
pub(super) fn after_first_line(mut message: Bytes) -> Outcome<(String, Part)> {
    let mut next_line = || {
        let end = memchr::memchr(b'\n', &message).map_or(message.len(), |end| end + 1);
        String::from_utf8_lossy(&message.split_to(end)).trim_end().to_owned()
    };
    let first = next_line();
    let mut headers = HeaderMap::new();
    for line in std::iter::repeat_with(next_line).take_while(|line| !line.is_empty()) {
        let (name, value) = line.split_once(':').ok_or_else(malformed)?;
        let name = HeaderName::try_from(name).map_err(|_| malformed())?;
        let value = HeaderValue::from_bytes(value.trim().as_bytes()).map_err(|_| malformed())?;
        headers.try_append(name, value).map_err(|_| malformed())?;
    }
    Ok((first, Part { headers, body: message }))
}

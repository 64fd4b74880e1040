//! Takes off a field what is not part of its value.

use super::Dialect;
use crate::table::Span;

/// Without the carriage return before the end of its row.
#[inline(always)]
pub(super) fn without_return(field: Span, text: &[u8], dialect: Dialect) -> Span {
    let end = field.range().end;
    let has_return =
        !field.is_blank() && text[end - 1] == b'\r' && text.get(end) != Some(&dialect.delimiter);
    Span::new(field.start(), field.len() - usize::from(has_return))
}

/// Without the quotes around it, in a dialect that has no spaces outside them.
#[inline(always)]
pub(super) fn without_quotes(field: Span, text: &[u8], quote: u8) -> Span {
    if !field.is_blank() && text[field.start()] == quote {
        return Span::new(field.start() + 1, field.len() - 2).quoted();
    }
    field
}

/// Without its quotes and the spaces around them, or else [`trimmed`].
pub(super) fn without_spaces(field: Span, text: &[u8], dialect: Dialect, end_too: bool) -> Span {
    if field.is_blank() {
        return field;
    }
    let bytes = &text[field.range()];
    let is_kept = |byte: &u8| *byte != b' ' || dialect.quote == Some(b' ');
    match (bytes.iter().position(is_kept), bytes.iter().rposition(is_kept)) {
        (Some(first), Some(last)) if Some(bytes[first]) == dialect.quote => {
            Span::new(field.start() + first + 1, last - first - 1).quoted()
        }
        _ => trimmed(field, text, end_too),
    }
}

/// Without the white space at its start, and perhaps that at its end.
pub(super) fn trimmed(field: Span, text: &[u8], end_too: bool) -> Span {
    let rest = text[field.range()].trim_ascii_start();
    let length = if end_too { rest.trim_ascii_end().len() } else { rest.len() };
    Span::new(field.range().end - rest.len(), length)
}

/// A field as a name or a sample: with nothing around it.
pub(super) fn bare(field: Span, text: &[u8], dialect: Dialect) -> Span {
    let field = without_return(field, text, dialect);
    match dialect.quote {
        _ if dialect.is_spaced => without_spaces(field, text, dialect, true),
        Some(quote) => without_quotes(field, text, quote),
        None => field,
    }
}

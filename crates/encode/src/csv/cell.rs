//! One field of a CSV line.

use arrow_array::{Array, StringArray, cast::AsArray};
use arrow_schema::{DataType, Field};
use bucketline_core::Result;
use bucketline_schema::{
    Kind,
    json::{Binary, Writer, writer},
};
use memchr::memchr_iter;

use super::Formulas;
use crate::json::unquote;

/// Writes the fields of one column.
pub(super) struct Column<'a> {
    name: &'a str,
    formulas: Formulas,
    values: Values<'a>,
}

enum Values<'a> {
    Strings(&'a StringArray),
    /// Numbers, booleans and times, whose text has nothing to quote.
    Simple(Writer<'a>),
    /// Binary, and strings in other layouts.
    Text(Writer<'a>),
    /// Nested values, and JSON text with its strings.
    Json(Writer<'a>, Option<&'a StringArray>),
}

impl<'a> Column<'a> {
    pub(super) fn new(field: &'a Field, array: &'a dyn Array, formulas: Formulas) -> Result<Self> {
        let writer = || writer(field, array, Binary::Base64);
        let values = match (Kind::of(field), array.as_string_opt()) {
            (Kind::Plain(_), Some(strings)) => Values::Strings(strings),
            (Kind::Plain(plain), _) if plain.is_primitive() || plain == DataType::Boolean => {
                Values::Simple(writer()?)
            }
            (Kind::Plain(_), _) => Values::Text(writer()?),
            (_, strings) => Values::Json(writer()?, strings),
        };
        Ok(Self { name: field.name(), formulas, values })
    }

    #[inline]
    pub(super) fn write(&self, row: usize, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        match &self.values {
            Values::Strings(strings) if strings.is_null(row) => return Ok(()),
            Values::Strings(strings) => return self.text(strings.value(row).as_bytes(), out),
            Values::Simple(write) | Values::Text(write) | Values::Json(write, _) => write(row, out),
        }
        match (&self.values, out[start]) {
            // Of all JSON values, only null starts with this letter.
            (Values::Json(_, Some(strings)), b'n') if strings.is_valid(row) => {}
            (_, b'n') => out.truncate(start),
            (Values::Simple(_), b'"') => {
                let end = out.len() - 1;
                out.copy_within(start + 1..end, start);
                out.truncate(end - 1);
            }
            (Values::Simple(_), _) => {}
            (values, _) => {
                if matches!(values, Values::Text(_)) {
                    unquote(start, out)?;
                }
                self.text(&out.split_off(start), out)?;
            }
        }
        Ok(())
    }

    fn text(&self, text: &[u8], out: &mut Vec<u8>) -> Result<()> {
        write_text(text, self.name, self.formulas, out)
    }
}

#[inline]
pub(super) fn write_text(
    text: &[u8],
    column: &str,
    formulas: Formulas,
    out: &mut Vec<u8>,
) -> Result<()> {
    let is_escaped = formulas.escapes(text, column)?;
    if !is_escaped && !needs_quotes(text) {
        out.extend_from_slice(text);
        return Ok(());
    }
    out.extend_from_slice(if is_escaped { b"\"'" } else { b"\"" });
    // Each quote ends one piece and starts the next, which doubles it.
    let mut start = 0;
    for quote in memchr_iter(b'"', text) {
        out.extend_from_slice(&text[start..=quote]);
        start = quote;
    }
    out.extend_from_slice(&text[start..]);
    out.push(b'"');
    Ok(())
}

/// The bytes that end a field, and those that readers may take for the delimiter.
const SPECIAL: [bool; 256] = {
    let (mut table, mut rest) = ([false; 256], b"\",\n\r\t;|".as_slice());
    while let [byte, others @ ..] = rest {
        table[*byte as usize] = true;
        rest = others;
    }
    table
};

/// Quotes also tell the empty string from null, and keep what readers strip from a field's ends.
#[inline]
fn needs_quotes(text: &[u8]) -> bool {
    matches!(text, [] | [b' ' | b'#', ..] | [.., b' '] | [0xef, 0xbb, 0xbf, ..])
        || text.iter().fold(false, |found, &byte| found | SPECIAL[usize::from(byte)])
}

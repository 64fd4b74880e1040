//! What formats of lines share: a parser turns each record into named cells, and this module does
//! the rest.

mod escapes;
mod records;

use std::{borrow::Cow, sync::Arc};

use bucketline_core::{Position, Result};
pub(crate) use escapes::{find_unescaped, unescape};
use memchr::{memchr, memrchr};
use records::LineRecords;

use crate::{
    block::Blocks,
    text::{self, Framer, Stream, Text},
};

/// One value of a record.
pub(crate) struct Cell<'a> {
    pub name: Cow<'a, str>,
    pub value: Option<Cow<'a, str>>,
    /// Whether the format says that it is text, so that no type is inferred from it.
    pub is_text: bool,
}

impl<'a> Cell<'a> {
    pub fn text(name: impl Into<Cow<'a, str>>, value: Option<Cow<'a, str>>) -> Self {
        Self { name: name.into(), value, is_text: true }
    }

    /// A cell whose type is inferred. It is null if it is one of the words `nulls`.
    pub fn inferred(
        name: impl Into<Cow<'a, str>>,
        value: Option<Cow<'a, str>>,
        nulls: &[String],
    ) -> Self {
        let value = value.filter(|value| !nulls.iter().any(|word| word == value));
        Self { name: name.into(), value, is_text: false }
    }
}

/// Reads the records of one format. Lines come without their line end.
pub(crate) trait LineParser: Send + Sync + 'static {
    /// Whether a line of white space is a record.
    const KEEPS_BLANKS: bool = false;

    /// Adds the cells of `record`, or says what is wrong with it.
    fn read<'a>(&'a self, record: &'a str, cells: &mut Vec<Cell<'a>>) -> Result<(), String>;

    /// Whether each line is a record, whatever it holds.
    fn is_line_by_line(&self) -> bool {
        true
    }

    /// Whether a record ends with `line`.
    fn ends(&self, _line: &[u8]) -> bool {
        true
    }

    /// Whether a record begins with `line`, even if the one before it has not ended.
    fn begins(&self, _line: &[u8]) -> bool {
        false
    }

    /// Whether a record begins with every line that has this `start`.
    fn surely_begins(&self, _start: &[u8]) -> bool {
        false
    }
}

pub(crate) fn open(mut stream: Stream, parser: impl LineParser, from: Position) -> Result<Blocks> {
    stream.skip_bom()?;
    Ok(text::blocks(stream, LineFramer { parser: Arc::new(parser), scanned: 0 }, from))
}

struct LineFramer<P> {
    parser: Arc<P>,
    /// The lines that end in this many bytes hold no boundary.
    scanned: usize,
}

impl<P: LineParser> Framer for LineFramer<P> {
    type Records = LineRecords<P>;

    /// Looks from the back, so that it usually tests only the last line or few.
    fn cut(&mut self, bytes: &[u8]) -> usize {
        let scanned = std::mem::replace(&mut self.scanned, bytes.len()).min(bytes.len());
        let mut end = memrchr(b'\n', &bytes[scanned..]).map_or(0, |at| scanned + at + 1);
        while end > scanned {
            let start = memrchr(b'\n', &bytes[..end - 1]).map_or(0, |at| at + 1);
            let line = without_line_end(&bytes[start..end]);
            if self.parser.ends(line) {
                return end;
            } else if self.parser.begins(line) {
                return start;
            }
            end = start;
        }
        0
    }

    fn last_cut(&self, rest: &[u8]) -> usize {
        let last_line = memrchr(b'\n', rest).map(|at| at + 1);
        last_line.filter(|&at| self.parser.surely_begins(&rest[at..])).unwrap_or(rest.len())
    }

    fn records(&mut self, text: Text) -> Self::Records {
        self.scanned = 0;
        LineRecords { text, parser: self.parser.clone() }
    }

    fn forget(&mut self, length: usize) -> bool {
        self.scanned -= length;
        self.parser.is_line_by_line()
    }
}

/// The first line of `bytes`, with its line end.
fn first_line(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr(b'\n', bytes).map_or(bytes.len(), |at| at + 1)]
}

fn without_line_end(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").map_or(line, |line| line.strip_suffix(b"\r").unwrap_or(line))
}

/// The length of the record that `bytes` start with, with its line end.
fn record_length(parser: &impl LineParser, bytes: &[u8]) -> usize {
    let mut length = 0;
    while length < bytes.len() {
        let line = first_line(&bytes[length..]);
        if length > 0 && parser.begins(without_line_end(line)) {
            break;
        }
        length += line.len();
        if parser.ends(without_line_end(line)) {
            break;
        }
    }
    length
}

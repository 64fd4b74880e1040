use memchr::memrchr_iter;

use super::{JsonRecords, marks::Marks, width::Width};
use crate::text::{Cursor, Framer, Text};

/// Whether text that starts with `head` is an array of records. `None` if more text could tell.
///
/// It is, unless it is a series of arrays that do not hold objects: there each array is a record.
pub(super) fn wraps_records(head: &[u8]) -> Option<bool> {
    let head = head.trim_ascii_start();
    if *head.first()? != b'[' {
        return Some(false);
    }
    if matches!(head[1..].trim_ascii_start().first()?, b'{' | b']') {
        return Some(true);
    }
    let mut cursor = Cursor::new(head.utf8_chunks().next()?.valid(), usize::MAX);
    (cursor.skip(0).is_ok() && !cursor.is_at_end()).then_some(false)
}

/// Follows brackets and strings only as far as it takes to find where records end.
#[derive(Default)]
pub(crate) struct JsonFramer {
    wrapped: bool,
    /// Whether bad records are rejected, so that a cut must not fall inside one.
    rejects: bool,
    /// Where scanning goes on. After a backslash it may be one past the end.
    scanned: usize,
    /// Whether it is, so that the byte before it is still to be seen. That may end a line.
    is_ahead: bool,
    depth: usize,
    in_string: bool,
    in_array: bool,
    /// Whether the last cut was inside the array.
    cut_in_array: bool,
    /// Whether the cut before that was.
    block_in_array: bool,
    /// Whether the last call found a boundary.
    has_cut: bool,
    /// Whether it stops where the first array closes.
    is_one_array: bool,
    width: Width,
    /// Whether `width` has seen the current block.
    is_sampled: bool,
}

impl JsonFramer {
    pub fn new(wrapped: bool, rejects: bool) -> Self {
        Self { wrapped, rejects, ..Self::default() }
    }

    pub fn for_one_array(rejects: bool) -> Self {
        Self { is_one_array: true, ..Self::new(true, rejects) }
    }

    /// Whether the last cut closed the array.
    pub fn is_done(&self) -> bool {
        self.has_cut && !self.cut_in_array
    }

    /// The end of the record at the start of `bytes`, by brackets and strings alone.
    ///
    /// Outside an array, a line that starts with a bracket is taken to start the next record.
    pub fn first_end(bytes: &[u8], wrapped: bool, in_array: bool) -> usize {
        let mut framer = Self { in_array, depth: in_array.into(), ..Self::new(wrapped, true) };
        let ends = |&at: &usize| {
            let starts_anew = bytes[at] == b'\n' && matches!(bytes.get(at + 1), Some(b'{' | b'['));
            framer.mark(bytes, at) || (starts_anew && !framer.in_array)
        };
        Marks::new(bytes, 0, is_mark).find(ends).map_or(bytes.len(), |at| at + 1)
    }

    fn last_boundary(&mut self, bytes: &[u8]) -> usize {
        let (mut cut, mut from) = (0, self.scanned - usize::from(self.is_ahead));
        if !self.wrapped
            && let Some(line) = last_record_line(bytes, self.scanned)
        {
            (cut, from, self.scanned, self.depth, self.in_string) = (line, line, line, 0, false);
        }
        for at in Marks::new(bytes, from, is_mark) {
            if self.mark(bytes, at) {
                (cut, self.cut_in_array) = (at + 1, self.in_array);
                if self.is_one_array && !self.in_array {
                    break;
                }
            }
        }
        self.is_ahead = self.scanned > bytes.len();
        self.scanned = self.scanned.max(bytes.len()) - cut;
        cut
    }

    /// Takes note of one mark. Says whether a block may end after it.
    #[inline(always)]
    fn mark(&mut self, bytes: &[u8], at: usize) -> bool {
        let byte = bytes[at];
        match byte {
            // No string holds a line end. Cutting here brings the error to light at once.
            b'\n' if self.in_string => {
                self.in_string = false;
                return self.depth == 0 || !self.rejects;
            }
            b'\n' => return self.depth == 0,
            _ if at < self.scanned => {}
            b'\\' if self.in_string => self.scanned = at + 2,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => {}
            b',' => return self.in_array && self.depth == 1,
            b'{' | b'[' => {
                self.in_array |= self.wrapped && self.depth == 0 && byte == b'[';
                self.depth += 1;
            }
            b'}' | b']' => {
                self.depth = self.depth.saturating_sub(1);
                self.in_array &= self.depth > 0;
                return self.depth == 0;
            }
            _ => {}
        }
        false
    }
}

#[inline(always)]
fn is_mark(byte: u8) -> bool {
    let is_bracket = (byte | 0x20 == b'{') | (byte | 0x20 == b'}');
    is_bracket | (byte == b'"') | (byte == b'\\') | (byte == b',') | (byte == b'\n')
}

/// The start of the last line past `from` that opens a value where none can be awaited.
///
/// Inside a list or an object a comma, colon or `[` would come first, so this starts a record.
fn last_record_line(bytes: &[u8], from: usize) -> Option<usize> {
    let from = from.saturating_sub(1);
    let mut ends = memrchr_iter(b'\n', bytes.get(from..)?).map(|at| from + at + 1);
    ends.find(|&at| {
        matches!(bytes[at..], [b'{' | b'[', ..])
            && !matches!(bytes[..at].trim_ascii_end(), [] | [.., b',' | b':' | b'['])
    })
}

impl Framer for JsonFramer {
    type Records = JsonRecords;

    fn cut(&mut self, bytes: &[u8]) -> usize {
        self.is_sampled = self.is_sampled || self.width.sample(bytes);
        loop {
            let end = self.width.reach(bytes, self.scanned);
            let cut = self.last_boundary(&bytes[..end]);
            if cut > 0 || end == bytes.len() {
                self.has_cut = cut > 0;
                return cut;
            }
        }
    }

    fn records(&mut self, text: Text) -> JsonRecords {
        if !self.has_cut {
            // A saved position is a boundary, even one that only the bytes after it reveal.
            (self.scanned, self.depth) = (0, self.in_array.into());
            (self.is_ahead, self.in_string) = (false, false);
        }
        let in_array = std::mem::replace(&mut self.block_in_array, self.cut_in_array);
        self.is_sampled = false;
        let decoded_size = self.width.decoded_size(&text.bytes);
        JsonRecords { text, wrapped: self.wrapped, in_array, decoded_size }
    }

    fn nesting(&self) -> u32 {
        self.cut_in_array.into()
    }

    fn unfinished(&self) -> Option<&'static str> {
        self.in_array.then_some("invalid JSON: the input ends before its array is closed")
    }

    fn forget(&mut self, length: usize) -> bool {
        self.scanned -= length;
        true
    }
}

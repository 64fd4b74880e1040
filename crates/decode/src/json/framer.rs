use memchr::{memchr_iter, memrchr_iter};

use super::JsonRecords;
use crate::text::{Cursor, Framer, Marks, Text};

/// About the most objects in a block. Decoded, each takes room in every column, even in those that
/// it lacks, so tiny records with many different keys take far more memory than their text.
const MAX_BLOCK_OBJECTS: usize = 6000;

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
    /// Where scanning goes on. After a backslash it may be one past the end.
    scanned: usize,
    depth: usize,
    in_string: bool,
    in_array: bool,
    /// Whether the last cut was inside the array.
    cut_in_array: bool,
    /// Whether the cut before that was.
    block_in_array: bool,
}

impl JsonFramer {
    pub fn new(wrapped: bool) -> Self {
        Self { wrapped, ..Self::default() }
    }

    fn last_boundary(&mut self, bytes: &[u8]) -> usize {
        let mut cut = 0;
        if !self.wrapped
            && let Some(line) = last_record_line(bytes, self.scanned)
        {
            (cut, self.scanned, self.depth, self.in_string) = (line, line, 0, false);
        }
        let is_mark = |byte: u8| {
            let is_bracket = (byte | 0x20 == b'{') | (byte | 0x20 == b'}');
            is_bracket | (byte == b'"') | (byte == b'\\') | (byte == b',') | (byte == b'\n')
        };
        for at in Marks::new(bytes, self.scanned, is_mark) {
            if at < self.scanned {
                continue;
            } else if bytes[at] == b'\\' {
                self.scanned = at + 2;
            } else if self.step(bytes[at]) {
                (cut, self.cut_in_array) = (at + 1, self.in_array);
            }
        }
        self.scanned = self.scanned.max(bytes.len()) - cut;
        cut
    }

    /// Takes note of one mark. Says whether a block may end after it.
    #[inline(always)]
    fn step(&mut self, byte: u8) -> bool {
        match byte {
            b'"' => self.in_string = !self.in_string,
            // No string holds a line end. Cutting here brings the error to light at once.
            b'\n' if self.in_string => return true,
            _ if self.in_string => {}
            b',' => return self.in_array && self.depth == 1,
            b'\n' => return self.depth == 0,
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

/// Where the text from `from` on has opened a block's worth of objects, or else its end.
fn reach(bytes: &[u8], from: usize) -> usize {
    let (mut end, mut objects) = (from.min(bytes.len()), 0);
    while end < bytes.len() && objects < MAX_BLOCK_OBJECTS {
        let stripe = &bytes[end..bytes.len().min(end + 8192)];
        objects += memchr_iter(b'{', stripe).count();
        end += stripe.len();
    }
    end
}

/// The start of the last line past `from` that opens a value just after one was closed.
///
/// Inside a list or an object a comma would come between them, so this is between two records.
fn last_record_line(bytes: &[u8], from: usize) -> Option<usize> {
    let mut ends = memrchr_iter(b'\n', bytes.get(from..)?).map(|at| from + at + 1);
    ends.find(|&at| {
        matches!(bytes[at..], [b'{' | b'[', ..])
            && matches!(bytes[..at], [.., b'}' | b']', b'\n'] | [.., b'}' | b']', b'\r', b'\n'])
    })
}

impl Framer for JsonFramer {
    type Records = JsonRecords;

    fn cut(&mut self, bytes: &[u8]) -> usize {
        loop {
            let end = reach(bytes, self.scanned);
            let cut = self.last_boundary(&bytes[..end]);
            if cut > 0 || end == bytes.len() {
                return cut;
            }
        }
    }

    fn records(&mut self, text: Text) -> JsonRecords {
        let in_array = std::mem::replace(&mut self.block_in_array, self.cut_in_array);
        JsonRecords { text, wrapped: self.wrapped, in_array }
    }

    fn unfinished(&self) -> Option<&'static str> {
        self.in_array.then_some("invalid JSON: the input ends before its array is closed")
    }
}

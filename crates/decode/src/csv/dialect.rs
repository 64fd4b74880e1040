use bucketline_core::{Error, Result};
use memchr::memchr_iter;

use super::{Field, rows};
use crate::text::Stream;

/// The delimiters that are found without being named. A tie goes to the earlier.
const CANDIDATES: [u8; 4] = *b"\t,;|";

/// The lines that decide when the first holds more than one candidate.
const SAMPLE_LINES: usize = 20;

/// The bytes that end fields and rows. A `\r` before the end of a row is dropped.
#[derive(Clone, Copy, Default)]
pub(super) struct Dialect {
    pub delimiter: u8,
    pub newline: u8,
}

impl Dialect {
    /// Looks at no more lines than it must, and at the same ones however the input arrives.
    pub fn detect(stream: &mut Stream, delimiter: Option<u8>, is_named_tsv: bool) -> Result<Self> {
        let head = stream.head(|head| first_line(head).1.is_some())?;
        let (marks, newline) = first_line(head);
        let with = |delimiter| Self { delimiter, newline: newline.unwrap_or(b'\n') };
        let found: Vec<_> = CANDIDATES.into_iter().filter(|it| marks.contains(it)).collect();
        Ok(match (delimiter, &found[..]) {
            (Some(it), _)
                if !it.is_ascii() || it.is_ascii_alphanumeric() || b"\"\r\n.".contains(&it) =>
            {
                return Err(Error::config(
                    "--delimiter must be an ASCII character, and not a letter, digit, dot, quote or line end",
                ));
            }
            (Some(delimiter), _) => with(delimiter),
            _ if is_named_tsv && found.first().is_none_or(|&first| first == b'\t') => with(b'\t'),
            (_, []) => with(b','),
            (_, &[only]) => with(only),
            (_, &[first, ..]) => {
                let end = |head: &[u8]| memchr_iter(with(first).newline, head).nth(SAMPLE_LINES);
                let head = stream.head(|head| end(head).is_some())?;
                let sample = &head[..end(head).map_or(head.len(), |at| at + 1)];
                let best = found.iter().rev().map(|&it| with(it)).max_by_key(|it| it.score(sample));
                best.unwrap_or(with(first))
            }
        })
    }

    /// Ranks by how many rows in a run have the first row's width, then by tab, then by that width.
    fn score(self, sample: &[u8]) -> (usize, bool, usize) {
        let (mut rows, mut fields) = (rows(sample, self), [Field::default()]);
        let (mut even, mut width) = (0, None);
        while rows.at < sample.len()
            && let Ok(count) = rows.read(&mut fields)
        {
            if count > 1 && *width.get_or_insert(count) == count {
                even += 1;
            } else if !fields[0].is_blank_row(count, sample) {
                break;
            }
        }
        (even, self.delimiter == b'\t', width.unwrap_or_default())
    }
}

/// The candidates outside quotes in the first line that is not empty, and the byte that ends it.
fn first_line(head: &[u8]) -> (Vec<u8>, Option<u8>) {
    let (mut marks, mut is_open, mut before) = (Vec::new(), false, None);
    let start = head.iter().take_while(|byte| matches!(byte, b'\r' | b'\n' | b' ')).count();
    for (at, &byte) in head.iter().enumerate().skip(start) {
        let may_open = before.is_none_or(|it: u8| it == b'"' || CANDIDATES.contains(&it));
        match byte {
            b'"' => is_open = !is_open && may_open,
            _ if is_open => {}
            b'\n' => return (marks, Some(b'\n')),
            b'\r' if head.get(at + 1).is_some_and(|next| !matches!(next, b'\n' | b'\r')) => {
                return (marks, Some(b'\r'));
            }
            _ if CANDIDATES.contains(&byte) => marks.push(byte),
            _ => {}
        }
        before = Some(byte);
    }
    (marks, None)
}

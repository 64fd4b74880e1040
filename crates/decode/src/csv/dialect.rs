use bucketline_core::{Error, Result};
use memchr::memchr_iter;

use super::rows::rows;
use crate::{CsvOptions, text::Stream};

/// The delimiters that are found without being named. A tie goes to the earlier.
const CANDIDATES: [u8; 4] = *b"\t,;|";

/// The lines that decide when the first holds more than one candidate.
const SAMPLE_LINES: usize = 20;

/// The bytes that end fields and rows. A `\r` before the end of a row is dropped.
#[derive(Clone, Copy, Default)]
pub(super) struct Dialect {
    pub delimiter: u8,
    pub newline: u8,
    pub quote: Option<u8>,
    pub comment: Option<u8>,
    /// Whether spaces may stand outside the quotes of a field.
    pub is_spaced: bool,
}

impl Dialect {
    /// The dialect of the first line from byte `start` on, given any `delimiter` that is known.
    ///
    /// Looks at no more lines than it must, and at the same ones however the input arrives.
    pub fn detect(
        stream: &mut Stream,
        start: usize,
        options: &CsvOptions,
        delimiter: Option<u8>,
        is_named_tsv: bool,
    ) -> Result<Self> {
        let (quote, comment, is_spaced) = (options.quote, options.comment, options.trim);
        let base = Self { delimiter: b',', newline: b'\n', quote, comment, is_spaced };
        let line = |head: &[u8]| base.first_line(head.get(start..).unwrap_or_default());
        let (marks, newline) = line(stream.head(|head| line(head).1.is_some())?);
        let with = |delimiter| Self { delimiter, newline: newline.unwrap_or(b'\n'), ..base };
        let found: Vec<_> = CANDIDATES
            .into_iter()
            .filter(|&it| marks.contains(&it) && Some(it) != comment)
            .collect();
        let dialect = match (delimiter, &found[..]) {
            (Some(delimiter), _) => with(delimiter),
            _ if is_named_tsv && found.first().is_none_or(|&first| first == b'\t') => with(b'\t'),
            (_, []) => with(b','),
            (_, &[only]) => with(only),
            (_, &[first, ..]) => {
                let end = |head: &[u8]| {
                    memchr_iter(with(first).newline, &head[start..]).nth(SAMPLE_LINES)
                };
                let head = stream.head(|head| end(head).is_some())?;
                let sample = &head[start..end(head).map_or(head.len(), |at| start + at + 1)];
                let best = found.iter().rev().map(|&it| with(it)).max_by_key(|it| it.score(sample));
                best.unwrap_or(with(first))
            }
        };
        dialect.check().map(|()| dialect)
    }

    /// The same dialect in a form that lets the compiler leave out what most files do not need.
    #[inline(always)]
    pub fn as_usual(self) -> Option<Self> {
        match self {
            Self { quote: Some(quote), comment: None, is_spaced: false, .. } => {
                Some(Self { quote: Some(quote), comment: None, is_spaced: false, ..self })
            }
            _ => None,
        }
    }

    fn check(self) -> Result<()> {
        let marks = [
            ("--delimiter", Some(self.delimiter)),
            ("--quote", self.quote),
            ("--comment", self.comment),
        ];
        for (at, &(flag, mark)) in marks.iter().enumerate() {
            let is_taken = mark.is_some() && marks[..at].iter().any(|other| other.1 == mark);
            if is_taken || mark.is_some_and(|it| !can_mark(it)) {
                return Err(Error::config(format!(
                    "{flag} must be an ASCII character that has no other role, \
                     and not a letter, digit, dot or line end"
                )));
            }
        }
        Ok(())
    }

    /// Ranks by how many rows in a run have the first row's width, then by tab, then by that width.
    fn score(self, sample: &[u8]) -> (usize, bool, usize) {
        let (mut even, mut width) = (0, None);
        for (row, _) in rows(sample, self, 0).map_while(Result::ok) {
            if row.count > 1 && *width.get_or_insert(row.count) == row.count {
                even += 1;
            } else if row.count > 1 || !sample[row.range].trim_ascii().is_empty() {
                break;
            }
        }
        (even, self.delimiter == b'\t', width.unwrap_or_default())
    }

    /// The candidates outside quotes in the first line that is neither empty nor a comment, and the
    /// byte that ends it.
    fn first_line(self, head: &[u8]) -> (Vec<u8>, Option<u8>) {
        let is_end = |byte: &u8| matches!(byte, b'\r' | b'\n');
        let mut start = 0;
        while let Some(&byte) = head.get(start) {
            match byte {
                b'\r' | b'\n' | b' ' => start += 1,
                _ if Some(byte) == self.comment => {
                    start += head[start..].iter().take_while(|it| !is_end(it)).count()
                }
                _ => break,
            }
        }
        let (mut marks, mut is_open, mut may_open) = (Vec::new(), false, true);
        for (at, &byte) in head.iter().enumerate().skip(start) {
            match byte {
                _ if Some(byte) == self.quote => is_open = !is_open && may_open,
                _ if is_open => {}
                b'\n' => return (marks, Some(b'\n')),
                b'\r' if head.get(at + 1).is_some_and(|next| !is_end(next)) => {
                    return (marks, Some(b'\r'));
                }
                b' ' => continue,
                _ if CANDIDATES.contains(&byte) => marks.push(byte),
                _ => {}
            }
            may_open = Some(byte) == self.quote || CANDIDATES.contains(&byte);
        }
        (marks, None)
    }
}

pub(super) fn can_mark(byte: u8) -> bool {
    byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"\r\n.".contains(&byte)
}

//! One column's values in consecutive rows, as places in text that has no types of its own.

use std::borrow::Cow;

use bucketline_schema::Number;

/// Where a cell is, without any quotes around it.
///
/// The low half of the bits is its start, and the high half is one past the byte after it.
#[derive(Clone, Copy)]
pub(crate) struct Span(pub(super) u64);

impl Span {
    /// The longest text that spans can point into, with some empty ones past its end.
    pub const MAX_TEXT: usize = 2_000_000_000;
    pub const NULL: Self = Self::new(0, 0);
    const QUOTED: u64 = 1 << 63;

    #[inline(always)]
    pub const fn new(start: usize, length: usize) -> Self {
        Self::between([start as u32, (start + length + 1) as u32])
    }

    /// A field, from its start and that of the next.
    #[inline(always)]
    pub const fn between([start, next]: [u32; 2]) -> Self {
        Self(start as u64 | (next as u64) << 32)
    }

    #[inline(always)]
    pub fn quoted(self) -> Self {
        Self(self.0 | Self::QUOTED)
    }

    #[inline(always)]
    pub fn start(self) -> usize {
        self.0 as u32 as usize
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.range().end - self.start()
    }

    #[inline(always)]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start()..((self.0 & !Self::QUOTED) >> 32) as usize - 1
    }

    #[inline(always)]
    pub fn is_quoted(self) -> bool {
        self.0 & Self::QUOTED != 0
    }

    /// Whether it has neither text nor quotes.
    #[inline(always)]
    pub fn is_blank(self) -> bool {
        (self.0 >> 32) as usize == self.start() + 1
    }

    /// The text that it stands for, where a `quote` inside quotes is doubled.
    pub fn text(self, text: &str, quote: Option<u8>) -> Cow<'_, str> {
        let cell = &text[self.range()];
        match quote.map(char::from) {
            Some(quote) if self.is_quoted() && cell.contains(quote) => {
                cell.replace(&String::from_iter([quote; 2]), &quote.to_string()).into()
            }
            _ => cell.into(),
        }
    }
}

/// The words that mean null when they are not in quotes.
pub(crate) struct NullWords {
    words: Vec<String>,
    /// For each first byte, a bit for the length of each word, modulo eight.
    lengths: [u8; 256],
    has_number: bool,
}

impl Default for NullWords {
    fn default() -> Self {
        Self { words: Vec::new(), lengths: [0; 256], has_number: false }
    }
}

impl NullWords {
    pub fn new(words: &[String]) -> Self {
        let mut all = Self::default();
        for word in words.iter().filter(|it| !it.is_empty()) {
            all.lengths[usize::from(word.as_bytes()[0])] |= 1 << (word.len() % 8);
            all.has_number |= Number::from_cell(&word.replace(',', ".")).is_some();
            all.words.push(word.clone());
        }
        all
    }

    /// A quick test that no word fails.
    #[inline(always)]
    pub fn may_have(&self, first: u8, length: usize) -> bool {
        self.lengths[usize::from(first)] >> (length % 8) & 1 != 0
    }

    #[inline(always)]
    fn has(&self, text: &[u8], span: Span) -> bool {
        self.may_have(text[span.start()], span.len())
            && self.words.iter().any(|word| word.bytes().eq(text[span.range()].iter().copied()))
    }
}

/// A local way of writing dates or numbers.
pub(crate) trait Spelling {
    /// Appends the standard spelling of `cell`, or else `cell`.
    fn respell(&self, cell: &str, out: &mut String);

    /// If digits alone are a number, the byte that comes before a fraction beyond doubt.
    fn point(&self) -> Option<u8>;
}

/// One column's values in consecutive rows.
#[derive(Clone, Copy)]
pub(crate) struct Cells<'a> {
    pub text: &'a str,
    pub spans: &'a [Span],
    /// The quote, if some cells may hold it doubled.
    pub doubled: Option<u8>,
    pub nulls: &'a NullWords,
    pub spelling: Option<&'a dyn Spelling>,
}

impl<'a> Cells<'a> {
    #[inline(always)]
    pub fn is_null(&self, span: Span) -> bool {
        span.is_blank() || (!span.is_quoted() && self.nulls.has(self.text.as_bytes(), span))
    }

    /// Bytes that start with the cell, if it is in the standard spelling. Those after it allow
    /// wider reads.
    #[inline(always)]
    pub fn source(&self, span: Span) -> Option<&'a [u8]> {
        self.spelling.is_none().then(|| &self.text.as_bytes()[span.start()..])
    }

    /// The byte before a fraction, if every cell that looks like a number with it is one.
    pub fn point(&self) -> Option<u8> {
        self.spelling.map_or(Some(b'.'), Spelling::point).filter(|_| !self.nulls.has_number)
    }

    /// A cell that is not null, as its file has it.
    pub fn written(&self, span: Span) -> Cow<'a, str> {
        span.text(self.text, self.doubled)
    }

    /// The standard spelling of a `written` cell, for which it may use `room`.
    pub fn standard<'b>(&self, written: &'b str, room: &'b mut String) -> &'b str {
        let Some(spelling) = self.spelling else { return written };
        room.clear();
        spelling.respell(written, room);
        room
    }
}

//! The JSON grammar. Other formats use it for cells that hold JSON.

use arrow_buffer::MutableBuffer;
use bucketline_schema::Number;

use super::append_prefix;
use crate::table::{Step, Stop};

/// A position in JSON text. `depth` arguments count the lists and objects that are open.
pub(crate) struct Cursor<'a> {
    text: &'a str,
    pub at: usize,
    max_depth: usize,
    /// The last string that had escapes, without them.
    unescaped: MutableBuffer,
    /// The closing brackets that `skip` awaits, other than the innermost.
    closers: Vec<u8>,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, max_depth: usize) -> Self {
        Self { text, at: 0, max_depth, unescaped: MutableBuffer::new(0), closers: Vec::new() }
    }

    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The text from `start` up to here.
    #[inline]
    pub fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.at]
    }

    /// Moves past white space and gives the next byte, or zero at the end.
    #[inline(always)]
    pub fn peek(&mut self) -> u8 {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(&byte) if byte > b' ' => return byte,
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                _ => return 0,
            }
        }
    }

    pub fn is_at_end(&mut self) -> bool {
        self.peek() == 0 && self.at == self.text.len()
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.at += 1;
        }
        found
    }

    #[inline(always)]
    pub fn expected(&self, what: &str) -> Stop {
        unexpected(self.rest(), what)
    }

    /// Moves past an opening bracket. Says whether anything comes before `closer`.
    #[inline(always)]
    pub fn enter(&mut self, closer: u8, depth: usize) -> Step<bool> {
        if depth >= self.max_depth {
            return Err(too_deep(self.max_depth));
        }
        self.at += 1;
        Ok(!self.eat(closer))
    }

    /// Moves past the comma or `closer` after an item. Says whether another item follows.
    #[inline(always)]
    pub fn more(&mut self, closer: u8) -> Step<bool> {
        let byte = self.peek();
        if byte != b',' && byte != closer {
            return Err(self.expected(if closer == b'}' { "',' or '}'" } else { "',' or ']'" }));
        }
        self.at += 1;
        Ok(byte == b',')
    }

    /// Reads a key and its colon. `None` is a key that is not Unicode.
    pub fn key(&mut self) -> Step<Option<&str>> {
        let start = self.key_start()?;
        let escaped = self.pass_string::<true>()?;
        let end = self.at;
        self.colon()?;
        Ok(self.content(start, end, escaped))
    }

    #[inline(always)]
    fn key_start(&mut self) -> Step<usize> {
        if self.peek() == b'"' { Ok(self.at) } else { Err(self.expected("a key in quotes")) }
    }

    #[inline(always)]
    fn colon(&mut self) -> Step {
        if self.eat(b':') { Ok(()) } else { Err(self.expected("':'")) }
    }

    /// Reads the string here. `None` is one that holds half a surrogate pair, so is not Unicode.
    #[inline(always)]
    pub fn string(&mut self) -> Step<Option<&str>> {
        let start = self.at;
        let escaped = self.pass_string::<true>()?;
        Ok(self.content(start, self.at, escaped))
    }

    /// Reads the string here if it has no escapes. Gives bytes that start with it, and its length.
    #[inline(always)]
    pub fn plain_string(&mut self) -> Option<(&'a [u8], usize)> {
        let (bytes, start) = (self.text.as_bytes(), self.at + 1);
        let end = plain_end(bytes, start);
        (bytes.get(end) == Some(&b'"')).then(|| {
            self.at = end + 1;
            (&bytes[start..], end - start)
        })
    }

    #[inline(always)]
    fn content(&self, start: usize, end: usize, escaped: bool) -> Option<&str> {
        match escaped {
            true => simdutf8::basic::from_utf8(&self.unescaped).ok(),
            false => Some(&self.text[start + 1..end - 1]),
        }
    }

    /// Checks the string here. Says whether it has escapes, and if so may `RESOLVE` them.
    #[inline(always)]
    fn pass_string<const RESOLVE: bool>(&mut self) -> Step<bool> {
        match self.plain_string() {
            Some(_) => Ok(false),
            None => self.pass_escapes::<RESOLVE>().map(|()| true),
        }
    }

    fn pass_escapes<const RESOLVE: bool>(&mut self) -> Step {
        let (bytes, out) = (self.text.as_bytes(), &mut self.unescaped);
        let mut start = self.at + 1;
        out.clear();
        loop {
            let end = plain_end(bytes, start);
            if RESOLVE {
                append_prefix(out, &bytes[start..], end - start);
            }
            let expected = match bytes[end..] {
                [b'\\', letter, ..] if ESCAPED[usize::from(letter)] != 0 => {
                    if RESOLVE {
                        out.push(ESCAPED[usize::from(letter)]);
                    }
                    start = end + 2;
                    continue;
                }
                [b'"', ..] => {
                    self.at = end + 1;
                    return Ok(());
                }
                [b'\\', ..] => match code_point(&bytes[end..]) {
                    Some((letter, length)) => {
                        match letter {
                            _ if !RESOLVE => {}
                            Some(it) => {
                                out.extend_from_slice(it.encode_utf8(&mut [0; 4]).as_bytes())
                            }
                            None => out.push(NOT_UTF8),
                        }
                        start = end + length;
                        continue;
                    }
                    None => "a valid escape",
                },
                _ => "the string's closing quote",
            };
            self.at = end;
            return Err(self.expected(expected));
        }
    }

    #[inline(always)]
    pub fn number(&mut self) -> Step<Number<'a>> {
        let Some(number) = Number::scan(self.rest()) else { return Err(self.expected("a value")) };
        self.at += number.width();
        Ok(number)
    }

    #[inline(always)]
    pub fn bool(&mut self) -> Step<bool> {
        let rest = self.rest();
        let value = rest.starts_with(b"true");
        if !(value | rest.starts_with(b"false")) {
            return Err(self.expected("a value"));
        }
        self.at += 5 - usize::from(value);
        Ok(value)
    }

    #[inline(always)]
    pub fn null(&mut self) -> Step {
        if !self.rest().starts_with(b"null") {
            return Err(self.expected("a value"));
        }
        self.at += 4;
        Ok(())
    }

    /// Checks the next value, unless it is a list or an object. Says whether it did.
    #[inline(always)]
    pub fn skip_scalar(&mut self) -> Step<bool> {
        match self.peek() {
            b'"' => _ = self.pass_string::<false>()?,
            b't' | b'f' => _ = self.bool()?,
            b'n' => self.null()?,
            b'{' | b'[' => return Ok(false),
            _ => _ = self.number()?,
        }
        Ok(true)
    }

    /// Checks the next value and gives its text. Does not recurse, so any depth limit is safe.
    pub fn skip(&mut self, depth: usize) -> Step<&'a str> {
        self.peek();
        self.closers.clear();
        let (start, mut closer) = (self.at, 0);
        loop {
            if closer == b'}' {
                self.key_start()?;
                self.pass_string::<false>()?;
                self.colon()?;
            }
            if !self.skip_scalar()? {
                let inner = if self.peek() == b'{' { b'}' } else { b']' };
                if self.enter(inner, depth + self.closers.len())? {
                    self.closers.push(std::mem::replace(&mut closer, inner));
                    continue;
                }
            }
            while closer != 0 && !self.more(closer)? {
                closer = self.closers.pop().unwrap_or_default();
            }
            if closer == 0 {
                return Ok(self.since(start));
            }
        }
    }
}

#[cold]
fn unexpected(rest: &[u8], what: &str) -> Stop {
    let found = String::from_utf8_lossy(&rest[..rest.len().min(4)]).chars().next();
    let found = found.map_or("nothing more".into(), |found| format!("{found:?}"));
    Stop::invalid(format!("invalid JSON: expected {what}, found {found}"))
}

#[cold]
fn too_deep(limit: usize) -> Stop {
    Stop::invalid(format!("the record nests more than {limit} deep: raise --max-depth"))
}

/// The position of the first quote, backslash or control character from `at` on, or of the end.
#[inline(always)]
fn plain_end(bytes: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::MAX / 255;
    while let Some(&word) = bytes[at..].first_chunk() {
        let word = u64::from_le_bytes(word);
        // Flipping bit 1 moves the quote to 0x20, next to the control characters.
        let low = (word ^ (ONES * 2)).wrapping_sub(ONES * 0x21);
        let backslash = (word ^ (ONES * b'\\' as u64)).wrapping_sub(ONES);
        let found = (low | backslash) & !word & (ONES << 7);
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at + bytes[at..].iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | 0..0x20)).count()
}

/// Stands for half a surrogate pair among resolved escapes.
const NOT_UTF8: u8 = 0xff;

/// The byte that each letter stands for after a backslash, or zero.
const ESCAPED: [u8; 256] = {
    let (letters, meanings) = (b"\"\\/bfnrt", b"\"\\/\x08\x0c\n\r\t");
    let (mut table, mut at) = ([0; 256], 0);
    while at < letters.len() {
        table[letters[at] as usize] = meanings[at];
        at += 1;
    }
    table
};

/// The value of the `\u` escape that `text` starts with.
fn code_unit(text: &[u8]) -> Option<u32> {
    let hex = text.strip_prefix(b"\\u")?.get(..4)?;
    hex.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)?))
}

/// The character of one `\u` escape or a pair, and their length. Half a pair has no character.
fn code_point(text: &[u8]) -> Option<(Option<char>, usize)> {
    let unit = code_unit(text)?;
    if (0xd800..0xdc00).contains(&unit)
        && let Some(low @ 0xdc00..0xe000) = code_unit(&text[6..])
    {
        return Some((char::from_u32(0x1_0000 + ((unit - 0xd800) << 10) + (low - 0xdc00)), 12));
    }
    Some((char::from_u32(unit), 6))
}

/// Hands checked JSON to `write` in pieces, without the white space between its tokens.
pub(crate) fn compact(json: &str, mut write: impl FnMut(&[u8])) {
    let bytes = json.as_bytes();
    let (mut start, mut at) = (0, 0);
    while let Some(&byte) = bytes.get(at) {
        if byte == b'"' {
            at = plain_end(bytes, at + 1);
            while bytes[at] == b'\\' {
                at = plain_end(bytes, at + 2);
            }
        } else if byte <= b' ' {
            write(&bytes[start..at]);
            start = at + 1;
        }
        at += 1;
    }
    write(&bytes[start..]);
}

/// `text` as a JSON string.
pub(crate) fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

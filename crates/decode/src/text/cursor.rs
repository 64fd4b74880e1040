//! The JSON grammar. Other formats use it for cells that hold JSON.

use bucketline_schema::Number;

use crate::table::{Step, Stop};

/// A position in JSON text. `depth` arguments count the lists and objects that are open.
pub(crate) struct Cursor<'a> {
    text: &'a str,
    pub at: usize,
    max_depth: usize,
    /// The last string that had escapes, without them.
    unescaped: String,
    /// The closing brackets that `skip` awaits, other than the innermost.
    closers: Vec<u8>,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, max_depth: usize) -> Self {
        Self { text, at: 0, max_depth, unescaped: String::new(), closers: Vec::new() }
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
        let escaped = self.skip_string()?;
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
        let escaped = self.skip_string()?;
        Ok(self.content(start, self.at, escaped))
    }

    #[inline(always)]
    fn content(&mut self, start: usize, end: usize, escaped: bool) -> Option<&str> {
        let raw = &self.text[start + 1..end - 1];
        if escaped { unescape(raw, &mut self.unescaped) } else { Some(raw) }
    }

    /// Checks the string here. Says whether it has escapes.
    #[inline(always)]
    fn skip_string(&mut self) -> Step<bool> {
        let bytes = self.text.as_bytes();
        self.at = plain_end(bytes, self.at + 1);
        if bytes.get(self.at) != Some(&b'"') {
            return self.skip_escapes().map(|()| true);
        }
        self.at += 1;
        Ok(false)
    }

    fn skip_escapes(&mut self) -> Step {
        loop {
            let length = match self.rest() {
                [b'"', ..] => break,
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [b'\\', b'u', rest @ ..] if code_unit(rest).is_some() => 6,
                [b'\\', ..] => return Err(self.expected("a valid escape")),
                _ => return Err(self.expected("the string's closing quote")),
            };
            self.at = plain_end(self.text.as_bytes(), self.at + length);
        }
        self.at += 1;
        Ok(())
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
            b'"' => _ = self.skip_string()?,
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
                self.skip_string()?;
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

fn code_unit(hex: &[u8]) -> Option<u32> {
    hex.get(..4)?
        .iter()
        .try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)?))
}

/// Resolves the escapes of a checked string into `out`.
fn unescape<'a>(mut raw: &str, out: &'a mut String) -> Option<&'a str> {
    out.clear();
    loop {
        let (plain, rest) = raw.split_at(plain_end(raw.as_bytes(), 0));
        out.push_str(plain);
        let (letter, length) = match rest.as_bytes() {
            [_, b'u', hex @ ..] => match (code_unit(hex)?, &hex[4..]) {
                (high @ 0xd800..0xdc00, [b'\\', b'u', hex @ ..]) => {
                    let low = code_unit(hex)?.checked_sub(0xdc00).filter(|&low| low < 0x400)?;
                    (char::from_u32(0x1_0000 + ((high - 0xd800) << 10) + low)?, 12)
                }
                (unit, _) => (char::from_u32(unit)?, 6),
            },
            [_, b'b', ..] => ('\u{8}', 2),
            [_, b'f', ..] => ('\u{c}', 2),
            [_, b'n', ..] => ('\n', 2),
            [_, b'r', ..] => ('\r', 2),
            [_, b't', ..] => ('\t', 2),
            [_, byte, ..] => (char::from(*byte), 2),
            _ => return Some(out),
        };
        out.push(letter);
        raw = &rest[length..];
    }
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

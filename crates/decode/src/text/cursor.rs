//! The JSON grammar. Other formats use it for cells that hold JSON.

use bucketline_schema::Number;

use super::{
    Tape,
    strings::{Ending, plain_end, read_escaped},
};
use crate::table::{Step, Stop};

/// A position in JSON text. `depth` arguments count the lists and objects that are open.
pub(crate) struct Cursor<'a> {
    text: &'a str,
    pub at: usize,
    max_depth: usize,
    /// The last string that had escapes, without them.
    unescaped: Tape,
    /// The closing brackets that `skip` awaits, other than the innermost.
    closers: Vec<u8>,
}

/// Where the text of a string is.
enum Content<'a> {
    Plain(&'a str),
    Unescaped,
    NotUnicode,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, max_depth: usize) -> Self {
        Self { text, at: 0, max_depth, unescaped: Tape::default(), closers: Vec::new() }
    }

    /// All the text, also that before it.
    #[inline(always)]
    pub fn bytes(&self) -> &'a [u8] {
        self.text.as_bytes()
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
        self.key_start()?;
        let content = self.read_string()?;
        self.colon()?;
        Ok(self.content(content))
    }

    #[inline(always)]
    fn key_start(&mut self) -> Step {
        if self.peek() == b'"' { Ok(()) } else { Err(self.expected("a key in quotes")) }
    }

    #[inline(always)]
    fn colon(&mut self) -> Step {
        if self.eat(b':') { Ok(()) } else { Err(self.expected("':'")) }
    }

    /// Reads the string here. `None` is one that holds half a surrogate pair, so is not Unicode.
    #[inline(always)]
    pub fn string(&mut self) -> Step<Option<&str>> {
        let content = self.read_string()?;
        Ok(self.content(content))
    }

    #[inline(always)]
    fn read_string(&mut self) -> Step<Content<'a>> {
        if let Some(text) = self.plain_string() {
            return Ok(Content::Plain(text));
        }
        self.unescaped.set_len(0);
        let ending = read_escaped::<true>(self.bytes(), self.at + 1, &mut self.unescaped);
        Ok(if self.end_string(ending)? { Content::Unescaped } else { Content::NotUnicode })
    }

    #[inline(always)]
    fn content(&self, content: Content<'a>) -> Option<&str> {
        match content {
            Content::Plain(text) => Some(text),
            Content::Unescaped => simdutf8::basic::from_utf8(self.unescaped.as_slice()).ok(),
            Content::NotUnicode => None,
        }
    }

    /// Appends the string here to `out`, if it is Unicode. Says whether it is.
    #[inline(always)]
    pub fn append_string(&mut self, out: &mut Tape) -> Step<bool> {
        if let Some(text) = self.plain_string() {
            out.append(text.as_bytes());
            return Ok(true);
        }
        let (before, ending) = (out.len(), read_escaped::<true>(self.bytes(), self.at + 1, out));
        let is_unicode = self.end_string(ending)?;
        if !is_unicode {
            out.set_len(before);
        }
        Ok(is_unicode)
    }

    /// Reads the string here if it has no escapes.
    #[inline(always)]
    fn plain_string(&mut self) -> Option<&'a str> {
        let start = self.at + 1;
        self.skip_plain_string().then(|| &self.text[start..self.at - 1])
    }

    #[inline(always)]
    fn skip_plain_string(&mut self) -> bool {
        let end = plain_end(self.bytes(), self.at + 1);
        let is_plain = self.bytes().get(end) == Some(&b'"');
        if is_plain {
            self.at = end + 1;
        }
        is_plain
    }

    #[inline(always)]
    fn skip_string(&mut self) -> Step {
        if !self.skip_plain_string() {
            let ending = read_escaped::<false>(self.bytes(), self.at + 1, &mut self.unescaped);
            self.end_string(ending)?;
        }
        Ok(())
    }

    /// Moves to where a string ended, and says whether it was Unicode.
    #[inline(always)]
    fn end_string(&mut self, (at, ending): (usize, Ending)) -> Step<bool> {
        self.at = at;
        match ending {
            Ending::Closed { is_unicode } => {
                self.at += 1;
                Ok(is_unicode)
            }
            Ending::Expected(what) => Err(self.expected(what)),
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
            b'"' => self.skip_string()?,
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

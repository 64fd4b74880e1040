use std::str::FromStr;

use bucketline_core::{Error, Result, parse_choice, read_lines};
use memchr::memchr;

/// The fields of a binary record, read from lines of `name: type`.
///
/// The types are `byte`, `short`, `integer` and `long`, each also `unsigned`; `float` and `double`;
/// `string` up to a zero byte; and `string(N)`, `bytes(N)` and `skip(N)` of N bytes.
#[derive(Clone, Debug)]
pub struct BinaryLayout {
    pub(super) fields: Vec<(String, Type)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Type {
    Signed(usize),
    Unsigned(usize),
    Float(usize),
    /// Text that is padded with zero bytes.
    Padded(usize),
    /// Text that ends with a zero byte.
    Terminated,
    Bytes(usize),
    Skip(usize),
}

/// The order of the bytes of a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ByteOrder {
    /// The most significant byte first.
    #[default]
    Big,
    /// The least significant byte first.
    Little,
}

impl FromStr for ByteOrder {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse_choice("byte order", text, &[("big", Self::Big), ("little", Self::Little)])
    }
}

impl Type {
    /// The length of the field that `bytes` start with, if they hold all of it.
    #[inline]
    pub fn length(self, bytes: &[u8]) -> Option<usize> {
        use Type::*;
        match self {
            Terminated => memchr(0, bytes).map(|at| at + 1),
            Signed(size) | Unsigned(size) | Float(size) | Padded(size) | Bytes(size)
            | Skip(size) => (size <= bytes.len()).then_some(size),
        }
    }

    fn parse(text: &str) -> Result<Self> {
        use Type::*;
        if let Some((name, size)) = text.strip_suffix(')').and_then(|it| it.split_once('(')) {
            let choices = [("string", Padded as fn(_) -> _), ("bytes", Bytes), ("skip", Skip)];
            let size = size.trim().parse().ok().filter(|&size| size > 0);
            let size = size.ok_or_else(|| Error::config("a size must be a number from 1"))?;
            return Ok(parse_choice("sized type", name.trim(), &choices)?(size));
        }
        let choices = [
            ("byte", Signed(1)),
            ("short", Signed(2)),
            ("integer", Signed(4)),
            ("long", Signed(8)),
            ("unsigned byte", Unsigned(1)),
            ("unsigned short", Unsigned(2)),
            ("unsigned integer", Unsigned(4)),
            ("unsigned long", Unsigned(8)),
            ("float", Float(4)),
            ("double", Float(8)),
            ("string", Terminated),
        ];
        parse_choice("type", text, &choices)
    }
}

impl BinaryLayout {
    /// The length of the record that `bytes` start with, if they hold all of it.
    pub(super) fn length(&self, bytes: &[u8]) -> Option<usize> {
        self.fields.iter().try_fold(0, |at, (_, it)| Some(at + it.length(&bytes[at..])?))
    }

    fn add(&mut self, line: &str) -> Result<()> {
        let parts = line.rsplit_once(':').map(|(name, it)| (name.trim(), it.trim()));
        let parts = parts.filter(|(name, _)| !name.is_empty());
        let (name, it) = parts.ok_or_else(|| Error::config("expected `name: type`"))?;
        let it = Type::parse(it)?;
        if !matches!(it, Type::Skip(_)) && self.fields.iter().any(|(other, _)| other == name) {
            return Err(Error::config(format!("field {name:?} is named twice")));
        }
        self.fields.push((name.into(), it));
        Ok(())
    }
}

impl FromStr for BinaryLayout {
    type Err = Error;

    /// Blank lines, and lines that start with `#`, are ignored.
    fn from_str(text: &str) -> Result<Self> {
        let mut layout = Self { fields: Vec::new() };
        read_lines(text, |line| layout.add(line))?;
        if layout.fields.iter().all(|(_, it)| matches!(it, Type::Skip(_))) {
            return Err(Error::config("the layout has no fields"));
        }
        Ok(layout)
    }
}

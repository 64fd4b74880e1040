use std::{
    fmt,
    io::{self, Read},
    sync::Arc,
};

use bucketline_core::{Error, ErrorKind, Position, Result};
use bytes::BytesMut;
use memchr::memchr_iter;

use super::{Encoding, Text, encoding::Transcoder, framing::RECORD_MARGIN};
use crate::{Pieces, block::Origin};

/// How much of the start of an object may decide how it is read.
pub const HEAD_SIZE: usize = 64 << 10;

/// Where the bytes of a stream come from.
pub(crate) enum Feed {
    Reader(Box<dyn Read + Send>),
    Pieces(Pieces),
}

impl Read for Feed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Reader(reader) => reader.read(buffer),
            Self::Pieces(pieces) => pieces.read(buffer),
        }
    }
}

/// A reader, and the bytes that were read from it and not yet taken.
pub(crate) struct Stream {
    origin: Arc<Origin>,
    /// `None` once it has ended.
    reader: Option<Feed>,
    /// Damage that was met after the buffered bytes, and is reported once they are used.
    damage: Option<Error>,
    /// The first `filled` bytes are input. The rest is room for more.
    buffer: BytesMut,
    filled: usize,
    /// Whether a second read could stall while whole records wait.
    is_pipe: bool,
    next_size: usize,
    block_size: usize,
    position: Position,
    /// The byte that ends a line.
    pub newline: u8,
}

impl Stream {
    /// `size` is the expected number of bytes, or `None` for a pipe.
    pub fn new(origin: &Arc<Origin>, reader: Feed, size: Option<u64>, block_size: usize) -> Self {
        let block_size = block_size.max(1);
        // One spare byte lets the first fill see the end of a small object.
        let expected = size.map_or(HEAD_SIZE as u64, |size| size.saturating_add(1));
        Self {
            origin: origin.clone(),
            reader: Some(reader),
            damage: None,
            buffer: BytesMut::new(),
            filled: 0,
            is_pipe: size.is_none(),
            next_size: expected.min(block_size as u64) as usize,
            block_size,
            position: Position::default(),
            newline: b'\n',
        }
    }

    pub fn origin(&self) -> &Arc<Origin> {
        &self.origin
    }

    /// The position of the first buffered byte.
    pub fn position(&self) -> Position {
        self.position
    }

    /// That position in a format that is not text, where `records` come before it.
    pub fn after_records(&self, records: u64) -> Position {
        Position { offset: self.position.offset, records, ..Position::default() }
    }

    pub fn buffered(&self) -> &[u8] {
        &self.buffer[..self.filled]
    }

    pub fn has_ended(&self) -> bool {
        self.reader.is_none()
    }

    /// Whether reading more may mean waiting for the producer.
    pub fn is_pipe(&self) -> bool {
        self.is_pipe
    }

    /// Reads more, and says whether there may be any. Damage is left for the next `fill` to report.
    pub fn look_further(&mut self) -> Result<bool> {
        if self.has_ended() {
            return Ok(false);
        }
        match self.fill() {
            Err(error) if self.filled > 0 && self.is_end_of_data(&error) => {
                self.damage = Some(error);
                Ok(false)
            }
            filled => filled.map(|()| true),
        }
    }

    /// Reads until the buffer is full or the input ends. Reads a pipe only once.
    pub fn fill(&mut self) -> Result<()> {
        if let Some(damage) = &self.damage {
            return Err(damage.clone());
        }
        let before = self.filled;
        if self.filled == self.buffer.len() {
            self.grow();
        }
        while let Some(reader) = &mut self.reader {
            match reader.read(&mut self.buffer[self.filled..]) {
                Ok(0) => self.reader = None,
                Ok(count) => self.filled += count,
                Err(error) => {
                    let error = unreadable(&self.origin, &error);
                    if error.kind() != ErrorKind::Data || self.filled == before {
                        return Err(error);
                    }
                    self.damage = Some(error);
                    break;
                }
            }
            if self.is_pipe || self.filled == self.buffer.len() {
                break;
            }
        }
        Ok(())
    }

    fn grow(&mut self) {
        if let Some(Feed::Pieces(pieces)) = &mut self.reader
            && let Some(mut piece) = pieces.take_over(self.filled, self.block_size)
        {
            self.filled = piece.len();
            piece.resize(piece.capacity().min(self.filled + HEAD_SIZE), 0);
            self.buffer = piece;
            return;
        }
        let largest = self.origin.limits.max_record_size.saturating_add(2 * RECORD_MARGIN);
        let doubled = (2 * self.filled).min(largest.max(self.filled + RECORD_MARGIN));
        let mut buffer = BytesMut::zeroed(self.next_size.max(doubled));
        buffer[..self.filled].copy_from_slice(self.buffered());
        self.buffer = buffer;
        self.next_size = self.next_size.saturating_mul(4).min(self.block_size);
    }

    /// The next bytes: `enough` of them, or as many as there are, up to a fixed limit.
    pub fn head(&mut self, enough: impl Fn(&[u8]) -> bool) -> Result<&[u8]> {
        while self.filled < HEAD_SIZE && !enough(self.buffered()) && self.look_further()? {}
        Ok(&self.buffer[..self.filled.min(HEAD_SIZE)])
    }

    /// Whether the bytes before `error` are all that there is: it is damage, or a pipe that was cut.
    fn is_end_of_data(&self, error: &Error) -> bool {
        error.kind() == ErrorKind::Data || (self.is_pipe && error.kind() == ErrorKind::NotFound)
    }

    /// Waits for more bytes only while those that have come match.
    pub fn starts_with(&mut self, magic: &[u8]) -> Result<bool> {
        let head = self.head(|head| head.len() >= magic.len() || !magic.starts_with(head))?;
        Ok(head.starts_with(magic))
    }

    pub fn skip_bom(&mut self) -> Result<()> {
        const BOM: &[u8] = "\u{feff}".as_bytes();
        if self.position.offset == 0 && self.starts_with(BOM)? {
            self.take(BOM.len());
        }
        Ok(())
    }

    /// The same text in UTF-8, if `encoding` or a byte order mark says that it is in another.
    pub fn into_utf8(mut self, encoding: Option<Encoding>) -> Result<Self> {
        let encoding = encoding.unwrap_or(Encoding::UTF_8);
        if encoding == Encoding::UTF_8
            && !self.starts_with(b"\xff\xfe")?
            && !self.starts_with(b"\xfe\xff")?
        {
            return Ok(self);
        }
        let (origin, block_size) = (self.origin.clone(), self.block_size);
        let size = (!self.is_pipe).then_some(2 * self.filled as u64);
        Ok(Self::new(
            &origin,
            Feed::Reader(Box::new(Transcoder::new(self.into_reader(), encoding))),
            size,
            block_size,
        ))
    }

    /// The first `length` buffered bytes as a copy, which leaves them in place.
    pub fn peek(&self, length: usize) -> Text {
        self.text(self.buffer[..length].to_vec().into())
    }

    /// Takes the first `length` buffered bytes, without copying them.
    pub fn take(&mut self, length: usize) -> Text {
        let bytes = self.buffer.split_to(length).freeze();
        let text = self.text(bytes);
        self.filled -= length;
        self.position.offset += length as u64;
        self.position.lines += memchr_iter(self.newline, &text.bytes).count() as u64;
        if let Some(gap) =
            self.origin.gaps.iter().find(|it| it.start.offset == self.position.offset)
        {
            self.position = gap.end;
        }
        text
    }

    /// The start of the next gap, past which nothing may be taken in one piece.
    pub fn next_gap(&self) -> Option<Position> {
        self.origin.gaps.iter().map(|gap| gap.start).find(|it| it.offset > self.position.offset)
    }

    fn text(&self, bytes: bytes::Bytes) -> Text {
        let Position { offset, lines, .. } = self.position;
        Text { bytes, offset, lines_before: lines, newline: self.newline }
    }

    /// The error for the record at the start of the buffer.
    pub fn invalid(&self, cause: impl fmt::Display) -> Error {
        self.origin.invalid(format_args!("line {}: {cause}", self.position.lines + 1))
    }

    /// All bytes that were not taken.
    pub fn into_reader(mut self) -> impl Read + Send {
        self.buffer.truncate(self.filled);
        let rest = match self.damage {
            Some(damage) => Feed::Reader(Box::new(Damaged(damage))),
            None => self.reader.unwrap_or_else(|| Feed::Reader(Box::new(io::empty()))),
        };
        io::Cursor::new(self.buffer).chain(rest)
    }

    /// Hands all bytes that were not taken to `write`.
    pub fn drain(mut self, mut write: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        loop {
            write(self.buffered())?;
            if self.has_ended() {
                return Ok(());
            }
            self.filled = 0;
            self.fill()?;
        }
    }
}

struct Damaged(Error);

impl Read for Damaged {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(self.0.clone().into())
    }
}

/// Faults of the input carry one of our errors. Any other comes from a codec.
pub(crate) fn unreadable(origin: &Origin, error: &io::Error) -> Error {
    Error::inside(error).unwrap_or_else(|| {
        origin.invalid(format_args!("the compressed data is truncated or damaged: {error}"))
    })
}

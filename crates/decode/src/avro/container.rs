//! The file around the records: a header, then blocks that each end with the header's marker.

use std::fmt;

use bucketline_core::{Error, Position, Result};
use bytes::Bytes;

use super::codec::Codec;
use crate::{
    detect::AVRO_MAGIC,
    stored::varint::{LONGEST, signed},
    text::Stream,
};

const MARKER_SIZE: usize = 16;

/// Records of nothing but nulls take no bytes, so a block may list this many more than its size.
const MAX_EMPTY_RECORDS: u64 = 1 << 16;

pub(super) struct Container {
    stream: Stream,
    codec: Codec,
    marker: Bytes,
    rows: u64,
}

impl Container {
    /// Reads the header. Also gives the schema in it.
    pub fn open(stream: Stream) -> Result<(Self, Bytes)> {
        let mut file = Self { stream, codec: Codec::Null, marker: Bytes::new(), rows: 0 };
        if !file.stream.starts_with(AVRO_MAGIC)? {
            return Err(file.stream.origin().invalid("not an Avro container file: check --from"));
        }
        file.take(AVRO_MAGIC.len())?;
        let mut schema = None;
        while let count = file.long()?
            && count != 0
        {
            if count < 0 {
                file.long()?;
            }
            for _ in 0..count.unsigned_abs() {
                let (key, value) = (file.bytes()?, file.bytes()?);
                match &key[..] {
                    b"avro.schema" => schema = Some(value),
                    b"avro.codec" => file.set_codec(&value)?,
                    _ => {}
                }
            }
        }
        file.marker = Bytes::copy_from_slice(&file.take(MARKER_SIZE)?);
        let schema = schema.ok_or_else(|| file.damaged("its header has no schema"))?;
        Ok((file, schema))
    }

    fn set_codec(&mut self, name: &[u8]) -> Result<()> {
        let unknown = || {
            let name = String::from_utf8_lossy(&name[..name.len().min(40)]);
            self.stream.origin().invalid(format_args!("unknown Avro codec {name:?}"))
        };
        self.codec = Codec::named(name).ok_or_else(unknown)?;
        Ok(())
    }

    /// The records in the blocks so far.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The position after them.
    pub fn position(&self) -> Position {
        self.stream.after_records(self.rows)
    }

    /// Passes over the blocks that hold the first `rows` records.
    pub fn skip_to(&mut self, rows: u64) -> Result<()> {
        while self.rows < rows && self.block()?.is_some() {}
        if self.rows != rows {
            return Err(self.stream.origin().invalid("no Avro block ends at the saved position"));
        }
        Ok(())
    }

    /// Whether another block has begun to arrive.
    pub fn has_more(&self) -> bool {
        !self.stream.buffered().is_empty()
    }

    /// Appends the records of the next block that has any. Says whether there was one.
    pub fn read(&mut self, out: &mut Vec<u8>) -> Result<bool> {
        while let Some((count, block)) = self.block()? {
            let start = out.len();
            let fits = self.codec.expand(&block, self.limit(), out);
            if !fits.map_err(|cause| self.damaged(cause))? {
                return Err(self.too_large());
            }
            let size = (out.len() - start) as u64;
            if count > size + MAX_EMPTY_RECORDS || (count == 0 && size > 0) {
                return Err(self.damaged("a block does not hold the records that it lists"));
            } else if count > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The number of records in the next block, and its stored bytes.
    fn block(&mut self) -> Result<Option<(u64, Bytes)>> {
        if self.stream.head(|head| !head.is_empty())?.is_empty() {
            return Ok(None);
        }
        let (count, bytes) = (self.length()?, self.bytes()?);
        if self.take(MARKER_SIZE)? != self.marker {
            return Err(self.damaged("a block does not end with the file's marker"));
        }
        self.rows = self.rows.saturating_add(count).max(self.stream.position().records);
        Ok(Some((count, bytes)))
    }

    fn bytes(&mut self) -> Result<Bytes> {
        let length = usize::try_from(self.length()?).ok().filter(|&it| it <= self.limit());
        self.take(length.ok_or_else(|| self.too_large())?)
    }

    fn length(&mut self) -> Result<u64> {
        u64::try_from(self.long()?).map_err(|_| self.damaged("a length is negative"))
    }

    fn long(&mut self) -> Result<i64> {
        let is_whole = |mut head: &[u8]| head.len() >= LONGEST || signed(&mut head).is_some();
        let head = self.stream.head(is_whole)?;
        let mut rest = head;
        let number = signed(&mut rest);
        // Without a number, this meets the end of the file if that is the cause.
        let length = number.map_or(LONGEST, |_| head.len() - rest.len());
        self.take(length)?;
        number.ok_or_else(|| self.damaged("a number is too long"))
    }

    fn take(&mut self, length: usize) -> Result<Bytes> {
        while self.stream.buffered().len() < length {
            if self.stream.has_ended() {
                return Err(self.damaged("it is truncated"));
            }
            self.stream.fill()?;
        }
        Ok(self.stream.take(length).bytes)
    }

    fn limit(&self) -> usize {
        self.stream.origin().limits.max_record_size
    }

    fn too_large(&self) -> Error {
        self.stream.origin().invalid(format_args!(
            "an Avro block or header is longer than {} bytes: raise --max-record-size",
            self.limit()
        ))
    }

    fn damaged(&self, cause: impl fmt::Display) -> Error {
        self.stream.origin().invalid(format_args!("the Avro file is damaged: {cause}"))
    }
}

use std::{fmt, ops::Range};

use base64::prelude::*;
use bytes::Bytes;

/// An object's bytes, in the pieces that they arrived in: appending and copying move no data.
#[derive(Clone, Default)]
pub(crate) struct Content {
    pub parts: Vec<Bytes>,
    pub size: u64,
    pub crc32c: u32,
}

impl Content {
    pub fn append(&mut self, bytes: Bytes) {
        self.crc32c = crc32c::crc32c_append(self.crc32c, &bytes);
        self.size += bytes.len() as u64;
        self.parts.push(bytes);
    }

    /// The checksum as GCS spells it: big-endian, in base64.
    pub fn encoded_crc32c(&self) -> String {
        BASE64_STANDARD.encode(self.crc32c.to_be_bytes())
    }
}

impl From<Bytes> for Content {
    fn from(bytes: Bytes) -> Self {
        Self { size: bytes.len() as u64, crc32c: crc32c::crc32c(&bytes), parts: vec![bytes] }
    }
}

impl fmt::Debug for Content {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} bytes, CRC32C {:08x}", self.size, self.crc32c)
    }
}

/// The pieces that hold `range` of the concatenated `parts`.
pub(crate) fn slice(parts: &[Bytes], range: Range<u64>) -> Vec<Bytes> {
    let mut offset = 0;
    let overlap = |part: &Bytes| {
        let local = |position: u64| position.saturating_sub(offset).min(part.len() as u64) as usize;
        let (start, end) = (local(range.start), local(range.end));
        offset += part.len() as u64;
        (start < end).then(|| part.slice(start..end))
    };
    parts.iter().filter_map(overlap).collect()
}

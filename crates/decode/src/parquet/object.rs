//! Random access to the bytes of a file.

use std::{
    fmt,
    io::{self, Read},
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, OnceLock},
};

use bucketline_core::{Error, Result};
use bytes::Bytes;

use crate::{Input, block::Origin};

/// The bytes of a Parquet file, wherever they are.
pub(super) struct Object {
    pub origin: Arc<Origin>,
    pub size: u64,
    place: Place,
    /// The first failed read. The Parquet library turns errors into text, which loses their kind.
    fault: OnceLock<Error>,
}

enum Place {
    Memory(Bytes),
    Input(Arc<dyn Input>),
}

/// A range that was asked for. An input may already be fetching it.
pub(super) struct Request {
    pub range: Range<u64>,
    reader: Option<io::Result<Box<dyn Read + Send>>>,
}

impl Object {
    fn new(origin: &Arc<Origin>, size: u64, place: Place) -> Self {
        Self { origin: origin.clone(), size, place, fault: OnceLock::new() }
    }

    pub fn held(origin: &Arc<Origin>, bytes: Bytes) -> Self {
        Self::new(origin, bytes.len() as u64, Place::Memory(bytes))
    }

    pub fn remote(origin: &Arc<Origin>, input: Arc<dyn Input>, size: u64) -> Self {
        Self::new(origin, size, Place::Input(input))
    }

    /// The error for a file that cannot be decoded, unless a failed read is the real cause.
    pub fn damaged(&self, cause: impl fmt::Display) -> Error {
        let invalid = || self.origin.invalid(format_args!("not a valid Parquet file: {cause}"));
        self.fault.get().cloned().unwrap_or_else(invalid)
    }

    /// The Parquet library panics on some damaged files. That is bad input like any other.
    pub fn guard<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(self.damaged("it is damaged")))
    }

    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        self.receive(self.request(range), &[])
    }

    fn holds(&self, range: &Range<u64>) -> bool {
        range.start <= range.end && range.end <= self.size
    }

    pub fn request(&self, range: Range<u64>) -> Request {
        let reader = match &self.place {
            Place::Input(input) if self.holds(&range) => Some(input.open(Some(range.clone()))),
            _ => None,
        };
        Request { range, reader }
    }

    /// The `known` bytes, which lie just before those of the request, and then these.
    pub fn receive(&self, Request { range, reader }: Request, known: &[u8]) -> Result<Bytes> {
        let past_end = || self.damaged("it points past its own end");
        if !self.holds(&range) {
            return Err(past_end());
        }
        let (start, end) = (range.start as usize - known.len(), range.end as usize);
        let fill = |reader: &mut dyn Read| {
            let mut bytes = vec![0; end - start];
            bytes[..known.len()].copy_from_slice(known);
            reader.read_exact(&mut bytes[known.len()..]).map(|()| bytes.into())
        };
        let bytes = match &self.place {
            Place::Memory(bytes) => Ok(bytes.slice(start..end)),
            Place::Input(_) => reader.ok_or_else(past_end)?.and_then(|mut it| fill(&mut it)),
        };
        bytes.map_err(|error| self.fault.get_or_init(|| self.origin.failed(error)).clone())
    }
}

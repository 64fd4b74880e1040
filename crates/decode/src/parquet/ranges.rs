//! Random access to an object with few requests and bounded memory.

use std::{
    fmt,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use bucketline_core::{Error, Result};
use bytes::{Buf, Bytes};
use parquet::{
    errors::ParquetError,
    file::{
        metadata::RowGroupMetaData,
        reader::{ChunkReader, Length},
    },
};

use crate::{Input, block::Origin};

/// The least that one column fetches at a time.
const MIN_STEP: u64 = 16 << 10;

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
    Disk(Mutex<File>),
    Input(Arc<dyn Input>),
}

impl Object {
    fn new(origin: &Arc<Origin>, size: u64, place: Place) -> Self {
        Self { origin: origin.clone(), size, place, fault: OnceLock::new() }
    }

    pub fn held(origin: &Arc<Origin>, bytes: Bytes) -> Self {
        Self::new(origin, bytes.len() as u64, Place::Memory(bytes))
    }

    pub fn spooled(origin: &Arc<Origin>, file: File) -> io::Result<Self> {
        Ok(Self::new(origin, file.metadata()?.len(), Place::Disk(file.into())))
    }

    pub fn remote(origin: &Arc<Origin>, input: Arc<dyn Input>, size: u64) -> Self {
        Self::new(origin, size, Place::Input(input))
    }

    /// The error for a file that cannot be decoded, unless a failed read is the real cause.
    pub fn damaged(&self, cause: impl fmt::Display) -> Error {
        let invalid = || self.origin.invalid(format_args!("not a valid Parquet file: {cause}"));
        self.fault.get().cloned().unwrap_or_else(invalid)
    }

    /// The bytes of `range`, of which the caller already has the first ones in `known`.
    pub fn read(&self, range: Range<u64>, known: &[u8]) -> Result<Bytes> {
        if range.start > range.end || range.end > self.size {
            return Err(self.damaged("it points past its own end"));
        }
        let length = (range.end - range.start) as usize;
        let fill = |reader: &mut dyn Read| {
            let mut bytes = vec![0; length];
            bytes[..known.len()].copy_from_slice(known);
            reader.read_exact(&mut bytes[known.len()..]).map(|()| bytes.into())
        };
        let start = range.start + known.len() as u64;
        let bytes = match &self.place {
            Place::Memory(bytes) => Ok(bytes.slice(range.start as usize..range.end as usize)),
            Place::Input(input) => {
                input.open(Some(start..range.end)).and_then(|mut it| fill(&mut it))
            }
            Place::Disk(file) => {
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                file.seek(SeekFrom::Start(start)).and_then(|_| fill(&mut *file))
            }
        };
        bytes.map_err(|error| self.fault.get_or_init(|| self.origin.failed(error)).clone())
    }
}

/// Serves the pages of some row groups from windows that move forward through the object.
///
/// Row groups that fit the budget share one window. In a larger one each column has its own, in
/// proportion to its size, because all columns are read side by side.
#[derive(Clone)]
pub(super) struct Windows {
    object: Arc<Object>,
    /// Sorted by their start.
    lanes: Arc<[Lane]>,
}

struct Lane {
    range: Range<u64>,
    step: u64,
    /// Bytes that were fetched, and where they start.
    window: Mutex<(u64, Bytes)>,
}

impl Windows {
    pub fn new(object: Arc<Object>, groups: &[RowGroupMetaData], budget: u64) -> Result<Self> {
        let columns = groups.iter().flat_map(RowGroupMetaData::columns).map(|column| {
            let start = column.dictionary_page_offset().unwrap_or(column.data_page_offset());
            let start = u64::try_from(start).ok()?;
            Some(start..start.checked_add(column.compressed_size().try_into().ok()?)?)
        });
        let mut ranges: Vec<_> =
            columns.collect::<Option<_>>().ok_or_else(|| object.damaged("a negative offset"))?;
        ranges.sort_by_key(|range| (range.start, range.end));
        let start = ranges.first().map_or(0, |range| range.start);
        let span = start..ranges.iter().map(|range| range.end).max().unwrap_or(0);
        let lane = |range, step| Lane { range, step, window: Mutex::default() };
        // Bloom filters and indexes may lie between row groups, hence the slack.
        let lanes = if span.end - span.start <= budget.saturating_mul(2) {
            let window = (span.start, object.read(span.start..span.end.min(object.size), &[])?);
            vec![Lane { range: span, step: 0, window: window.into() }]
        } else {
            let total = ranges.iter().map(|range| range.end - range.start).sum::<u64>();
            let rounds = total.div_ceil(budget.max(1)).max(1);
            let step =
                |range: &Range<u64>| (range.end - range.start).div_ceil(rounds).max(MIN_STEP);
            ranges.into_iter().map(|range| lane(range.clone(), step(&range))).collect()
        };
        Ok(Self { object, lanes: lanes.into() })
    }

    /// At least `length` bytes from `start` on.
    fn at_least(&self, start: u64, length: usize) -> Result<Bytes> {
        let before = self.lanes.partition_point(|lane| lane.range.start <= start);
        let lane =
            self.lanes[..before].last().ok_or_else(|| self.object.damaged("a stray page"))?;
        let mut window = lane.window.lock().unwrap_or_else(PoisonError::into_inner);
        let held = start.checked_sub(window.0).filter(|&skip| skip <= window.1.len() as u64);
        let mut bytes = held.map_or_else(Bytes::new, |skip| window.1.slice(skip as usize..));
        if bytes.len() < length {
            let needed = start.saturating_add(length as u64);
            let ahead = needed.saturating_add(lane.step).min(lane.range.end).min(self.object.size);
            bytes = self.object.read(start..ahead.max(needed), &bytes)?;
            *window = (start, bytes.clone());
        }
        Ok(bytes)
    }
}

impl Length for Windows {
    fn len(&self) -> u64 {
        self.object.size
    }
}

impl ChunkReader for Windows {
    type T = HeaderReader;

    fn get_read(&self, start: u64) -> Result<HeaderReader, ParquetError> {
        Ok(HeaderReader { windows: self.clone(), at: start, ahead: Bytes::new() })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        let bytes = self.at_least(start, length);
        bytes.map(|it| it.slice(..length)).map_err(|error| ParquetError::External(error.into()))
    }
}

/// Reads a page header, whose length is not known beforehand.
pub(super) struct HeaderReader {
    windows: Windows,
    at: u64,
    ahead: Bytes,
}

impl Read for HeaderReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ahead.is_empty() {
            self.ahead = self.windows.at_least(self.at, 1)?;
            self.at += self.ahead.len() as u64;
        }
        (&mut self.ahead).reader().read(buffer)
    }
}

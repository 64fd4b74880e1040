//! Pages, with few requests and bounded memory.

use std::{
    io::{self, Read},
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use bucketline_core::Result;
use bytes::{Buf, Bytes};
use parquet::{
    errors::ParquetError,
    file::{
        metadata::{ColumnChunkMetaData, RowGroupMetaData},
        reader::{ChunkReader, Length},
    },
};

use super::object::{Object, Request};

/// The least that one column fetches at a time.
const MIN_STEP: u64 = 16 << 10;
/// With more columns than this, reading ahead in each would take too many connections.
const MOST_LANES_AHEAD: usize = 64;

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
    window: Mutex<Window>,
}

/// Bytes that were fetched, and the request for those that follow them.
#[derive(Default)]
struct Window {
    start: u64,
    bytes: Bytes,
    next: Option<Request>,
}

impl Lane {
    fn window(&self) -> MutexGuard<'_, Window> {
        self.window.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Window {
    fn from(&self, start: u64) -> Bytes {
        let skip = start.checked_sub(self.start).filter(|&skip| skip <= self.bytes.len() as u64);
        skip.map_or_else(Bytes::new, |skip| self.bytes.slice(skip as usize..))
    }

    /// Takes in the bytes of `request`, and drops the earlier ones that lie before `start`.
    fn advance(&mut self, object: &Object, start: u64, request: Request) -> Result<()> {
        let (kept, first) = (self.from(start), request.range.start);
        self.bytes = Bytes::new();
        self.bytes = object.receive(request, &kept)?;
        self.start = first - kept.len() as u64;
        Ok(())
    }
}

impl Windows {
    pub fn new(object: Arc<Object>, groups: &[RowGroupMetaData], budget: u64) -> Result<Self> {
        let columns = groups.iter().flat_map(RowGroupMetaData::columns).map(|column| {
            let start = u64::try_from(first_page(column)).ok()?;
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
            vec![lane(span.clone(), span.end - span.start)]
        } else {
            let total = ranges.iter().map(|range| range.end - range.start).sum::<u64>();
            let rounds = total.div_ceil(budget.max(1)).max(1);
            let step =
                |range: &Range<u64>| (range.end - range.start).div_ceil(rounds).max(MIN_STEP);
            ranges.into_iter().map(|range| lane(range.clone(), step(&range))).collect()
        };
        let windows = Self { object, lanes: lanes.into() };
        for lane in &*windows.lanes {
            lane.window().next = windows.ahead(lane, lane.range.start);
        }
        Ok(windows)
    }

    /// Asks for the next step of `lane`, so that it arrives while earlier pages are decoded.
    fn ahead(&self, lane: &Lane, start: u64) -> Option<Request> {
        let end = self.step_end(lane, start);
        (start < end && self.lanes.len() <= MOST_LANES_AHEAD)
            .then(|| self.object.request(start..end))
    }

    fn step_end(&self, lane: &Lane, start: u64) -> u64 {
        start.saturating_add(lane.step).min(lane.range.end).min(self.object.size)
    }

    /// At least `length` bytes from `start` on.
    pub fn at_least(&self, start: u64, length: usize) -> Result<Bytes> {
        let before = self.lanes.partition_point(|lane| lane.range.start <= start);
        let lane =
            self.lanes[..before].last().ok_or_else(|| self.object.damaged("a stray page"))?;
        let mut window = lane.window();
        let held = window.from(start).len();
        if held >= length {
            return Ok(window.from(start));
        }
        if let Some(next) =
            window.next.take().filter(|it| it.range.contains(&(start + held as u64)))
        {
            window.advance(&self.object, start, next)?;
        }
        let (held, needed) = (window.from(start).len(), start.saturating_add(length as u64));
        if held < length {
            let rest = start + held as u64..self.step_end(lane, needed).max(needed);
            window.advance(&self.object, start, self.object.request(rest))?;
        }
        window.next = self.ahead(lane, window.start + window.bytes.len() as u64);
        Ok(window.from(start))
    }
}

/// Where the pages of `column` begin.
pub(super) fn first_page(column: &ColumnChunkMetaData) -> i64 {
    column.dictionary_page_offset().unwrap_or(column.data_page_offset())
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

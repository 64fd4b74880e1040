//! When an object is full. No I/O.

use bucketline_manifest::Closed;

use crate::Settings;

/// More stored bytes than the queued chunks and the next one are likely to make.
const IN_FLIGHT: u64 = 64 << 20;
/// Below this stored size, a table's encoder has seen too few rows to estimate it well.
pub(crate) const SMALL_OBJECT: u64 = 2 << 20;

/// How far an object has been filled.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fill {
    pub rows: u64,
    /// The memory that those rows took as chunks.
    pub input: u64,
    /// An estimate of the stored size.
    pub size: u64,
    /// The stored size when it was last weighed, which takes a flush.
    pub weighed: Option<u64>,
}

impl Fill {
    /// Why the object must be closed, if it must.
    pub fn verdict(self, settings: &Settings) -> Option<Closed> {
        if settings.roll_records.is_some_and(|limit| self.rows >= limit) {
            return Some(Closed::Records);
        }
        settings.roll_size.is_some_and(|limit| self.is_full(limit)).then_some(Closed::Size)
    }

    /// How many of `rows` rows, which take `input` bytes, to add before looking again. Never zero.
    pub fn room(self, settings: &Settings, rows: usize, input: usize) -> usize {
        let by_count = settings.roll_records.map(|limit| limit.saturating_sub(self.rows));
        let row_input = input.max(1) as f64 / rows as f64;
        let by_size = settings.roll_size.map(|limit| self.step_towards(limit, row_input));
        by_count.into_iter().chain(by_size).fold(rows as u64, u64::min).max(1) as usize
    }

    /// Whether the records under way could bring it to `size` bytes.
    pub fn is_near(self, size: u64) -> bool {
        self.size + IN_FLIGHT >= size
    }

    /// How many rows like those so far to add before looking again, or zero at `size` bytes.
    pub fn rows_until(self, size: u64) -> usize {
        let row_input = self.input.max(1) as f64 / self.rows.max(1) as f64;
        if self.is_full(size) { 0 } else { self.step_towards(size, row_input).max(1) as usize }
    }

    /// Whether a small object that is to have `size` bytes must be weighed now: early, to learn
    /// what its rows take, and again if it looks full on the strength of much that is estimated.
    pub fn needs_weighing(self, size: u64) -> bool {
        match self.weighed {
            None => self.size >= size / 4,
            Some(known) => self.size >= size && self.size.saturating_sub(known) > size / 8,
        }
    }

    /// The most of `rows` rows, which take `input` bytes, to add before it is first weighed.
    pub fn room_unweighed(self, size: u64, rows: usize, input: usize) -> usize {
        match self.weighed {
            None => self.step_towards(size / 3, input.max(1) as f64 / rows as f64).max(1) as usize,
            Some(_) => rows,
        }
    }

    /// An object that was weighed just short of `size` is not worth another row group.
    fn is_full(self, size: u64) -> bool {
        self.size >= size || self.weighed.is_some_and(|known| known >= size - size / 16)
    }

    /// Aims at half of what is left, since the rows so far only suggest the size of the next.
    fn step_towards(self, size: u64, row_input: f64) -> u64 {
        let aim = (size.saturating_sub(self.size) / 2).max(size / 50) as f64;
        let stored_per_input = self.size.max(1) as f64 / self.input.max(1) as f64;
        ((aim / (stored_per_input * row_input)) as u64).min(self.rows.saturating_mul(4))
    }
}

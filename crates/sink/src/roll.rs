//! When an object is full. No I/O.

use bucketline_manifest::Closed;

use crate::Settings;

/// More stored bytes than the queued chunks and the next one are likely to make.
const IN_FLIGHT: u64 = 64 << 20;

/// How far an object has been filled.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fill {
    pub rows: u64,
    /// The memory that those rows took as chunks.
    pub input: u64,
    /// An estimate of the stored size.
    pub size: u64,
}

impl Fill {
    /// Why the object must be closed, if it must.
    pub fn verdict(self, settings: &Settings) -> Option<Closed> {
        if settings.roll_records.is_some_and(|limit| self.rows >= limit) {
            return Some(Closed::Records);
        }
        settings.roll_size.is_some_and(|limit| self.size >= limit).then_some(Closed::Size)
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
        if self.size >= size { 0 } else { self.step_towards(size, row_input).max(1) as usize }
    }

    /// Aims at half of what is left, since the rows so far only suggest the size of the next.
    fn step_towards(self, size: u64, row_input: f64) -> u64 {
        let aim = (size.saturating_sub(self.size) / 2).max(size / 50) as f64;
        let stored_per_input = self.size.max(1) as f64 / self.input.max(1) as f64;
        ((aim / (stored_per_input * row_input)) as u64).min(self.rows.saturating_mul(4))
    }
}

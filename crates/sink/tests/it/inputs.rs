//! Rows and settings to write with.

use std::{ops::Range, sync::Arc};

use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use bucketline_sink::{Chunk, Encoding, Format, JsonLines, Layout, Mode, Settings};

/// A number that looks random.
pub fn noise(id: i64) -> i64 {
    (id + 1).wrapping_mul(0x2545_f491_4f6c_dd1d).wrapping_pow(3)
}

/// Rows with these ids, and a second column that does not compress.
pub fn batch(ids: Range<i64>) -> RecordBatch {
    let noise = ids.clone().map(noise);
    let columns: [(_, ArrayRef); 2] = [
        ("id", Arc::new(Int64Array::from_iter_values(ids))),
        ("noise", Arc::new(Int64Array::from_iter_values(noise))),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

pub fn json(line: &str) -> Chunk {
    Chunk::Json(JsonLines::from_checked(format!("{line}\n").into(), 1))
}

pub fn range(ids: Range<i64>) -> Vec<i64> {
    ids.collect()
}

pub fn parquet() -> Settings {
    Settings { encoding: Encoding::new(Format::Parquet, None).unwrap(), ..Settings::default() }
}

/// Settings that give the same names every time.
pub fn fixed() -> Settings {
    let started = Some("2026-09-10T23:59:59Z".parse().unwrap());
    Settings { run: Some("r".parse().unwrap()), started, ..Settings::default() }
}

pub fn staged(layout: Layout) -> Mode {
    Mode::Staged { job: "job".parse().unwrap(), epoch: 3, layout }
}

pub fn modes() -> [Mode; 3] {
    [Mode::Direct, staged(Layout::Bounded), staged(Layout::Continuous)]
}

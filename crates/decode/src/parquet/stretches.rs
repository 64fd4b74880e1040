//! Which row groups are fetched together.

use std::{ops::Range, sync::Arc};

use bucketline_core::Result;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};

use super::{object::Object, windows::Windows};

/// Row groups that are fetched together.
pub(super) struct Stretch {
    pub groups: Range<usize>,
    pub rows: Range<u64>,
    pub windows: Windows,
}

/// The row groups with rows past `from`: each time as many as fit the budget, and at least one.
pub(super) struct Stretches {
    object: Arc<Object>,
    metadata: Arc<ParquetMetaData>,
    budget: u64,
    from: u64,
    next_group: usize,
    rows_before: u64,
}

impl Stretches {
    pub fn new(
        object: Arc<Object>,
        metadata: Arc<ParquetMetaData>,
        budget: u64,
        from: u64,
    ) -> Self {
        Self { object, metadata, budget, from, next_group: 0, rows_before: 0 }
    }
}

impl Iterator for Stretches {
    type Item = Result<Stretch>;

    fn next(&mut self) -> Option<Self::Item> {
        let all = self.metadata.row_groups();
        while let count = rows(all.get(self.next_group)?)
            && self.rows_before + count <= self.from.max(self.rows_before)
        {
            self.rows_before += count;
            self.next_group += 1;
        }
        let (first, first_row, mut size) = (self.next_group, self.rows_before, 0);
        let fitting = all[first..].iter().take_while(|group| {
            size += group.compressed_size().unsigned_abs();
            size <= self.budget
        });
        self.next_group += fitting.count().max(1);
        let groups = first..self.next_group;
        self.rows_before += all[groups.clone()].iter().map(rows).sum::<u64>();
        let windows = Windows::new(self.object.clone(), &all[groups.clone()], self.budget);
        Some(windows.map(|windows| Stretch { groups, rows: first_row..self.rows_before, windows }))
    }
}

fn rows(group: &RowGroupMetaData) -> u64 {
    group.num_rows().unsigned_abs()
}

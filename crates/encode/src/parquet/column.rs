//! One leaf column of an open row group. It cuts pages, and chooses their encoding.
//!
//! Only what warehouses read is used: version 1 pages with plain, dictionary or delta-integer
//! values. A column starts with a dictionary, and goes on without one once that does not pay.

use std::mem;

use arrow_array::Array;
use bucketline_core::{Compression, Result};
use parquet::{
    basic::Encoding,
    file::{metadata::ColumnChunkMetaData, statistics::Statistics},
    schema::types::ColumnDescPtr,
};

use super::snappy::Grain;
use super::{
    failed,
    packing::width_of,
    pages::Pages,
    runs::{Levels, write_runs},
    shape::{PRESENT, Shape},
    values::{self, Values},
};
use crate::output::Output;

/// A page also closes at this many plain bytes for each value that it may hold.
const BYTES_PER_VALUE: usize = 16;
/// The first page is short, since it shows how large the column will be.
const FIRST_PAGE_VALUES: usize = 2048;
/// The most nulls and empty lists in a page.
const PAGE_ENTRIES: usize = 1 << 20;
/// What is expected to remain of plain bytes until a page has shown it.
const UNKNOWN_RATIO: f64 = 0.5;

pub(super) struct Column {
    leaf: ColumnDescPtr,
    page_values: usize,
    repeated: Levels,
    defined: Levels,
    entries: usize,
    values: Box<dyn Values>,
    nulls: u64,
    pages: Pages,
    statistics: Option<Statistics>,
    /// The share of their plain bytes that remains of the open page and of the dictionary.
    page_ratio: f64,
    dictionary_ratio: f64,
    /// Of the values in pages.
    plain_size: usize,
}

impl Column {
    /// `ratio` is the one that the leaf had in the row group before.
    pub(super) fn new(
        leaf: ColumnDescPtr,
        codec: Compression,
        page_values: usize,
        ratio: Option<f64>,
    ) -> Self {
        Self {
            page_values,
            repeated: Levels::new(leaf.max_rep_level()),
            defined: Levels::new(leaf.max_def_level()),
            entries: 0,
            values: values::of(&leaf),
            nulls: 0,
            pages: Pages::new(codec),
            statistics: None,
            page_ratio: ratio.unwrap_or(UNKNOWN_RATIO),
            plain_size: 0,
            dictionary_ratio: UNKNOWN_RATIO,
            leaf,
        }
    }

    /// Adds whole rows.
    pub(super) fn write(&mut self, array: &dyn Array, shape: &Shape) -> Result<()> {
        if self.is_full() {
            self.close_page(false)?;
        }
        self.repeated.extend(shape.repeated.as_deref(), 0, shape.entries);
        self.defined.extend(shape.defined.as_deref(), PRESENT, shape.entries);
        self.entries += shape.entries;
        self.nulls += (shape.entries - shape.rows.len()) as u64;
        self.values.push(array, &shape.rows)?;
        // Large values do not wait for the next rows, which may be the row group's end.
        if self.values.plain_size() >= BYTES_PER_VALUE * self.page_values {
            self.close_page(false)?;
        }
        Ok(())
    }

    /// Makes pages of all that is open.
    pub(super) fn close(&mut self) -> Result<()> {
        if self.entries > 0 {
            self.close_page(true)?;
        }
        self.statistics = Some(self.values.statistics(self.nulls));
        match self.values.dictionary() {
            (0, _) => Ok(()),
            (count, plain) => self.pages.set_dictionary(count, &plain, self.values.grain()),
        }
    }

    /// Moves the closed column to `output`, and describes it.
    pub(super) fn hand_over(&mut self, output: &mut Output) -> Result<ColumnChunkMetaData> {
        let chunk = ColumnChunkMetaData::builder(self.leaf.clone())
            .set_statistics(self.statistics.take().expect("it is closed"));
        let chunk = self.pages.describe(chunk, output.total()).build().map_err(failed)?;
        self.pages.take().for_each(|page| output.push(page));
        Ok(chunk)
    }

    pub(super) fn open_values(&self) -> usize {
        self.values.len() + self.values.dictionary_size() / BYTES_PER_VALUE
    }

    /// An estimate of the stored size.
    pub(super) fn size(&self) -> usize {
        let open = self.values.plain_size() as f64 * self.page_ratio;
        let dictionary = self.values.dictionary_size() as f64 * self.dictionary_ratio;
        self.pages.size()
            + self.repeated.size()
            + self.defined.size()
            + (open + dictionary) as usize
    }

    /// The share of the plain values that remains in the closed column.
    pub(super) fn ratio(&self) -> f64 {
        (self.pages.size() as f64 / self.plain_size.max(1) as f64).min(1.0)
    }

    pub(super) fn memory_size(&self) -> usize {
        let levels = self.repeated.memory_size() + self.defined.memory_size();
        size_of::<Self>() + self.pages.size() + levels + self.values.memory_size()
    }

    fn is_full(&self) -> bool {
        let most = if self.pages.size() == 0 { FIRST_PAGE_VALUES } else { usize::MAX };
        self.values.len() >= most.min(self.page_values) || self.entries >= PAGE_ENTRIES
    }

    fn close_page(&mut self, is_last: bool) -> Result<()> {
        let mut levels = Vec::new();
        self.repeated.close(&mut levels);
        self.defined.close(&mut levels);
        let (entries, before) = (mem::take(&mut self.entries), self.pages.size());
        let plain_size = self.values.plain_size();
        if let Some(indices) = self.values.index(is_last && before == 0).map(encoded) {
            self.pages.add(entries, &levels, (Encoding::RLE_DICTIONARY, Grain::Bytes), &indices)?;
            if before == 0 && !is_last {
                let (_, plain) = self.values.dictionary();
                self.dictionary_ratio = self.pages.ratio(&plain, self.values.grain())?;
            }
        } else {
            let grain = self.values.grain();
            let (encoding, values) = self.values.direct();
            self.pages.add(entries, &levels, (encoding, grain), &values)?;
        }
        self.values.clear();
        self.plain_size += plain_size;
        let stored = (self.pages.size() - before).saturating_sub(levels.len());
        self.page_ratio = stored as f64 / plain_size.max(1) as f64;
        Ok(())
    }
}

fn encoded(indices: &[u32]) -> Vec<u8> {
    let width = width_of(indices.iter().fold(1, |all, one| all | one).into());
    let mut bytes = Vec::with_capacity(indices.len() * width / 8 + 32);
    bytes.push(width as u8);
    write_runs(indices, width, &mut bytes);
    bytes
}

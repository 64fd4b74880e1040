//! Parquet, which keeps its types. The splitter decodes pages, so a block is a small batch.

mod dremio;
mod footer;
mod ranges;

use std::{
    fs::File,
    io::{self, Read, Write},
    iter::Peekable,
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use ::parquet::{
    arrow::arrow_reader::{
        ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
    },
    file::metadata::{ParquetMetaData, RowGroupMetaData},
};
use arrow_array::RecordBatch;
use bucketline_core::{Error, Position, Result};
use bytes::Bytes;
use ranges::{Object, Windows};

use crate::{
    Block, Input, Options,
    block::{Blocks, Origin},
    stored::StoredRecords,
    text::Stream,
};

/// The stored bytes that are held at once, in blocks. A smaller object is read whole.
const WINDOW_BLOCKS: u64 = 16;

/// Dictionaries hide the size of decoded values, so the rows of a batch have a cap of their own.
const MAX_BATCH_ROWS: u64 = 8192;

fn window_size(options: &Options) -> u64 {
    (options.block_size as u64).saturating_mul(WINDOW_BLOCKS)
}

/// Opens an object by its footer, if it is too large to read whole and does end as Parquet does.
pub(crate) fn open_large(
    origin: &Arc<Origin>,
    input: &Arc<dyn Input>,
    options: &Options,
    from: Position,
) -> Result<Option<Blocks>> {
    let Some(size) = input.size().filter(|&size| size > window_size(options)) else {
        return Ok(None);
    };
    let object = Object::remote(origin, input.clone(), size);
    let tail = footer::tail(&object)?;
    tail.ends_with(footer::MAGIC).then(|| blocks(object, tail, options, from)).transpose()
}

/// Opens the object that `stream` starts. `stored` holds the same bytes, if any input does.
pub(crate) fn open(
    stream: Stream,
    stored: Option<Arc<dyn Input>>,
    options: &Options,
    from: Position,
) -> Result<Blocks> {
    let origin = &stream.origin().clone();
    let object = match stored.and_then(|input| Some((input.size()?, input))) {
        Some((size, input)) if size > window_size(options) => {
            drop(stream);
            Object::remote(origin, input, size)
        }
        Some((size, _)) => {
            let mut bytes = Vec::with_capacity(size as usize);
            stream.into_reader().read_to_end(&mut bytes)?;
            Object::held(origin, Bytes::from(bytes))
        }
        None => {
            let spool_error = |it: io::Error| Error::from(it).context("spooling Parquet to disk");
            let mut file: File = tempfile::tempfile().map_err(spool_error)?;
            stream.drain(|bytes| file.write_all(bytes).map_err(spool_error))?;
            Object::spooled(origin, file).map_err(spool_error)?
        }
    };
    let tail = footer::tail(&object)?;
    blocks(object, tail, options, from)
}

fn blocks(object: Object, tail: Bytes, options: &Options, from: Position) -> Result<Blocks> {
    let metadata = guard(&object, || footer::read(&object, tail))?;
    let names: Vec<_> = metadata.schema().fields().iter().map(|field| field.name()).collect();
    let object = Arc::new(object);
    let stretches = Stretches {
        object: object.clone(),
        metadata: metadata.metadata().clone(),
        // One stretch is decoded while the next is fetched.
        budget: window_size(options) / 2,
        from: from.records,
        next_group: 0,
        rows_before: 0,
    };
    let mut batches = Batches {
        stretches: stretches.peekable(),
        owes_columns: metadata.metadata().file_metadata().num_rows() == 0,
        names: crate::stored::distinct(&names),
        object,
        metadata,
        block_size: options.block_size as u64,
        stretch_end: 0,
        position: from.records,
        reader: None,
    };
    Ok(Box::new(std::iter::from_fn(move || {
        guard(&batches.object.clone(), || batches.next()).transpose()
    })))
}

/// The Parquet library panics on some damaged files. That is bad input like any other.
fn guard<T>(object: &Object, read: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(object.damaged("it is damaged")))
}

struct Batches {
    object: Arc<Object>,
    metadata: ArrowReaderMetadata,
    names: Arc<[String]>,
    block_size: u64,
    stretches: Peekable<Stretches>,
    /// The position at which `reader` must end.
    stretch_end: u64,
    /// The rows that were given, by this read or an earlier one.
    position: u64,
    reader: Option<ParquetRecordBatchReader>,
    /// A file without rows still gives one block, for its columns.
    owes_columns: bool,
}

impl Batches {
    fn next(&mut self) -> Result<Option<Block>> {
        let batch = loop {
            if let Some(batch) = self.reader.as_mut().and_then(Iterator::next) {
                break batch.map_err(|error| self.object.damaged(error))?;
            } else if self.reader.take().is_some() && self.position != self.stretch_end {
                return Err(self.object.damaged("its pages do not hold the rows that it lists"));
            }
            match self.stretches.next() {
                Some(stretch) => self.reader = Some(self.read(stretch?)?),
                None if std::mem::take(&mut self.owes_columns) => {
                    break RecordBatch::new_empty(self.metadata.schema().clone());
                }
                None => return Ok(None),
            }
        };
        let (size, rows_before) = (batch.get_array_memory_size(), self.position);
        self.position += batch.num_rows() as u64;
        let records = StoredRecords { batch, names: self.names.clone(), rows_before };
        let end = Position { records: self.position, ..Position::default() };
        Ok(Some(Block::new(&self.object.origin, records, size, end)))
    }

    fn read(&mut self, stretch: Stretch) -> Result<ParquetRecordBatchReader> {
        // Making the next stretch asks for its first bytes.
        self.stretches.peek();
        let groups = &self.metadata.metadata().row_groups()[stretch.groups.clone()];
        let skipped = self.position - stretch.rows.start;
        self.stretch_end = stretch.rows.end;
        let row_size = groups.iter().map(row_size).max().unwrap_or(1);
        let batch_rows = (2 * self.block_size / row_size).clamp(1, MAX_BATCH_ROWS);
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(
            stretch.windows,
            self.metadata.clone(),
        )
        .with_row_groups(stretch.groups.collect())
        .with_batch_size(batch_rows as usize);
        let builder = if skipped > 0 { builder.with_offset(skipped as usize) } else { builder };
        builder.build().map_err(|error| self.object.damaged(error))
    }
}

/// Row groups that are fetched together.
struct Stretch {
    groups: Range<usize>,
    rows: Range<u64>,
    windows: Windows,
}

/// The row groups with rows past `from`: each time as many as fit the budget, and at least one.
struct Stretches {
    object: Arc<Object>,
    metadata: Arc<ParquetMetaData>,
    budget: u64,
    from: u64,
    next_group: usize,
    rows_before: u64,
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

/// A guess at the bytes of one decoded row.
fn row_size(group: &RowGroupMetaData) -> u64 {
    let columns = group.columns().iter().map(|column| {
        let stored = column.uncompressed_size().max(column.num_values().saturating_mul(4));
        stored.max(column.unencoded_byte_array_data_bytes().unwrap_or(0)).unsigned_abs()
    });
    (columns.sum::<u64>() / rows(group).max(1)).max(1)
}

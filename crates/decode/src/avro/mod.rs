//! Avro container files, which keep their types. The splitter takes the compression off, so a
//! block has a known size, and any thread decodes its records.

mod arrays;
mod codec;
mod column;
mod container;
mod schema;

use std::{fmt::Display, sync::Arc};

use arrow_array::RecordBatch;
use arrow_schema::ArrowError;
use bucketline_core::{Error, Position, Result};
use column::{Column, Input};
use container::Container;
use schema::Type;

use crate::{
    Block,
    batches::{Batch, Batched},
    block::{Blocks, Origin},
    stored::column_names,
    text::Stream,
};

/// How many times the limit on its stored bytes a block may take once decoded. Nulls grow that way.
const MOST_GROWTH: usize = 16;
/// About the memory that the buffers of one type of a schema take.
const PART_SIZE: usize = 256;

pub(crate) fn open(stream: Stream, block_size: usize, from: Position) -> Result<Blocks> {
    let origin = stream.origin().clone();
    let (mut container, json) = Container::open(stream)?;
    let limits = origin.limits;
    let schema = Type::parse(&json, limits.max_depth).map_err(|cause| origin.invalid(cause))?;
    if schema.parts > (limits.max_record_size / PART_SIZE).max(limits.max_columns) as u64 {
        let cause = format!("its Avro schema unfolds to {} types", schema.parts);
        return Err(origin.invalid(format_args!("{cause}: raise --max-record-size")));
    }
    container.skip_to(from.records)?;
    let mut cutter = Cutter { origin, container, schema, block_size, last_size: 0 };
    Ok(Box::new(std::iter::from_fn(move || cutter.next().transpose())))
}

/// Joins the file's blocks to ours.
struct Cutter {
    origin: Arc<Origin>,
    container: Container,
    schema: Arc<Type>,
    block_size: usize,
    last_size: usize,
}

impl Cutter {
    fn next(&mut self) -> Result<Option<Block>> {
        let rows_before = self.container.rows();
        let mut bytes = Vec::with_capacity(self.last_size + self.last_size / 8);
        let (mut rows, mut size, mut ends) = (0, 0, Vec::new());
        while self.container.read(&mut bytes)? {
            rows = (self.container.rows() - rows_before) as usize;
            ends.push((rows, bytes.len()));
            size = bytes.len().max(rows.saturating_mul(self.schema.width as usize));
            if size >= self.block_size || !self.container.has_more() {
                break;
            }
        }
        let room =
            self.origin.limits.max_record_size.max(self.block_size).saturating_mul(MOST_GROWTH);
        if size > room {
            let cause = format!("an Avro block decodes to {size} bytes: raise --max-record-size");
            return Err(self.origin.invalid(cause));
        }
        self.last_size = bytes.len().min(2 * self.block_size);
        let datums =
            Datums { schema: self.schema.clone(), bytes, ends, rows_before, room: room as u64 };
        let records = Batched::new(datums, rows_before);
        Ok((rows > 0).then(|| Block::new(&self.origin, records, size, self.container.position())))
    }
}

/// Encoded records, one after another.
struct Datums {
    schema: Arc<Type>,
    bytes: Vec<u8>,
    /// The records and bytes up to the end of each of the file's own blocks.
    ends: Vec<(usize, usize)>,
    rows_before: u64,
    /// The most bytes that the items of their arrays may decode to.
    room: u64,
}

impl Batch for Datums {
    fn batch(&self) -> Result<(RecordBatch, Arc<[String]>)> {
        let count = self.ends.last().map_or(0, |&(rows, _)| rows);
        let (first, last) = (self.rows_before + 1, self.rows_before + count as u64);
        let invalid = |cause| Error::data(format!("rows {first} to {last}: {cause}"));
        let damaged = |cause: &dyn Display| invalid(format!("the Avro data is damaged: {cause}"));
        let mut records = Column::new(&self.schema, count);
        let mut input = Input { bytes: &self.bytes, room: self.room };
        let mut done = 0;
        for &(rows, end) in &self.ends {
            let cause = "it does not follow its schema, or decodes past --max-record-size";
            records.read_many(rows - done, &mut input).ok_or_else(|| damaged(&cause))?;
            if self.bytes.len() - input.bytes.len() != end {
                return Err(damaged(&"a block does not end with its last record"));
            }
            done = rows;
        }
        let batch = arrays::batch(records).map_err(|error| match error {
            ArrowError::ArithmeticOverflow(cause) => invalid(cause),
            ArrowError::ParseError(cause) => damaged(&cause),
            error => damaged(&error),
        })?;
        let names = column_names(batch.schema_ref());
        Ok((batch, names))
    }
}

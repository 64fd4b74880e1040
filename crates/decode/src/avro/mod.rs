//! Avro container files, which keep their types. The splitter takes the compression off, so a
//! block has a known size, and any thread decodes its records.

mod codec;
mod container;
mod extent;
mod schema;
mod unwrap;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use arrow_array::RecordBatch;
use arrow_schema::ArrowError;
use bucketline_core::{Error, Position, Result};
use container::Container;
use schema::Schema;

use crate::{
    Block,
    batches::{Batch, Batched},
    block::{Blocks, Origin},
    stored::column_names,
    text::Stream,
};

/// How many times the limit on its stored bytes a block may take once decoded. Nulls grow that way.
const MOST_GROWTH: usize = 16;

pub(crate) fn open(stream: Stream, block_size: usize, from: Position) -> Result<Blocks> {
    let origin = stream.origin().clone();
    let (mut container, json) = Container::open(stream)?;
    let schema = Schema::parse(&json, origin.limits).map_err(|cause| origin.invalid(cause))?;
    container.skip_to(from.records)?;
    let mut cutter = Cutter { origin, container, schema: schema.into(), block_size, last_size: 0 };
    Ok(Box::new(std::iter::from_fn(move || cutter.next().transpose())))
}

/// Joins the file's blocks to ours.
struct Cutter {
    origin: Arc<Origin>,
    container: Container,
    schema: Arc<Schema>,
    block_size: usize,
    last_size: usize,
}

impl Cutter {
    fn next(&mut self) -> Result<Option<Block>> {
        let rows_before = self.container.rows();
        let mut bytes = Vec::with_capacity(self.last_size + self.last_size / 8);
        let (mut rows, mut size) = (0, 0);
        while self.container.read(&mut bytes)? {
            rows = (self.container.rows() - rows_before) as usize;
            size = bytes.len().max(rows.saturating_mul(self.schema.width.max(1) as usize));
            if size >= self.block_size || !self.container.has_more() {
                break;
            }
        }
        if size / MOST_GROWTH > self.origin.limits.max_record_size.max(self.block_size) {
            let cause = format!("an Avro block decodes to {size} bytes: raise --max-record-size");
            return Err(self.origin.invalid(cause));
        }
        self.last_size = bytes.len().min(2 * self.block_size);
        let datums = Datums { schema: self.schema.clone(), bytes, rows, rows_before };
        let records = Batched::new(datums, rows_before);
        Ok((rows > 0).then(|| Block::new(&self.origin, records, size, self.container.position())))
    }
}

/// Encoded records, one after another.
struct Datums {
    schema: Arc<Schema>,
    bytes: Vec<u8>,
    rows: usize,
    rows_before: u64,
}

impl Datums {
    fn decode(&self) -> Result<RecordBatch, ArrowError> {
        let (mut decoder, mut rest) = (self.schema.decoder(self.rows)?, &self.bytes[..]);
        for _ in 0..self.rows {
            rest = &rest[decoder.decode(rest)?..];
        }
        let batch = decoder.flush()?.filter(|_| rest.is_empty());
        let surplus = || ArrowError::ParseError("bytes follow the last record".into());
        unwrap::batch(&batch.ok_or_else(surplus)?)
    }
}

impl Batch for Datums {
    fn batch(&self) -> Result<(RecordBatch, Arc<[String]>)> {
        let (first, last) = (self.rows_before + 1, self.rows_before + self.rows as u64);
        let damaged = |cause: String| {
            Error::data(format!("rows {first} to {last}: the Avro data is damaged: {cause}"))
        };
        // The library may panic on damaged data, which is bad input like any other.
        let batch = catch_unwind(AssertUnwindSafe(|| self.decode()))
            .map_err(|_| damaged("it does not follow its schema".into()))?
            .map_err(|error| damaged(error.to_string()))?;
        let names = column_names(batch.schema_ref());
        Ok((batch, names))
    }
}

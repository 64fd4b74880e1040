//! Avro container files, which keep their types. The splitter takes the compression off, so a
//! block has a known size, and any thread decodes its records.

mod codec;
mod container;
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
    block::Blocks,
    stored::column_names,
    text::Stream,
};

pub(crate) fn open(stream: Stream, block_size: usize, from: Position) -> Result<Blocks> {
    let origin = stream.origin().clone();
    let (mut container, json) = Container::open(stream)?;
    let schema = Arc::new(Schema::parse(&json).map_err(|cause| origin.invalid(cause))?);
    container.skip_to(from.records)?;
    let mut last_size = 0;
    let mut next = move || {
        let (rows_before, mut bytes) =
            (container.rows(), Vec::with_capacity(last_size + last_size / 8));
        // Records of nothing but nulls take no bytes, and some memory once decoded.
        while container.read(&mut bytes)?
            && bytes.len().max((container.rows() - rows_before) as usize) < block_size
            && container.has_more()
        {}
        let (size, rows) = (bytes.len(), (container.rows() - rows_before) as usize);
        last_size = size.min(2 * block_size);
        let end = container.position();
        let datums = Datums { schema: schema.clone(), bytes, rows, rows_before };
        let records = Batched::new(datums, rows_before);
        Ok((rows > 0).then(|| Block::new(&origin, records, size.max(rows), end)))
    };
    Ok(Box::new(std::iter::from_fn(move || next().transpose())))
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

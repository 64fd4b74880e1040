//! Binary records by a layout, or a whole object as one record.

mod arrays;
mod layout;

use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, RecordBatch};
use bucketline_core::{Error, Position, Result};
use bytes::Bytes;
pub use layout::{BinaryLayout, ByteOrder};

use crate::{
    Block,
    batches::{Batch, Batched},
    block::Blocks,
    table::arrow_error,
    text::Stream,
};

/// Options for binary records.
#[derive(Clone, Debug, Default)]
pub struct BinaryOptions {
    /// The fields of a record. Without them, each object is one record with the column `body`.
    pub layout: Option<BinaryLayout>,
    /// The order of the bytes of numbers.
    pub byte_order: ByteOrder,
}

pub(crate) fn open(stream: Stream, options: &BinaryOptions, from: Position) -> Blocks {
    let mut cutter = Cutter { stream, options: Arc::new(options.clone()), rows: 0 };
    Box::new(std::iter::from_fn(move || cutter.next(from.records).transpose()))
}

struct Cutter {
    stream: Stream,
    options: Arc<BinaryOptions>,
    /// The records that were cut off so far.
    rows: u64,
}

impl Cutter {
    /// The next block that lies past the first `skipped` records.
    fn next(&mut self, skipped: u64) -> Result<Option<Block>> {
        loop {
            let stop = self.stream.next_gap().map_or(skipped, |gap| gap.records);
            let to_skip = stop.checked_sub(self.rows).filter(|&left| left > 0);
            let (rows, size) = self.measure(to_skip.unwrap_or(u64::MAX))?;
            if rows > 0 {
                let (bytes, rows_before) = (self.stream.take(size).bytes, self.rows);
                self.rows = (self.rows + rows).max(self.stream.position().records);
                if to_skip.is_none() {
                    let packed = Packed { options: self.options.clone(), bytes, rows_before };
                    let end = self.stream.after_records(self.rows);
                    let records = Batched::new(packed, rows_before);
                    return Ok(Some(Block::new(self.stream.origin(), records, size, end)));
                }
            } else if !self.stream.has_ended() {
                self.stream.fill()?;
            } else if !self.stream.buffered().is_empty() {
                let cause = "the object ends inside the record: check --binary-layout";
                return Err(self.invalid(cause));
            } else {
                let short = |_| Err(self.invalid("the object ends before the saved position"));
                return to_skip.map_or(Ok(None), short);
            }
        }
    }

    /// The number of whole records that are buffered, up to `most`, and their size.
    fn measure(&self, most: u64) -> Result<(u64, usize)> {
        let (bytes, limit) = (self.stream.buffered(), self.stream.origin().limits.max_record_size);
        let (mut rows, mut size) = (0, 0);
        while rows < most {
            let rest = &bytes[size..];
            let length = match &self.options.layout {
                Some(layout) => layout.length(rest),
                None => (self.stream.has_ended() && self.rows + rows == 0).then_some(rest.len()),
            };
            match length {
                Some(length) if length <= limit => (rows, size) = (rows + 1, size + length),
                _ if rows > 0 || rest.len() <= limit => break,
                _ => {
                    return Err(self.invalid(&format!(
                        "the record is longer than {limit} bytes: raise --max-record-size"
                    )));
                }
            }
        }
        Ok((rows, size))
    }

    fn invalid(&self, cause: &str) -> Error {
        self.stream.origin().invalid(format_args!("row {}: {cause}", self.rows + 1))
    }
}

/// Whole records, one after another.
struct Packed {
    options: Arc<BinaryOptions>,
    bytes: Bytes,
    rows_before: u64,
}

impl Packed {
    fn columns<'a>(&self, layout: &'a BinaryLayout) -> Result<Vec<(&'a str, ArrayRef)>> {
        let (mut values, mut rest) = (vec![Vec::new(); layout.fields.len()], &self.bytes[..]);
        while !rest.is_empty() {
            for ((_, it), values) in layout.fields.iter().zip(&mut values) {
                let value;
                (value, rest) = rest.split_at(it.length(rest).unwrap_or(rest.len()));
                values.push(value);
            }
        }
        let mut columns = Vec::new();
        for ((name, it), values) in layout.fields.iter().zip(values) {
            let array = arrays::array(*it, self.options.byte_order, &values).map_err(|at| {
                Error::data(format!(
                    "row {}: field {name:?} is not valid UTF-8: make it bytes(N) in --binary-layout",
                    self.rows_before + at as u64 + 1
                ))
            })?;
            columns.extend(array.map(|array| (&**name, array)));
        }
        Ok(columns)
    }
}

impl Batch for Packed {
    fn batch(&self) -> Result<(RecordBatch, Arc<[String]>)> {
        let columns = match &self.options.layout {
            Some(layout) => self.columns(layout)?,
            None => vec![("body", Arc::new(BinaryArray::from_iter_values([&self.bytes])) as _)],
        };
        let names = columns.iter().map(|&(name, _)| name.to_owned()).collect();
        Ok((RecordBatch::try_from_iter(columns).map_err(arrow_error)?, names))
    }
}

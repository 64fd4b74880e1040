//! Parquet, which keeps its types. The splitter has the pages decoded, so a block is a small batch.

mod dremio;
mod footer;
mod object;
mod pages;
mod sizes;
mod stretches;
mod windows;

use std::{
    io::{self, Read, Write},
    iter::Peekable,
    sync::Arc,
};

use arrow_array::RecordBatch;
use bucketline_core::{Error, Position, Result};
use bytes::Bytes;
use object::Object;
use pages::Pages;
use stretches::Stretches;

use crate::{
    Block, FileInput, Input, Options,
    block::{Blocks, Origin},
    stored::{StoredRecords, column_names},
    text::Stream,
};

/// The stored bytes that are held at once, in blocks. A smaller object is read whole.
const WINDOW_BLOCKS: u64 = 16;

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
            let mut file = tempfile::tempfile().map_err(spool_error)?;
            stream.drain(|bytes| file.write_all(bytes).map_err(spool_error))?;
            let input = FileInput::new(file).map_err(spool_error)?;
            let size = input.size().unwrap_or(0);
            Object::remote(origin, Arc::new(input), size)
        }
    };
    let tail = footer::tail(&object)?;
    blocks(object, tail, options, from)
}

fn blocks(object: Object, tail: Bytes, options: &Options, from: Position) -> Result<Blocks> {
    let metadata = object.guard(|| footer::read(&object, tail))?;
    let (object, schema, file) = (Arc::new(object), metadata.schema(), metadata.metadata());
    // One stretch is decoded while the next is fetched.
    let budget = window_size(options) / 2;
    let mut batches = Batches {
        object: object.clone(),
        names: column_names(schema),
        stretches: Stretches::new(object.clone(), file.clone(), budget, from.records).peekable(),
        stretch_end: from.records,
        position: from.records,
        owed: (file.file_metadata().num_rows() == 0)
            .then(|| RecordBatch::new_empty(schema.clone())),
        pages: Pages::new(object.clone(), metadata, options.block_size as u64),
    };
    Ok(Box::new(std::iter::from_fn(move || object.guard(|| batches.next()).transpose())))
}

struct Batches {
    object: Arc<Object>,
    names: Arc<[String]>,
    stretches: Peekable<Stretches>,
    pages: Pages,
    /// The position at which the pages of the stretch in hand must end.
    stretch_end: u64,
    /// The rows that were given, by this read or an earlier one.
    position: u64,
    /// A file without rows still gives one block, for its columns.
    owed: Option<RecordBatch>,
}

impl Batches {
    fn next(&mut self) -> Result<Option<Block>> {
        let Some(batch) = self.next_batch()? else { return Ok(None) };
        let (size, rows_before) = (batch.get_array_memory_size(), self.position);
        self.position += batch.num_rows() as u64;
        let records = StoredRecords { batch, names: self.names.clone(), rows_before };
        let end = Position { records: self.position, ..Position::default() };
        Ok(Some(Block::new(&self.object.origin, records, size, end)))
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        loop {
            if let Some(batch) = self.pages.next()? {
                return Ok(Some(batch));
            } else if self.position != self.stretch_end {
                return Err(self.object.damaged("its pages do not hold the rows that it lists"));
            }
            let Some(stretch) = self.stretches.next().transpose()? else {
                return Ok(self.owed.take());
            };
            // Making the next stretch asks for its first bytes.
            self.stretches.peek();
            self.stretch_end = stretch.rows.end;
            self.pages.begin(&stretch, self.position)?;
        }
    }
}

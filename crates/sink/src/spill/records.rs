//! Records that can be picked one by one, and copying them together. All of this blocks.

use std::{iter, ops::Range};

use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, UInt32Array, cast::AsArray};
use arrow_schema::{Field, FieldRef, Schema};
use arrow_select::{
    concat::{self, concat_batches},
    take::take,
};
use bucketline_schema::{Chunk, JsonLines};
use memchr::memchr_iter;

use super::{Result, weights::row_starts};

pub(super) struct Records {
    pub chunk: Chunk,
    pub bytes: usize,
    /// The bytes before each record, and those of all. In a batch they are estimates.
    starts: Vec<usize>,
}

impl Records {
    pub fn new(chunk: Chunk) -> Self {
        let starts = match &chunk {
            Chunk::Batch(batch) => row_starts(batch),
            Chunk::Json(lines) => {
                iter::once(0).chain(memchr_iter(b'\n', lines.bytes()).map(|end| end + 1)).collect()
            }
        };
        let bytes = chunk.memory_size() + size_of_val(&starts[..]);
        Self { bytes, chunk, starts }
    }

    /// The bytes of `count` records from `row` on.
    #[inline]
    pub fn size(&self, row: usize, count: usize) -> usize {
        self.starts[row + count] - self.starts[row]
    }

    /// How many of `count` records from `row` on to take so as to stay within `size` bytes. Never zero.
    pub fn fitting(&self, row: usize, mut count: usize, size: usize) -> usize {
        while count > 1 && self.size(row, count) > size {
            count /= 2;
        }
        count
    }

    /// The lines of `rows`, if this is JSON.
    #[inline]
    pub fn text(&self, rows: Range<usize>) -> &[u8] {
        &text(&self.chunk)[self.starts[rows.start]..self.starts[rows.end]]
    }

    /// `count` records from `row` on, which share this memory.
    pub fn slice(&self, row: usize, count: usize) -> Chunk {
        match &self.chunk {
            Chunk::Batch(batch) => batch.slice(row, count).into(),
            Chunk::Json(lines) => {
                let text = lines.bytes().slice(self.starts[row]..self.starts[row + count]);
                Chunk::Json(JsonLines::from_checked(text, count))
            }
        }
    }
}

/// Copies the records at `positions`, which count through all of `sources`, into one chunk.
pub(super) fn pick(sources: &[&Records], positions: Vec<u32>) -> Result<Chunk> {
    let rows = positions.len();
    if let Chunk::Json(_) = sources[0].chunk {
        let all =
            sources.iter().flat_map(|it| (0..it.chunk.rows()).map(|row| it.text(row..row + 1)));
        let all: Vec<_> = all.collect();
        return Ok(lines(positions.iter().map(|at| all[*at as usize]), rows));
    }
    // Joining a column reads it in order, and leaves it in the processor's cache for the picking.
    let positions = UInt32Array::from(positions);
    by_column(sources, rows, |arrays| take(&*concat::concat(arrays)?, &positions, None))
}

/// A chunk of JSON with these `rows` lines.
pub(super) fn lines<'a>(parts: impl Iterator<Item = &'a [u8]> + Clone, rows: usize) -> Chunk {
    let mut text = Vec::with_capacity(parts.clone().map(<[u8]>::len).sum());
    parts.for_each(|part| text.extend_from_slice(part));
    Chunk::Json(JsonLines::from_checked(text.into(), rows))
}

/// A batch of `rows` rows, whose columns `make` gives from those of `sources`, which are batches.
pub(super) fn by_column(
    sources: &[&Records],
    rows: usize,
    make: impl Fn(&[&dyn Array]) -> Result<ArrayRef>,
) -> Result<Chunk> {
    let batches = batches(sources.iter().map(|source| &source.chunk));
    let column = |at| make(&Vec::from_iter(batches.iter().map(|batch| &**batch.column(at))));
    let columns = (0..batches[0].num_columns()).map(column).collect::<Result<_>>()?;
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(batches[0].schema(), columns, &options)?.into())
}

fn batches<'a>(chunks: impl IntoIterator<Item = &'a Chunk>) -> Vec<&'a RecordBatch> {
    let batch = |chunk: &'a Chunk| if let Chunk::Batch(batch) = chunk { Some(batch) } else { None };
    chunks.into_iter().filter_map(batch).collect()
}

fn text(chunk: &Chunk) -> &[u8] {
    if let Chunk::Json(lines) = chunk { lines.bytes() } else { &[] }
}

/// Gives the values in place of dictionaries, whose keys could not count those of many batches.
pub(super) fn unpacked(chunk: Chunk) -> Result<Chunk> {
    let Chunk::Batch(batch) = &chunk else { return Ok(chunk) };
    if batch.columns().iter().all(|array| array.as_any_dictionary_opt().is_none()) {
        return Ok(chunk);
    }
    let unpack = |(field, array): (&FieldRef, &ArrayRef)| {
        let array = match array.as_any_dictionary_opt() {
            Some(packed) => take(packed.values(), packed.keys(), None)?,
            None => array.clone(),
        };
        Ok((Field::clone(field).with_data_type(array.data_type().clone()), array))
    };
    let columns = batch.schema_ref().fields().iter().zip(batch.columns()).map(unpack);
    let (fields, arrays): (Vec<_>, _) = columns.collect::<Result<_>>()?;
    let schema = Schema::new_with_metadata(fields, batch.schema_ref().metadata().clone());
    Ok(RecordBatch::try_new(schema.into(), arrays)?.into())
}

/// Whether two chunks of one resource can be joined. Its batches all have the same columns.
pub(crate) fn alike(a: &Chunk, b: &Chunk) -> bool {
    std::mem::discriminant(a) == std::mem::discriminant(b)
}

/// Copies chunks that are [`alike`] into one.
pub(crate) fn concat(chunks: &[Chunk]) -> Result<Chunk> {
    match &chunks[0] {
        Chunk::Batch(first) => Ok(concat_batches(first.schema_ref(), batches(chunks))?.into()),
        Chunk::Json(_) => Ok(lines(chunks.iter().map(text), chunks.iter().map(Chunk::rows).sum())),
    }
}

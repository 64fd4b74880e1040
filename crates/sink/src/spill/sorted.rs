//! Records in memory, and picking them out by route. All of this blocks.

use std::{iter, sync::Arc};

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions, cast::AsArray};
use arrow_schema::DataType;
use arrow_select::interleave::interleave;
use bucketline_schema::{Chunk, JsonLines};
use memchr::memchr_iter;

use super::page::{Page, Result};

/// What an array takes besides its values, and what sorting takes for a record.
const ARRAY_OVERHEAD: usize = 256;
const ROW_OVERHEAD: usize = 12;

/// Chunks, each after the number of its route.
type ByRoute = Vec<(u32, Chunk)>;

/// Records as they came, each with the number of its route.
pub(super) struct Held {
    pub chunk: Chunk,
    pub ids: Vec<u32>,
    bytes: usize,
    /// In JSON, where each line starts and where the last ends.
    starts: Vec<usize>,
}

impl Held {
    pub fn new(chunk: Chunk, ids: Vec<u32>) -> Self {
        let starts = match &chunk {
            Chunk::Batch(_) => Vec::new(),
            Chunk::Json(lines) => {
                iter::once(0).chain(memchr_iter(b'\n', lines.bytes()).map(|end| end + 1)).collect()
            }
        };
        Self { bytes: chunk.memory_size(), chunk, ids, starts }
    }

    pub fn memory_size(&self) -> usize {
        let arrays = if let Chunk::Batch(batch) = &self.chunk { batch.num_columns() } else { 1 };
        let index = self.ids.len() * ROW_OVERHEAD + size_of_val(&self.starts[..]);
        self.bytes + arrays * ARRAY_OVERHEAD + index
    }

    /// The bytes of one record. In a batch that is the mean.
    pub fn row_size(&self, row: usize) -> usize {
        match self.starts.get(row + 1) {
            Some(end) => end - self.starts[row],
            None => self.bytes.div_ceil(self.ids.len()),
        }
    }

    /// The records of each of the few routes `wanted`, and then the rest.
    pub fn split(self, wanted: &[u32]) -> Result<(ByRoute, Option<Self>)> {
        let mut rows = vec![Vec::new(); wanted.len() + 1];
        for (row, id) in self.ids.iter().enumerate() {
            rows[wanted.iter().position(|it| it == id).unwrap_or(wanted.len())].push((0, row));
        }
        let pick = |rows: &[(usize, usize)]| match rows.len() == self.ids.len() {
            true => Ok(self.chunk.clone()),
            false => gather(std::slice::from_ref(&self), rows),
        };
        let found = wanted.iter().zip(&rows).filter(|(_, rows)| !rows.is_empty());
        let found = found.map(|(id, rows)| Ok((*id, pick(rows)?))).collect::<Result<_>>()?;
        let rest = &rows[wanted.len()];
        let ids = rest.iter().map(|(_, row)| self.ids[*row]).collect();
        Ok((found, if rest.is_empty() { None } else { Some(Self::new(pick(rest)?, ids)) }))
    }
}

/// The records of `held`, which are alike, in pages of about `page_size` bytes: by the number of
/// their route, and within that as they came.
pub(super) fn pages(
    held: Vec<Held>,
    page_size: usize,
) -> impl Iterator<Item = Result<Page>> + Send {
    let (order, mut ends) = sort(&held);
    ends.reverse();
    let (mut done, mut rows) = (0, Vec::new());
    iter::from_fn(move || {
        let (mut spans, mut bytes) = (Vec::<(u32, u32)>::new(), 0);
        rows.clear();
        while let Some(&(id, end)) = ends.last().filter(|_| bytes < page_size) {
            let start = done;
            while done < end && bytes < page_size {
                let (chunk, row) = (order[done].0 as usize, order[done].1 as usize);
                bytes += held[chunk].row_size(row).max(1);
                rows.push((chunk, row));
                done += 1;
            }
            spans.push((id, (done - start) as u32));
            ends.pop_if(|_| done == end);
        }
        (!rows.is_empty()).then(|| Ok(Page { spans, chunk: gather(&held, &rows)? }))
    })
}

/// A chunk and a row in it.
type Address = (u32, u32);

/// A counting sort. Gives the records in order, and where those of each route that has any end.
fn sort(held: &[Held]) -> (Vec<Address>, Vec<(u32, usize)>) {
    let ids = || held.iter().flat_map(|held| &held.ids).map(|id| *id as usize);
    let mut next = vec![0; ids().max().map_or(0, |last| last + 1)];
    ids().for_each(|id| next[id] += 1);
    let (mut total, mut ends) = (0, Vec::new());
    for (id, next) in next.iter_mut().enumerate().filter(|(_, count)| **count > 0) {
        total += std::mem::replace(next, total);
        ends.push((id as u32, total));
    }
    let mut order = vec![(0, 0); total];
    for (chunk, held) in held.iter().enumerate() {
        for (row, id) in held.ids.iter().enumerate() {
            order[next[*id as usize]] = (chunk as u32, row as u32);
            next[*id as usize] += 1;
        }
    }
    (order, ends)
}

/// Copies `rows`, each a chunk and a row in it, into one chunk.
fn gather(held: &[Held], rows: &[(usize, usize)]) -> Result<Chunk> {
    let Chunk::Batch(first) = &held[0].chunk else {
        let mut text =
            Vec::with_capacity(rows.iter().map(|&(at, row)| held[at].row_size(row)).sum());
        for &(at, row) in rows {
            if let Held { chunk: Chunk::Json(lines), starts, .. } = &held[at] {
                text.extend_from_slice(&lines.bytes()[starts[row]..starts[row + 1]]);
            }
        }
        return Ok(Chunk::Json(JsonLines::from_checked(text.into(), rows.len())));
    };
    let column = |at: usize| {
        let arrays = held.iter().filter_map(|held| match &held.chunk {
            Chunk::Batch(batch) => Some(&**batch.column(at)),
            Chunk::Json(_) => None,
        });
        interleave(&arrays.collect::<Vec<_>>(), rows).map(compact)
    };
    let columns = (0..first.num_columns()).map(column).collect::<Result<_>>()?;
    let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
    Ok(RecordBatch::try_new_with_options(first.schema(), columns, &options)?.into())
}

/// Views would take all the buffers that they point into to disk with each page.
fn compact(array: ArrayRef) -> ArrayRef {
    match array.data_type() {
        DataType::Utf8View => Arc::new(array.as_string_view().gc()),
        DataType::BinaryView => Arc::new(array.as_binary_view().gc()),
        _ => array,
    }
}

//! Records in memory, and picking them out by route. All of this blocks.

use std::mem;

use bucketline_schema::Chunk;

use super::{
    Result,
    page::{Page, Span},
    records::{Records, pick},
};

/// What an array takes besides its values, and what sorting takes for a record.
const ARRAY_OVERHEAD: usize = 256;
const ROW_OVERHEAD: usize = 2 * size_of::<u32>();

/// Chunks, each after the number of its route.
type ByRoute = Vec<(u32, Chunk)>;

/// Records as they came, each with the number of its route.
pub(super) struct Held {
    pub records: Records,
    pub ids: Vec<u32>,
}

impl Held {
    pub fn new(chunk: Chunk, ids: Vec<u32>) -> Self {
        Self { records: Records::new(chunk), ids }
    }

    pub fn memory_size(&self) -> usize {
        let Records { chunk, bytes, .. } = &self.records;
        let arrays = if let Chunk::Batch(batch) = chunk { batch.num_columns() } else { 1 };
        bytes + arrays * ARRAY_OVERHEAD + self.ids.len() * ROW_OVERHEAD
    }

    /// The records of each of the few routes `wanted`, and then the rest.
    pub fn split(self, wanted: &[u32]) -> Result<(ByRoute, Option<Self>)> {
        let mut rows = vec![Vec::new(); wanted.len() + 1];
        for (row, id) in (0..).zip(&self.ids) {
            rows[wanted.iter().position(|it| it == id).unwrap_or(wanted.len())].push(row);
        }
        let chunk = |rows: Vec<u32>| match rows.len() == self.ids.len() {
            true => Ok(self.records.chunk.clone()),
            false => pick(&[&self.records], rows),
        };
        let rest = rows.pop().filter(|rest| !rest.is_empty()).map(|rest| {
            let ids = rest.iter().map(|row| self.ids[*row as usize]).collect();
            chunk(rest).map(|chunk| Self::new(chunk, ids))
        });
        let found = wanted.iter().zip(rows).filter(|(_, rows)| !rows.is_empty());
        let found = found.map(|(id, rows)| Ok((*id, chunk(rows)?))).collect::<Result<_>>()?;
        Ok((found, rest.transpose()?))
    }
}

/// The records of `held`, which are alike: by the number of their route, and within that as they
/// came.
pub(super) fn sort(held: Vec<Held>) -> Result<Option<Page>> {
    let ids = || held.iter().flat_map(|held| &held.ids).map(|id| *id as usize);
    let Some(last) = ids().max() else { return Ok(None) };
    let mut next = vec![0; last + 1];
    ids().for_each(|id| next[id] += 1);
    let (mut total, mut spans) = (0, Vec::new());
    for (id, next) in (0..).zip(&mut next).filter(|(_, rows)| **rows > 0) {
        spans.push(Span { id, rows: *next });
        total += mem::replace(next, total);
    }
    let mut positions = vec![0; total];
    ids().enumerate().for_each(|(position, id)| {
        positions[next[id]] = position as u32;
        next[id] += 1;
    });
    let sources: Vec<_> = held.iter().map(|held| &held.records).collect();
    Ok(Some(Page { spans, records: Records::new(pick(&sources, positions)?) }))
}

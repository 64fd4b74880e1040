//! Chunks that wait for an encoder.

use bucketline_schema::Chunk;

use crate::{
    budget::Pass,
    spill::{alike, concat},
};

/// Chunks up to this long are merged, as each call of an encoder costs more than a few rows do.
const FEW_ROWS: usize = 200;

/// Dropping it makes room in the queue.
pub(crate) struct Queued {
    pub chunk: Chunk,
    passes: Vec<Pass>,
}

impl Queued {
    pub fn new(chunk: Chunk, pass: Pass) -> Self {
        Self { chunk, passes: vec![pass] }
    }

    /// Part of the records, which holds no place in the queue.
    pub fn part(chunk: Chunk) -> Self {
        Self { chunk, passes: Vec::new() }
    }

    /// Makes one of each stretch of small chunks, unless their dictionaries are too large together.
    pub fn merged(mut all: Vec<Self>) -> Vec<Self> {
        let mut merged = Vec::new();
        for stretch in all.chunk_by_mut(Self::joins) {
            let chunks: Vec<_> = stretch.iter().map(|queued| queued.chunk.clone()).collect();
            let passes = stretch.iter_mut().map(|queued| std::mem::take(&mut queued.passes));
            match (chunks.len() > 1).then(|| concat(&chunks)) {
                Some(Ok(chunk)) => merged.push(Self { chunk, passes: passes.flatten().collect() }),
                _ => merged.extend(
                    chunks.into_iter().zip(passes).map(|(chunk, passes)| Self { chunk, passes }),
                ),
            }
        }
        merged
    }

    fn joins(&self, next: &Self) -> bool {
        let is_alike = match (&self.chunk, &next.chunk) {
            (Chunk::Batch(first), Chunk::Batch(next)) => first.schema_ref() == next.schema_ref(),
            (first, next) => alike(first, next),
        };
        self.chunk.rows().max(next.chunk.rows()) <= FEW_ROWS && is_alike
    }
}

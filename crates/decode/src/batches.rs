use std::sync::{Arc, OnceLock};

use arrow_array::RecordBatch;
use bucketline_core::Result;
use bucketline_schema::{Columns, Shape};

use crate::{
    Decoded,
    block::{Origin, Records},
    stored::StoredRecords,
};

/// Records whose format gives their types.
pub(crate) trait Batch: Send + Sync {
    /// The records, and distinct names for their columns.
    fn batch(&self) -> Result<(RecordBatch, Arc<[String]>)>;
}

/// Decodes a [`Batch`] once, on the first thread that needs it.
pub(crate) struct Batched<B> {
    source: B,
    rows_before: u64,
    stored: OnceLock<Result<StoredRecords>>,
}

impl<B: Batch> Batched<B> {
    pub fn new(source: B, rows_before: u64) -> Self {
        Self { source, rows_before, stored: OnceLock::new() }
    }

    fn stored(&self) -> Result<&StoredRecords> {
        let decode = || {
            let (batch, names) = self.source.batch()?;
            Ok(StoredRecords { batch, names, rows_before: self.rows_before })
        };
        self.stored.get_or_init(decode).as_ref().map_err(Clone::clone)
    }
}

impl<B: Batch> Records for Batched<B> {
    fn observe(&self, origin: &Origin) -> Result<Shape> {
        self.stored()?.observe(origin)
    }

    fn decode(&self, origin: &Origin, columns: &Columns) -> Result<Decoded> {
        self.stored()?.decode(origin, columns)
    }
}

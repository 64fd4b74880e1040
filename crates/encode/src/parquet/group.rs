//! One open row group, whose columns are encoded in parallel.

use std::{io, sync::Arc};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parquet::{
    arrow::arrow_writer::{
        ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves,
    },
    errors::Result,
    file::{properties::WriterProperties, writer::SerializedFileWriter},
    schema::types::SchemaDescriptor,
};
use rayon::prelude::*;

use super::pages::Finished;

/// Fewer values than this are not worth a hand-over to other threads.
const PARALLEL_VALUES: usize = 16_384;

pub(super) struct RowGroup {
    schema: SchemaRef,
    /// For each top-level column, a writer for each of its leaves.
    columns: Vec<Vec<ArrowColumnWriter>>,
    finished: Finished,
    /// For each leaf, the share of an open page that is expected to remain after compression.
    ratios: Vec<f64>,
    rows: usize,
}

impl RowGroup {
    pub(super) fn new(
        schema: &SchemaRef,
        layout: &SchemaDescriptor,
        properties: WriterProperties,
    ) -> Result<Self> {
        // Column writers take their settings from a file. This one lets each group have its own.
        let file =
            SerializedFileWriter::new(io::sink(), layout.root_schema_ptr(), Arc::new(properties))?;
        let finished = Finished::new(layout.num_columns());
        let factory = ArrowRowGroupWriterFactory::try_new(&file, schema.clone())?
            .with_page_store_factory(Arc::new(finished.clone()));
        let mut columns: Vec<Vec<_>> = schema.fields().iter().map(|_| Vec::new()).collect();
        for (leaf, writer) in factory.create_column_writers(0)?.into_iter().enumerate() {
            columns[layout.get_column_root_idx(leaf)].push(writer);
        }
        let ratios = vec![1.0; layout.num_columns()];
        Ok(Self { schema: schema.clone(), columns, finished, ratios, rows: 0 })
    }

    pub(super) fn with_ratios(self, ratios: Vec<f64>) -> Self {
        Self { ratios, ..self }
    }

    pub(super) fn write(&mut self, batches: &[RecordBatch]) -> Result<()> {
        let rows: usize = batches.iter().map(RecordBatch::num_rows).sum();
        self.rows += rows;
        let is_parallel = self.is_worth_threads(rows);
        let fields = self.schema.fields();
        let write = |(index, writers): (usize, &mut Vec<ArrowColumnWriter>)| {
            batches.iter().try_for_each(|batch| {
                let leaves = compute_leaves(&fields[index], batch.column(index))?;
                if leaves.len() > 1 && leaves.len() * batch.num_rows() >= PARALLEL_VALUES {
                    return writers.par_iter_mut().zip(&leaves).try_for_each(|(w, l)| w.write(l));
                }
                writers.iter_mut().zip(&leaves).try_for_each(|(writer, leaf)| writer.write(leaf))
            })
        };
        if is_parallel {
            self.columns.par_iter_mut().enumerate().with_max_len(1).try_for_each(write)
        } else {
            self.columns.iter_mut().enumerate().try_for_each(write)
        }
    }

    pub(super) fn close(self) -> Result<Vec<ArrowColumnChunk>> {
        if self.is_worth_threads(self.rows) {
            self.columns.into_par_iter().flatten().map(ArrowColumnWriter::close).collect()
        } else {
            self.columns.into_iter().flatten().map(ArrowColumnWriter::close).collect()
        }
    }

    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    /// An estimate of the stored size.
    pub(super) fn size(&self) -> usize {
        let sizes = self.writers().enumerate().map(|(leaf, writer)| {
            let finished = self.finished.bytes(leaf);
            let open = writer.get_estimated_total_bytes().saturating_sub(finished);
            finished + (open as f64 * self.ratios[leaf]) as usize
        });
        sizes.sum()
    }

    pub(super) fn memory_size(&self) -> usize {
        self.writers().map(ArrowColumnWriter::memory_size).sum()
    }

    fn writers(&self) -> impl Iterator<Item = &ArrowColumnWriter> {
        self.columns.iter().flatten()
    }

    fn is_worth_threads(&self, rows: usize) -> bool {
        rows * self.ratios.len() >= PARALLEL_VALUES
    }
}

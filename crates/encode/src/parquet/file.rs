//! Cuts the rows of one file into row groups.

use std::mem;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parquet::{
    arrow::ArrowWriter, basic::Compression, errors::Result, file::writer::SerializedFileWriter,
};

use super::{
    group::RowGroup,
    plan::{self, Plan},
};
use crate::output::Output;

/// A row group closes at this stored size or this many rows. BigQuery asks for 16 MiB or more.
const GROUP_BYTES: usize = 17 << 20;
const GROUP_ROWS: usize = 1_000_000;
/// The row groups that share a plan, as trying one costs up to a tenth of writing one.
const GROUPS_PER_PLAN: usize = 4;
/// Batches are encoded once this much Arrow data and this many rows have gathered, or a step.
const GATHER_BYTES: usize = 512 << 10;
const GATHER_ROWS: usize = 1024;
/// The Arrow data that is encoded between two looks at a row group's size.
const STEP_BYTES: usize = 4 << 20;
/// What a gathered array takes in memory besides its values.
const ARRAY_OVERHEAD: usize = 256;
/// The footer's bytes for one leaf of the schema or of a row group.
const FOOTER_BYTES: usize = 150;

pub(super) struct File {
    schema: SchemaRef,
    codec: Compression,
    writer: SerializedFileWriter<Output>,
    gathered: Vec<RecordBatch>,
    gathered_rows: usize,
    gathered_bytes: usize,
    group: Option<RowGroup>,
    plan: Option<Plan>,
}

impl File {
    pub(super) fn new(schema: SchemaRef, codec: Compression) -> Result<Self> {
        let writer = ArrowWriter::try_new(Output::default(), schema.clone(), None)?;
        let (writer, _) = writer.into_serialized_writer()?;
        let gathered = Vec::new();
        Ok(Self {
            schema,
            codec,
            writer,
            gathered,
            gathered_rows: 0,
            gathered_bytes: 0,
            group: None,
            plan: None,
        })
    }

    pub(super) fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    pub(super) fn write(&mut self, batch: &RecordBatch, output: &mut Output) -> Result<()> {
        let sizes = batch.columns().iter().map(|column| column.to_data().get_slice_memory_size());
        let row_bytes = sizes.sum::<Result<usize, _>>()?.div_ceil(batch.num_rows().max(1)).max(1);
        let mut done = 0;
        while done < batch.num_rows() {
            let room = GROUP_ROWS - self.group_rows() - self.gathered_rows;
            let rows = self.step(row_bytes).min(room).min(batch.num_rows() - done);
            self.gathered.push(batch.slice(done, rows));
            self.gathered_rows += rows;
            self.gathered_bytes += rows * row_bytes;
            done += rows;
            if self.has_gathered_enough() {
                self.encode()?;
            }
            if rows == room || self.group.as_ref().is_some_and(|group| group.size() >= GROUP_BYTES)
            {
                self.flush(output)?;
            }
        }
        Ok(())
    }

    /// Closes the row group.
    pub(super) fn flush(&mut self, output: &mut Output) -> Result<()> {
        self.encode()?;
        let Some(group) = self.group.take() else { return Ok(()) };
        let mut writer = self.writer.next_row_group()?;
        for chunk in group.close()? {
            chunk.append_to_row_group(&mut writer)?;
        }
        writer.close()?;
        if self.writer.flushed_row_groups().len().is_multiple_of(GROUPS_PER_PLAN) {
            self.plan = None;
        }
        self.hand_over(output)
    }

    pub(super) fn finish(mut self, output: &mut Output) -> Result<()> {
        self.flush(output)?;
        self.writer.finish()?;
        self.hand_over(output)
    }

    pub(super) fn memory_size(&self) -> usize {
        self.gathered_memory() + self.group.as_ref().map_or(0, RowGroup::memory_size)
    }

    pub(super) fn remaining_size(&self) -> usize {
        let groups = self.writer.flushed_row_groups().len() + 1;
        let footer = FOOTER_BYTES * self.writer.schema_descr().num_columns() * (groups + 1);
        let gathered = match self.stored_row_bytes() {
            Some(bytes) => (bytes * self.gathered_rows as f64) as usize,
            None => self.gathered_bytes / 2,
        };
        self.group.as_ref().map_or(0, RowGroup::size) + gathered + footer
    }

    /// The rows to encode at once. Arrow counts buffers that a batch shares with others as its own,
    /// so `row_bytes` can be far too high, which rows that were already encoded show.
    fn step(&self, row_bytes: usize) -> usize {
        let most = self.stored_row_bytes().map_or(usize::MAX, |bytes| 16 * bytes.ceil() as usize);
        STEP_BYTES.div_ceil(row_bytes.min(most).max(1))
    }

    fn stored_row_bytes(&self) -> Option<f64> {
        match (&self.group, self.writer.flushed_row_groups().last()) {
            (Some(open), _) => Some(open.size() as f64 / open.rows() as f64),
            (None, Some(last)) => Some(last.compressed_size() as f64 / last.num_rows() as f64),
            (None, None) => None,
        }
    }

    fn group_rows(&self) -> usize {
        self.group.as_ref().map_or(0, RowGroup::rows)
    }

    fn gathered_memory(&self) -> usize {
        self.gathered_bytes + self.gathered.len() * self.schema.fields().len() * ARRAY_OVERHEAD
    }

    fn has_gathered_enough(&self) -> bool {
        let enough = if self.gathered_rows >= GATHER_ROWS { GATHER_BYTES } else { STEP_BYTES };
        self.gathered_memory() >= enough
    }

    /// Moves the gathered batches into the row group, which it opens if need be.
    fn encode(&mut self) -> Result<()> {
        if self.gathered.is_empty() {
            return Ok(());
        }
        let (is_sample, rows) = (self.has_gathered_enough(), self.gathered_rows);
        let batches = mem::take(&mut self.gathered);
        (self.gathered_rows, self.gathered_bytes) = (0, 0);
        let group = match &mut self.group {
            Some(group) => group,
            None => {
                let layout = self.writer.schema_descr();
                if is_sample && self.plan.is_none() {
                    self.plan = Some(plan::suited(&self.schema, layout, self.codec, &batches)?);
                }
                self.group.insert(match &self.plan {
                    Some(plan) => plan.open(&self.schema, layout)?,
                    None => plan::untried(&self.schema, layout, self.codec, rows)?,
                })
            }
        };
        group.write(&batches)
    }

    fn hand_over(&mut self, output: &mut Output) -> Result<()> {
        self.writer.flush()?;
        self.writer.inner_mut().take().into_iter().for_each(|piece| output.push(piece));
        Ok(())
    }
}

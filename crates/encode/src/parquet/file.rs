//! Cuts the rows of one file into row groups.

use arrow_array::RecordBatch;
use arrow_buffer::ArrowNativeType;
use arrow_data::ArrayData;
use arrow_schema::{DataType, SchemaRef};
use bucketline_core::{Compression, Result};
use bytes::Bytes;
use parquet::file::metadata::RowGroupMetaData;

use super::{failed, footer::Footer, tree::Tree};
use crate::output::Output;

/// A row group closes at this stored size or this many rows. BigQuery asks for 16 MiB or more.
const GROUP_BYTES: usize = 17 << 20;
const GROUP_ROWS: usize = 1_000_000;
/// The Arrow data that is encoded between two looks at a row group's size.
const STEP_BYTES: usize = 4 << 20;

pub(super) struct File {
    schema: SchemaRef,
    codec: Compression,
    footer: Footer,
    open: Option<Group>,
    /// For each leaf, the share of its plain values that the last row group stored.
    ratios: Vec<f64>,
}

struct Group {
    tree: Tree,
    rows: usize,
    /// An estimate of the stored size.
    size: usize,
    memory_size: usize,
}

impl File {
    pub(super) fn new(schema: SchemaRef, codec: Compression, output: &mut Output) -> Result<Self> {
        let footer = Footer::new(&schema).map_err(failed)?;
        output.push(Bytes::from_static(b"PAR1"));
        Ok(Self { schema, codec, footer, open: None, ratios: Vec::new() })
    }

    pub(super) fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    pub(super) fn write(&mut self, batch: &RecordBatch, output: &mut Output) -> Result<()> {
        let (mut bytes, mut shared) = (0, 1);
        for data in batch.columns().iter().map(|column| column.to_data()) {
            bytes += data.get_slice_memory_size().map_err(failed)?;
            shared += longest_shared(&data, false);
        }
        let mut done = 0;
        while done < batch.num_rows() {
            let step = self.step(bytes.div_ceil(batch.num_rows())).min(STEP_BYTES.div_ceil(shared));
            let group = self.open.get_or_insert_with(|| Group {
                tree: Tree::new(&self.footer.layout, self.codec, &self.ratios),
                rows: 0,
                size: 0,
                memory_size: 0,
            });
            let rows = step.min(GROUP_ROWS - group.rows).min(batch.num_rows() - done);
            group.tree.write(batch, done..done + rows)?;
            let columns = group.tree.columns();
            group.size = columns.iter().map(|column| column.size()).sum();
            group.memory_size = columns.iter().map(|column| column.memory_size()).sum();
            group.rows += rows;
            done += rows;
            if group.rows == GROUP_ROWS || group.size >= GROUP_BYTES {
                self.flush(output)?;
            }
        }
        Ok(())
    }

    /// Closes the row group.
    pub(super) fn flush(&mut self, output: &mut Output) -> Result<()> {
        let Some(mut group) = self.open.take() else { return Ok(()) };
        let offset = output.total();
        let columns = group.tree.close()?;
        self.ratios = columns.iter().map(|column| column.ratio()).collect();
        let chunks = columns.into_iter().map(|column| column.hand_over(output));
        let chunks = chunks.collect::<Result<Vec<_>>>()?;
        let described = RowGroupMetaData::builder(self.footer.layout.clone())
            .set_num_rows(group.rows as i64)
            .set_file_offset(offset as i64)
            .set_total_byte_size(chunks.iter().map(|chunk| chunk.uncompressed_size()).sum())
            .set_column_metadata(chunks);
        self.footer.groups.push(described.build().map_err(failed)?);
        Ok(())
    }

    pub(super) fn finish(mut self, output: &mut Output) -> Result<()> {
        self.flush(output)?;
        output.push(self.footer.finish().map_err(failed)?.into());
        Ok(())
    }

    pub(super) fn memory_size(&self) -> usize {
        self.open.as_ref().map_or(0, |group| group.memory_size)
    }

    pub(super) fn remaining_size(&self) -> usize {
        self.open.as_ref().map_or(0, |group| group.size) + self.footer.size()
    }

    /// The rows to encode at once. Arrow counts buffers that a batch shares with others as its own,
    /// so `row_bytes` can be far too high, which rows that were already encoded show.
    fn step(&self, row_bytes: usize) -> usize {
        let stored = match (&self.open, self.footer.groups.last()) {
            (Some(open), _) => Some((open.size, open.rows)),
            (None, last) => last.map(|it| (it.compressed_size() as usize, it.num_rows() as usize)),
        };
        let most = stored.map_or(usize::MAX, |(bytes, rows)| 16 * bytes.div_ceil(rows));
        STEP_BYTES.div_ceil(row_bytes.min(most).max(1))
    }
}

/// The longest value that Arrow may hold once for many rows, each of which writes it out.
fn longest_shared(data: &ArrayData, is_shared: bool) -> usize {
    fn longest<O: ArrowNativeType>(data: &ArrayData) -> usize {
        let offsets = data.buffer::<O>(0).windows(2).take(data.len());
        offsets.map(|pair| pair[1].as_usize() - pair[0].as_usize()).max().unwrap_or(0)
    }
    match data.data_type() {
        DataType::Utf8 | DataType::Binary if is_shared => longest::<i32>(data),
        DataType::LargeUtf8 | DataType::LargeBinary if is_shared => longest::<i64>(data),
        DataType::Utf8View | DataType::BinaryView => {
            let lengths = data.buffer::<u128>(0)[..data.len()].iter().map(|&view| view as u32);
            lengths.max().unwrap_or(0) as usize
        }
        other => {
            let shares = matches!(other, DataType::Dictionary(..) | DataType::RunEndEncoded(..));
            data.child_data().iter().map(|child| longest_shared(child, is_shared || shares)).sum()
        }
    }
}

//! Avro container files.

mod container;
mod names;
mod schema;
mod value;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{DataType, Fields};
use bucketline_core::{Compression, Error, Result};
use bucketline_schema::Chunk;

use self::container::Container;
use crate::{encoder::FormatEncoder, output::Output, slices::render, table::Table};

pub(crate) struct AvroEncoder {
    codec: Compression,
    table: Table,
    /// The types that the columns are written from, and the file that the first batch began.
    open: Option<(Vec<DataType>, Container)>,
}

impl AvroEncoder {
    pub(crate) fn new(codec: Compression) -> Self {
        Self { codec, table: Table::new("Avro"), open: None }
    }

    /// Begins the file with `fields`, unless it has begun.
    fn open(
        &mut self,
        fields: &Fields,
        output: &mut Output,
    ) -> Result<&mut (Vec<DataType>, Container)> {
        Ok(match self.open {
            Some(ref mut open) => open,
            None => {
                let (json, types) = schema::describe(fields)?;
                self.open.insert((types, Container::start(&json, self.codec, output)))
            }
        })
    }
}

impl FormatEncoder for AvroEncoder {
    fn write(&mut self, chunk: &Chunk, output: &mut Output) -> Result<()> {
        let batch = &self.table.admit(chunk)?;
        let (types, file) = self.open(batch.schema_ref().fields(), output)?;
        let columns = convert(batch, types)?;
        let record = value::record(&columns)?;
        let write = |row, out: &mut Vec<u8>| {
            record(row, out);
            Ok(())
        };
        render(batch.num_rows(), write, |rows, bytes| file.write(rows, &bytes, output))
    }

    fn flush(&mut self, output: &mut Output) -> Result<()> {
        self.open.as_mut().map_or(Ok(()), |(_, file)| file.flush(output))
    }

    fn finish(mut self: Box<Self>, output: &mut Output) -> Result<()> {
        self.open(&Fields::empty(), output)?.1.flush(output)
    }

    fn memory_size(&self) -> usize {
        self.open.as_ref().map_or(0, |(_, file)| file.memory_size())
    }

    fn remaining_size(&self) -> u64 {
        self.open.as_ref().map_or(0, |(_, file)| file.remaining_size())
    }
}

fn convert(batch: &RecordBatch, types: &[DataType]) -> Result<Vec<ArrayRef>> {
    // A "safe" cast would turn a value that overflows into null.
    let exact = CastOptions { safe: false, ..CastOptions::default() };
    let columns = batch.columns().iter().zip(batch.schema_ref().fields()).zip(types);
    let columns = columns.map(|((column, field), to)| {
        cast_with_options(column, to, &exact).map_err(|cause| {
            let name = field.name();
            Error::data(format!("column {name:?} does not fit Avro ({cause}): use --to ndjson"))
        })
    });
    columns.collect()
}

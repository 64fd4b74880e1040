//! Parquet. Batches gather until they are worth encoding on all cores, then join a row group.

mod file;
mod group;
mod pages;
mod plan;
mod types;

use arrow_schema::Schema;
use bucketline_core::{Compression, Error, Result};
use bucketline_schema::Chunk;
use parquet::{basic, errors::ParquetError};

use self::file::File;
use crate::{encoder::FormatEncoder, output::Output, table::Table};

pub(crate) struct ParquetEncoder {
    codec: basic::Compression,
    table: Table,
    /// The file that the first batch began.
    open: Option<File>,
}

impl ParquetEncoder {
    pub(crate) fn new(compression: Compression) -> Self {
        let codec = match compression {
            Compression::None => basic::Compression::UNCOMPRESSED,
            Compression::Snappy => basic::Compression::SNAPPY,
            Compression::Gzip => basic::Compression::GZIP(Default::default()),
            Compression::Zstd => basic::Compression::ZSTD(Default::default()),
        };
        Self { codec, table: Table::new("Parquet"), open: None }
    }

    fn start(&self, schema: &Schema) -> Result<File> {
        File::new(types::stored_schema(schema)?.into(), self.codec).map_err(failed)
    }
}

impl FormatEncoder for ParquetEncoder {
    fn write(&mut self, chunk: &Chunk, output: &mut Output) -> Result<()> {
        let batch = &self.table.admit(chunk)?;
        let file = match &mut self.open {
            Some(file) => file,
            None => self.open.insert(self.start(batch.schema_ref())?),
        };
        file.write(&types::convert(batch, file.schema())?, output).map_err(failed)
    }

    fn flush(&mut self, output: &mut Output) -> Result<()> {
        self.open.as_mut().map_or(Ok(()), |file| file.flush(output).map_err(failed))
    }

    fn finish(self: Box<Self>, output: &mut Output) -> Result<()> {
        let file = match self.open {
            Some(file) => file,
            None => self.start(&Schema::empty())?,
        };
        file.finish(output).map_err(failed)
    }

    fn memory_size(&self) -> usize {
        self.open.as_ref().map_or(0, |file| file.memory_size())
    }

    fn remaining_size(&self) -> u64 {
        self.open.as_ref().map_or(0, |file| file.remaining_size() as u64)
    }
}

fn failed(error: ParquetError) -> Error {
    Error::data(format!("cannot write Parquet: {error}"))
}

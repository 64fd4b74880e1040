//! Parquet. Batches gather until they are worth encoding on all cores, then join a row group.

mod file;
mod group;
mod pages;
mod plan;
mod types;

use arrow_schema::{Schema, SchemaRef};
use bucketline_core::{Compression, Error, Result};
use bucketline_schema::Chunk;
use parquet::{basic, errors::ParquetError};

use self::file::File;
use crate::{encoder::FormatEncoder, output::Output};

pub(crate) struct ParquetEncoder {
    codec: basic::Compression,
    /// The first batch's schema, and the file that it began.
    open: Option<(SchemaRef, File)>,
}

impl ParquetEncoder {
    pub(crate) fn new(compression: Compression) -> Self {
        let codec = match compression {
            Compression::None => basic::Compression::UNCOMPRESSED,
            Compression::Snappy => basic::Compression::SNAPPY,
            Compression::Gzip => basic::Compression::GZIP(Default::default()),
            Compression::Zstd => basic::Compression::ZSTD(Default::default()),
        };
        Self { codec, open: None }
    }

    fn start(&self, schema: &Schema) -> Result<File> {
        File::new(types::stored_schema(schema)?.into(), self.codec).map_err(failed)
    }
}

impl FormatEncoder for ParquetEncoder {
    fn write(&mut self, chunk: &Chunk, output: &mut Output) -> Result<()> {
        let Chunk::Batch(batch) = chunk else {
            return Err(Error::config("Parquet takes typed batches, not JSON text"));
        };
        if batch.num_columns() == 0 && batch.num_rows() > 0 {
            return Err(Error::data(
                "Parquet cannot hold records that have no fields: use --to ndjson",
            ));
        }
        let (first, file) = match &mut self.open {
            Some(open) => open,
            None => self.open.insert((batch.schema(), self.start(batch.schema_ref())?)),
        };
        check_same(first, batch.schema_ref())?;
        file.write(&types::convert(batch, file.schema())?, output).map_err(failed)
    }

    fn flush(&mut self, output: &mut Output) -> Result<()> {
        self.open.as_mut().map_or(Ok(()), |(_, file)| file.flush(output).map_err(failed))
    }

    fn finish(self: Box<Self>, output: &mut Output) -> Result<()> {
        let file = match self.open {
            Some((_, file)) => file,
            None => self.start(&Schema::empty())?,
        };
        file.finish(output).map_err(failed)
    }

    fn memory_size(&self) -> usize {
        self.open.as_ref().map_or(0, |(_, file)| file.memory_size())
    }

    fn remaining_size(&self) -> u64 {
        self.open.as_ref().map_or(0, |(_, file)| file.remaining_size() as u64)
    }
}

fn check_same(first: &Schema, next: &Schema) -> Result<()> {
    let (first, next) = (first.fields(), next.fields());
    if first == next {
        return Ok(());
    }
    let change = match first.iter().zip(next).find(|(first, next)| first != next) {
        Some((first, next)) => format!("{first} became {next}"),
        None => format!("{} columns became {}", first.len(), next.len()),
    };
    Err(Error::drift(format!("the columns changed inside one Parquet object: {change}")))
}

fn failed(error: ParquetError) -> Error {
    Error::data(format!("cannot write Parquet: {error}"))
}

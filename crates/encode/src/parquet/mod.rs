//! Parquet. The `parquet` crate gives the schema, page headers and footer, and we encode the pages.
//!
//! A `File` cuts row groups. A group's `Tree` takes arrays apart by their `Shape`, and each
//! `Column` turns its leaf's levels and `Values` into `Pages`.

mod column;
mod delta;
mod file;
mod footer;
mod packing;
mod pages;
mod runs;
mod shape;
mod snappy;
mod tree;
mod types;
mod values;

use std::fmt::Display;

use arrow_schema::{Field, Schema};
use bucketline_core::{Compression, Error, Result};
use bucketline_schema::Chunk;

use self::file::File;
use crate::{encoder::FormatEncoder, output::Output, table::Table};

pub(crate) struct ParquetEncoder {
    codec: Compression,
    table: Table,
    /// The file that the first batch began.
    open: Option<File>,
}

impl ParquetEncoder {
    pub(crate) fn new(codec: Compression) -> Self {
        Self { codec, table: Table::new("Parquet"), open: None }
    }

    fn start(&self, schema: &Schema, output: &mut Output) -> Result<File> {
        File::new(types::stored_schema(schema)?.into(), self.codec, output)
    }
}

impl FormatEncoder for ParquetEncoder {
    fn write(&mut self, chunk: &Chunk, output: &mut Output) -> Result<()> {
        let batch = &self.table.admit(chunk)?;
        let file = match &mut self.open {
            Some(file) => file,
            None => self.open.insert(self.start(batch.schema_ref(), output)?),
        };
        file.write(&types::convert(batch, file.schema())?, output)
    }

    fn flush(&mut self, output: &mut Output) -> Result<()> {
        self.open.as_mut().map_or(Ok(()), |file| file.flush(output))
    }

    fn finish(self: Box<Self>, output: &mut Output) -> Result<()> {
        let file = match self.open {
            Some(file) => file,
            None => self.start(&Schema::empty(), output)?,
        };
        file.finish(output)
    }

    fn memory_size(&self) -> usize {
        self.open.as_ref().map_or(0, |file| file.memory_size())
    }

    fn remaining_size(&self) -> u64 {
        self.open.as_ref().map_or(0, |file| file.remaining_size() as u64)
    }
}

fn failed(error: impl Display) -> Error {
    Error::data(format!("cannot write Parquet: {error}"))
}

fn in_column(error: Error, field: &Field) -> Error {
    error.context(format_args!("column {:?}", field.name()))
}

//! The one entry point, over a module per format.

use std::fmt;

use bucketline_core::Result;
use bucketline_schema::Chunk;
use bytes::Bytes;

use crate::{
    Encoding, Format, body::Bodies, csv::Csv, json::Json, output::Output, text::TextEncoder,
};

/// What a format provides. Finished bytes go to the `Output`.
pub(crate) trait FormatEncoder: Send {
    fn write(&mut self, chunk: &Chunk, output: &mut Output) -> Result<()>;

    /// Encodes all that is buffered, and frees the buffers.
    fn flush(&mut self, output: &mut Output) -> Result<()>;

    fn finish(self: Box<Self>, output: &mut Output) -> Result<()>;

    fn memory_size(&self) -> usize;

    /// An estimate of the bytes that `finish` would add.
    fn remaining_size(&self) -> u64;
}

/// Turns the chunks of one object into its bytes.
///
/// The object is all that [`take`](Self::take) returned, then what [`finish`](Self::finish)
/// returns. Calls block, so async code makes them on a blocking thread. After an error, drop the
/// encoder and discard its bytes.
pub struct Encoder {
    format: Box<dyn FormatEncoder>,
    output: Output,
}

impl Encoder {
    /// Starts an object. Buffers are allocated when records arrive.
    pub fn new(encoding: Encoding) -> Self {
        let codec = encoding.compression();
        let format: Box<dyn FormatEncoder> = match encoding.format() {
            #[cfg(feature = "parquet")]
            Format::Parquet => Box::new(crate::parquet::ParquetEncoder::new(codec)),
            #[cfg(feature = "avro")]
            Format::Avro => Box::new(crate::avro::AvroEncoder::new(codec)),
            Format::Csv => Box::new(TextEncoder::new(Csv::new(encoding.formulas()), codec)),
            Format::StringBody => Box::new(TextEncoder::new(Bodies, codec)),
            json => Box::new(TextEncoder::new(Json::new(json == Format::Json), codec)),
        };
        Self { format, output: Output::default() }
    }

    /// Adds the records of `chunk`.
    ///
    /// Parquet, Avro and CSV take only batches. The first one fixes the columns, even if it has no
    /// rows, and one with other columns fails with `ErrorKind::Drift`.
    pub fn write(&mut self, chunk: &Chunk) -> Result<()> {
        self.format.write(chunk, &mut self.output)
    }

    /// Removes the bytes that are finished so far.
    pub fn take(&mut self) -> Vec<Bytes> {
        self.output.take()
    }

    /// The memory held, including finished bytes that were not taken yet.
    pub fn memory_size(&self) -> usize {
        self.format.memory_size() + self.output.waiting()
    }

    /// An estimate of the object's whole stored size, if it were finished now. It is within a
    /// tenth once the object has some hundred kilobytes and a few thousand rows.
    pub fn size(&self) -> u64 {
        self.output.total() + self.format.remaining_size()
    }

    /// Turns buffered records into bytes to [`take`](Self::take), and frees the buffers. This ends
    /// a Parquet row group or a compressed block, so frequent calls make the object larger.
    pub fn flush(&mut self) -> Result<()> {
        self.format.flush(&mut self.output)
    }

    /// Ends the object and returns the bytes that were not taken yet.
    ///
    /// An object without records is valid too: `[]`, an empty gzip stream, or a table with the
    /// columns of a batch that had no rows.
    pub fn finish(mut self) -> Result<Vec<Bytes>> {
        self.format.finish(&mut self.output)?;
        Ok(self.output.take())
    }
}

impl fmt::Debug for Encoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Encoder").field("size", &self.size()).finish_non_exhaustive()
    }
}

//! What the text formats share: the codec around them.

use bucketline_core::{Compression, Result};
use bucketline_schema::Chunk;
use bytes::Bytes;

use crate::{compress::Compressor, encoder::FormatEncoder, output::Output};

/// Takes text in order.
pub(crate) type Emit<'a> = &'a mut dyn FnMut(Bytes) -> Result<()>;

/// Turns chunks into text.
pub(crate) trait TextFormat: Send {
    fn write(&mut self, chunk: &Chunk, emit: Emit<'_>) -> Result<()>;

    /// What follows the last record.
    fn end(&self) -> &'static str {
        ""
    }
}

pub(crate) struct TextEncoder<F> {
    format: F,
    compressor: Compressor,
}

impl<F: TextFormat> TextEncoder<F> {
    pub(crate) fn new(format: F, codec: Compression) -> Self {
        Self { format, compressor: Compressor::new(codec) }
    }
}

impl<F: TextFormat> FormatEncoder for TextEncoder<F> {
    fn write(&mut self, chunk: &Chunk, output: &mut Output) -> Result<()> {
        self.format.write(chunk, &mut |text| self.compressor.write(text, output))
    }

    fn flush(&mut self, output: &mut Output) -> Result<()> {
        self.compressor.flush(output)
    }

    fn finish(mut self: Box<Self>, output: &mut Output) -> Result<()> {
        self.compressor.write(self.format.end().into(), output)?;
        self.compressor.finish(output)
    }

    fn memory_size(&self) -> usize {
        self.compressor.memory_size()
    }

    fn remaining_size(&self) -> u64 {
        self.compressor.remaining_size()
    }
}

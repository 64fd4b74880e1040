//! Pages in a temporary file. All of this blocks.
//!
//! The file has no name, so nobody else opens it, and the system frees it even after a crash.

use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Read, Seek, Write},
    sync::Arc,
};

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions, cast::AsArray};
use arrow_buffer::{Buffer, MutableBuffer};
use arrow_ipc::{reader::StreamDecoder, writer::StreamEncoder};
use arrow_schema::DataType;
use bucketline_schema::{Chunk, JsonLines};
use bytes::Bytes;

use super::{
    Result,
    page::{Page, Span},
    records::Records,
};

const BUFFER: usize = 256 << 10;
const NUMBER: usize = size_of::<usize>();

/// Writes `pages`, cut to about `size` bytes each.
pub(super) fn write(pages: impl Iterator<Item = Result<Page>>, size: usize) -> Result<Pages> {
    let mut file = BufWriter::with_capacity(BUFFER, tempfile::tempfile()?);
    let (mut encoder, mut left) = (None, 0);
    for page in pages {
        for (spans, chunk) in page?.cut(size) {
            let body = encode(&chunk, &mut encoder)?;
            let length = body.iter().map(Buffer::len).sum();
            let head = [matches!(chunk, Chunk::Json(_)).into(), length, spans.len()];
            let spans = spans.iter().flat_map(|span| [span.id as usize, span.rows]);
            head.into_iter().chain(spans).try_for_each(|it| file.write_all(&it.to_ne_bytes()))?;
            body.iter().try_for_each(|piece| file.write_all(piece))?;
            left += 1;
        }
    }
    let mut file = file.into_inner().map_err(io::Error::from)?;
    file.rewind()?;
    Ok(Pages { file: BufReader::with_capacity(1024, file), decoder: StreamDecoder::new(), left })
}

/// The batches of one file are one Arrow stream.
fn encode(chunk: &Chunk, encoder: &mut Option<StreamEncoder>) -> Result<Vec<Buffer>> {
    let batch = match chunk {
        Chunk::Json(lines) => return Ok(vec![lines.bytes().clone().into()]),
        Chunk::Batch(batch) => batch,
    };
    let encoder = match encoder {
        Some(encoder) => encoder,
        None => encoder.insert(StreamEncoder::try_new(batch.schema_ref())?),
    };
    let columns = batch.columns().iter().map(compact).collect();
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    encoder.encode(&RecordBatch::try_new_with_options(batch.schema(), columns, &options)?)
}

/// Views would take all the buffers that they point into to disk with each page.
fn compact(array: &ArrayRef) -> ArrayRef {
    match array.data_type() {
        DataType::Utf8View => Arc::new(array.as_string_view().gc()),
        DataType::BinaryView => Arc::new(array.as_binary_view().gc()),
        _ => array.clone(),
    }
}

/// Reads the pages back.
pub(super) struct Pages {
    file: BufReader<File>,
    decoder: StreamDecoder,
    left: usize,
}

impl Pages {
    fn read(&mut self) -> Result<Page> {
        let [is_json, length, count] = self.numbers()?;
        let span = |_| self.numbers().map(|[id, rows]| Span { id: id as u32, rows });
        let spans: Vec<_> = (0..count).map(span).collect::<io::Result<_>>()?;
        let mut body = MutableBuffer::from_len_zeroed(length);
        self.file.read_exact(&mut body)?;
        let mut body = Buffer::from(body);
        let chunk = if is_json == 1 {
            let rows = spans.iter().map(|span| span.rows).sum();
            Chunk::Json(JsonLines::from_checked(Bytes::from_owner(body), rows))
        } else {
            let batch = self.decoder.decode(&mut body)?;
            batch.ok_or_else(|| io::Error::from(io::ErrorKind::UnexpectedEof))?.into()
        };
        Ok(Page { spans, records: Records::new(chunk) })
    }

    fn numbers<const N: usize>(&mut self) -> io::Result<[usize; N]> {
        let mut bytes = [[0; NUMBER]; N];
        self.file.read_exact(bytes.as_flattened_mut())?;
        Ok(bytes.map(usize::from_ne_bytes))
    }
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        self.left = self.left.checked_sub(1)?;
        Some(self.read())
    }
}

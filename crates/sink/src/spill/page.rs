//! Records in the order of their routes, and their form on disk.

use std::io::{self, Read, Write};

use arrow_buffer::{Buffer, MutableBuffer};
use arrow_ipc::{reader::StreamDecoder, writer::StreamWriter};
use arrow_schema::ArrowError;
use arrow_select::concat::concat_batches;
use bucketline_schema::{Chunk, JsonLines};
use memchr::memchr_iter;

pub(super) type Result<T> = std::result::Result<T, ArrowError>;

pub(super) struct Page {
    /// Each route's number, and how many records it has here.
    pub spans: Vec<(u32, u32)>,
    pub chunk: Chunk,
}

impl Page {
    /// Joins pieces that are [`alike`].
    pub fn join(pieces: Vec<(u32, Chunk)>) -> Result<Self> {
        let spans = pieces.iter().map(|(id, piece)| (*id, piece.rows() as u32)).collect();
        Ok(Self { spans, chunk: concat(pieces.into_iter().map(|(_, piece)| piece).collect())? })
    }

    /// The records of each span, which share the page's memory.
    pub fn pieces(self) -> impl Iterator<Item = (u32, Chunk)> + Send {
        let mut offset = 0;
        self.spans.into_iter().map(move |(id, rows)| {
            let (rows, start) = (rows as usize, offset);
            let piece = match &self.chunk {
                Chunk::Batch(batch) => {
                    offset += rows;
                    batch.slice(start, rows).into()
                }
                Chunk::Json(lines) => {
                    let rest = &lines.bytes()[start..];
                    offset += memchr_iter(b'\n', rest).nth(rows - 1).map_or(0, |end| end + 1);
                    Chunk::Json(JsonLines::from_checked(lines.bytes().slice(start..offset), rows))
                }
            };
            (id, piece)
        })
    }

    /// `scratch` is any buffer, which is kept between calls.
    pub fn write(&self, file: &mut impl Write, scratch: &mut Vec<u8>) -> Result<()> {
        let body = match &self.chunk {
            Chunk::Json(lines) => &lines.bytes()[..],
            Chunk::Batch(batch) => {
                scratch.clear();
                let mut writer = StreamWriter::try_new(&mut *scratch, batch.schema_ref())?;
                writer.write(batch)?;
                writer.finish()?;
                scratch
            }
        };
        let head = [matches!(self.chunk, Chunk::Json(_)).into(), body.len(), self.spans.len()];
        let spans = self.spans.iter().flat_map(|&(id, rows)| [id as usize, rows as usize]);
        let numbers: Vec<_> = head.into_iter().chain(spans).flat_map(usize::to_ne_bytes).collect();
        file.write_all(&numbers)?;
        Ok(file.write_all(body)?)
    }

    pub fn read(file: &mut impl Read) -> Result<Self> {
        let (is_json, length, count) = (number(file)? == 1, number(file)?, number(file)?);
        let span = |_| Ok((number(file)? as u32, number(file)? as u32));
        let spans: Vec<_> = (0..count).map(span).collect::<Result<_>>()?;
        let mut body = MutableBuffer::from_len_zeroed(length);
        file.read_exact(&mut body)?;
        let mut body = Buffer::from(body);
        let chunk = if is_json {
            let rows = spans.iter().map(|(_, rows)| *rows as usize).sum();
            Chunk::Json(JsonLines::from_checked(bytes::Bytes::from_owner(body), rows))
        } else {
            let batch = StreamDecoder::new().decode(&mut body)?;
            batch.ok_or_else(|| io::Error::from(io::ErrorKind::UnexpectedEof))?.into()
        };
        Ok(Self { spans, chunk })
    }
}

fn number(file: &mut impl Read) -> io::Result<usize> {
    let mut bytes = [0; size_of::<usize>()];
    file.read_exact(&mut bytes).map(|()| usize::from_ne_bytes(bytes))
}

/// Whether two chunks of one resource can be joined. Its batches all have the same columns.
pub(crate) fn alike(a: &Chunk, b: &Chunk) -> bool {
    std::mem::discriminant(a) == std::mem::discriminant(b)
}

/// Copies chunks that are [`alike`] into one.
pub(crate) fn concat(chunks: Vec<Chunk>) -> Result<Chunk> {
    let (mut batches, mut text) = (Vec::new(), Vec::new());
    for chunk in &chunks {
        match chunk {
            Chunk::Batch(batch) => batches.push(batch),
            Chunk::Json(lines) => text.push(&lines.bytes()[..]),
        }
    }
    let rows = chunks.iter().map(Chunk::rows).sum();
    Ok(match batches.first() {
        Some(first) => concat_batches(&first.schema(), batches)?.into(),
        None => Chunk::Json(JsonLines::from_checked(text.concat().into(), rows)),
    })
}

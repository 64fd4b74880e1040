//! Decompression, chosen by magic bytes.

use std::{
    io::{self, Read},
    sync::Arc,
};

use bucketline_core::Result;

use crate::{
    Input,
    block::Origin,
    text::{Feed, Stream},
};

/// The extensions that say nothing about the format inside.
pub(crate) const EXTENSIONS: [&str; 5] = ["gz", "gzip", "zst", "zstd", "bz2"];

/// Compression inside compression is an accident of uploading. Past this, it is an attack.
const MAX_LAYERS: usize = 3;

/// A guess that sizes the first buffer.
const TYPICAL_RATIO: u64 = 8;

/// Opens all of `input` and takes off its compression. Also says whether there was any.
pub(crate) fn open(
    origin: &Arc<Origin>,
    input: &dyn Input,
    block_size: usize,
) -> Result<(Stream, bool)> {
    let named = origin.clone();
    let feed = match input.open_pieces() {
        Some(pieces) => Feed::Pieces(pieces.map_err(move |error| named.failed(error).into())),
        None => {
            let reader = input.open(None).map_err(|error| origin.failed(error))?;
            Feed::Reader(Box::new(Source { reader, origin: named }))
        }
    };
    let mut stream = Stream::new(origin, feed, input.size(), block_size);
    for layer in 0..=MAX_LAYERS {
        let reader: Box<dyn Read + Send> = if stream.starts_with(b"\x1f\x8b")? {
            Box::new(flate2::read::MultiGzDecoder::new(stream.into_reader()))
        } else if stream.starts_with(b"\x28\xb5\x2f\xfd")? || stream.starts_with(b"P*M\x18")? {
            let decoder = zstd::Decoder::new(stream.into_reader());
            Box::new(decoder.map_err(|error| origin.failed(error))?)
        } else if is_bzip2(&mut stream)? {
            Box::new(bzip2::read::MultiBzDecoder::new(stream.into_reader()))
        } else {
            return Ok((stream, layer > 0));
        };
        let size = input.size().map(|size| size.saturating_mul(TYPICAL_RATIO));
        stream = Stream::new(origin, Feed::Reader(reader), size, block_size);
    }
    Err(origin.invalid(format_args!("compressed more than {MAX_LAYERS} times over")))
}

/// `BZh` could start a header row, so the mark of the first block, or of the end, must follow.
fn is_bzip2(stream: &mut Stream) -> Result<bool> {
    Ok(stream.starts_with(b"BZh")?
        && matches!(
            stream.head(|head| head.len() >= 10)?.get(4..10),
            Some(b"1AY&SY" | b"\x17rE8P\x90")
        ))
}

/// Turns each fault of the input into one of our errors, which sets it apart from a codec's.
struct Source {
    reader: Box<dyn Read + Send>,
    origin: Arc<Origin>,
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.reader.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result.map_err(|error| self.origin.failed(error).into()),
            }
        }
    }
}

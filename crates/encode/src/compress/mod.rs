//! The codec around a text format. Blocks are compressed apart, so that all cores can work.
//!
//! Gzip blocks are joined into one member, because some readers stop after the first. Each zstd
//! block is a frame.

mod deflate;
mod huffman;
mod matches;
mod waves;

use std::{io, mem};

use bucketline_core::{Compression, Result};
use bytes::Bytes;
use flate2::Crc;
use rayon::prelude::*;

pub(crate) use self::waves::Waves;
use crate::{output::Output, slices::fitted};

const BLOCK: usize = 512 << 10;
/// Text of this size is not worth copying to the end of other text.
const LARGE: usize = BLOCK / 4;
const GZIP_HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
/// An empty deflate block that is marked as the last.
const DEFLATE_END: [u8; 2] = [3, 0];
pub(crate) const ZSTD_LEVEL: i32 = 1;

pub(crate) struct Compressor {
    codec: Compression,
    /// The blocks that wait, and the small pieces that follow them.
    blocks: Vec<Bytes>,
    tail: Vec<u8>,
    waves: Waves,
    crc: Crc,
}

impl Compressor {
    pub(crate) fn new(codec: Compression) -> Self {
        let (blocks, tail) = Default::default();
        Self { codec, blocks, tail, waves: Waves::new(0.25), crc: Crc::new() }
    }

    pub(crate) fn write(&mut self, text: Bytes, output: &mut Output) -> Result<()> {
        if self.codec == Compression::None {
            output.push(text);
            return Ok(());
        }
        if text.len() < LARGE {
            self.tail.extend_from_slice(&text);
        }
        if text.len() >= LARGE || self.tail.len() >= BLOCK {
            self.close_tail();
        }
        if text.len() >= LARGE {
            let size = text.len().div_ceil(text.len().div_ceil(BLOCK));
            self.blocks.extend(text.chunks(size).map(|block| text.slice_ref(block)));
        }
        if self.waves.is_due(self.pending()) {
            self.flush(output)?;
        }
        Ok(())
    }

    pub(crate) fn flush(&mut self, output: &mut Output) -> Result<()> {
        self.close_tail();
        if self.blocks.is_empty() { Ok(()) } else { self.compress_blocks(output) }
    }

    pub(crate) fn finish(mut self, output: &mut Output) -> Result<()> {
        if self.codec != Compression::None && self.waves.consumed() == 0 && self.pending() == 0 {
            self.blocks.push(Bytes::new());
        }
        self.flush(output)?;
        if self.codec == Compression::Gzip {
            // The trailer holds the length modulo 2^32.
            let (sum, length) = (self.crc.sum(), self.waves.consumed() as u32);
            let end = [&DEFLATE_END[..], &sum.to_le_bytes(), &length.to_le_bytes()].concat();
            output.push(end.into());
        }
        Ok(())
    }

    pub(crate) fn memory_size(&self) -> usize {
        self.pending() - self.tail.len() + self.tail.capacity()
    }

    pub(crate) fn remaining_size(&self) -> u64 {
        self.waves.stored_size(self.pending())
    }

    fn pending(&self) -> usize {
        self.blocks.iter().map(Bytes::len).sum::<usize>() + self.tail.len()
    }

    fn close_tail(&mut self) {
        if !self.tail.is_empty() {
            self.blocks.push(fitted(mem::take(&mut self.tail)));
        }
    }

    fn compress_blocks(&mut self, output: &mut Output) -> Result<()> {
        let (codec, size) = (self.codec, self.pending());
        let blocks = mem::take(&mut self.blocks).into_par_iter();
        let blocks: io::Result<Vec<_>> = blocks.map(|text| compress(codec, &text)).collect();
        if codec == Compression::Gzip && self.waves.consumed() == 0 {
            output.push(Bytes::from_static(&GZIP_HEADER));
        }
        let before = output.total();
        for (block, crc) in blocks? {
            output.push(fitted(block));
            self.crc.combine(&crc);
        }
        self.waves.note(size, output.total() - before);
        Ok(())
    }
}

pub(crate) fn zstd_frame(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut zstd = zstd::bulk::Compressor::new(ZSTD_LEVEL)?;
    zstd.include_checksum(true)?;
    zstd.compress(bytes)
}

/// A whole deflate stream, without gzip's header and trailer.
#[cfg(feature = "avro")]
pub(crate) fn deflate_stream(bytes: &[u8]) -> Vec<u8> {
    let mut stream = deflate::deflate(bytes);
    stream.extend_from_slice(&DEFLATE_END);
    stream
}

/// One block, with the checksum of its text if the codec needs that.
fn compress(codec: Compression, text: &[u8]) -> io::Result<(Vec<u8>, Crc)> {
    let mut crc = Crc::new();
    if codec == Compression::Zstd {
        return Ok((zstd_frame(text)?, crc));
    }
    crc.update(text);
    Ok((deflate::deflate(text), crc))
}

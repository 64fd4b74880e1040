//! The codec around a text format. Blocks are compressed apart, so that all cores can work.
//!
//! Gzip blocks are joined into one member, because some readers stop after the first. Each zstd
//! block is a frame.

mod deflate;
mod huffman;

use std::io;

use bucketline_core::{Compression, Result};
use bytes::Bytes;
use flate2::Crc;
use rayon::prelude::*;

use crate::output::Output;

const BLOCK: usize = 512 << 10;
/// The first blocks are small, so that the compression ratio is known early.
pub(crate) const FIRST_BLOCK: usize = 16 << 10;
const GZIP_HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
/// An empty deflate block that is marked as the last.
const DEFLATE_END: [u8; 2] = [3, 0];
const ZSTD_LEVEL: i32 = 1;

pub(crate) struct Compressor {
    codec: Compression,
    pending: Vec<u8>,
    /// Bytes of text compressed so far.
    consumed: u64,
    /// Stored bytes for each byte of text, in the latest blocks.
    ratio: f64,
    crc: Crc,
}

impl Compressor {
    pub(crate) fn new(codec: Compression) -> Self {
        Self { codec, pending: Vec::new(), consumed: 0, ratio: 0.25, crc: Crc::new() }
    }

    pub(crate) fn write(&mut self, text: Bytes, output: &mut Output) -> Result<()> {
        if self.codec == Compression::None {
            output.push(text);
            return Ok(());
        }
        let mut rest = &text[..];
        while !rest.is_empty() {
            let most = (BLOCK * rayon::current_num_threads()) as u64;
            let wave = self.consumed.clamp(FIRST_BLOCK as u64, most) as usize;
            let room = wave.saturating_sub(self.pending.len());
            let (now, later) = rest.split_at(room.min(rest.len()));
            self.pending.extend_from_slice(now);
            rest = later;
            if self.pending.len() >= wave {
                self.compress_pending(output)?;
            }
        }
        Ok(())
    }

    pub(crate) fn flush(&mut self, output: &mut Output) -> Result<()> {
        if !self.pending.is_empty() {
            self.compress_pending(output)?;
        }
        self.pending = Vec::new();
        Ok(())
    }

    pub(crate) fn finish(mut self, output: &mut Output) -> Result<()> {
        if self.codec != Compression::None && (self.consumed == 0 || !self.pending.is_empty()) {
            self.compress_pending(output)?;
        }
        if self.codec == Compression::Gzip {
            // The trailer holds the length modulo 2^32.
            let (sum, length) = (self.crc.sum(), self.consumed as u32);
            let end = [&DEFLATE_END[..], &sum.to_le_bytes(), &length.to_le_bytes()].concat();
            output.push(end.into());
        }
        Ok(())
    }

    pub(crate) fn memory_size(&self) -> usize {
        self.pending.capacity()
    }

    pub(crate) fn remaining_size(&self) -> u64 {
        (self.pending.len() as f64 * self.ratio) as u64
    }

    fn compress_pending(&mut self, output: &mut Output) -> Result<()> {
        let codec = self.codec;
        let blocks: io::Result<Vec<_>> = if self.pending.len() <= BLOCK {
            compress(codec, &self.pending).map(|block| vec![block])
        } else {
            self.pending.par_chunks(BLOCK).map(|text| compress(codec, text)).collect()
        };
        if codec == Compression::Gzip && self.consumed == 0 {
            output.push(Bytes::from_static(&GZIP_HEADER));
        }
        let before = output.total();
        for (mut block, crc) in blocks? {
            block.shrink_to_fit();
            output.push(block.into());
            self.crc.combine(&crc);
        }
        if self.pending.len() >= FIRST_BLOCK {
            self.ratio = (output.total() - before) as f64 / self.pending.len() as f64;
        }
        self.consumed += self.pending.len() as u64;
        self.pending.clear();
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

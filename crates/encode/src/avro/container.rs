//! The file around the records: a header, then blocks that are compressed apart.

use std::{
    hash::{BuildHasher, RandomState},
    io,
};

use bucketline_core::{Compression, Result};
use flate2::Crc;
use rayon::prelude::*;

use super::value::write_bytes;
use crate::{
    compress::{Waves, deflate_stream, zstd_frame},
    output::Output,
    slices::{SLICE, fitted},
    varint::write_long,
};

/// A block takes no more records once it has this many bytes.
const BLOCK: usize = SLICE / 2;

#[derive(Default)]
struct Block {
    rows: usize,
    bytes: Vec<u8>,
}

pub(super) struct Container {
    codec: Compression,
    marker: Vec<u8>,
    pending: Vec<Block>,
    waves: Waves,
}

impl Container {
    /// Writes the header.
    pub(super) fn start(schema: &str, codec: Compression, output: &mut Output) -> Self {
        // Readers that split a file search for the marker, so no value may be able to foresee it.
        let marker = [0, 1].map(|half| RandomState::new().hash_one(half).to_le_bytes()).concat();
        let name = match codec {
            Compression::None => "null",
            Compression::Snappy => "snappy",
            Compression::Gzip => "deflate",
            Compression::Zstd => "zstandard",
        };
        let mut header = b"Obj\x01".to_vec();
        write_long(2, &mut header);
        for text in ["avro.codec", name, "avro.schema", schema] {
            write_bytes(text.as_bytes(), &mut header);
        }
        write_long(0, &mut header);
        header.extend_from_slice(&marker);
        output.push(header.into());
        Self { codec, marker, pending: Vec::new(), waves: Waves::new(1.0) }
    }

    /// Adds `rows` encoded records.
    pub(super) fn write(&mut self, rows: usize, bytes: &[u8], output: &mut Output) -> Result<()> {
        match self.pending.last_mut() {
            _ if rows == 0 => {}
            Some(last) if last.bytes.len() < BLOCK => {
                last.rows += rows;
                last.bytes.extend_from_slice(bytes);
            }
            _ => self.pending.push(Block { rows, bytes: bytes.to_vec() }),
        }
        if self.waves.is_due(self.pending_size()) { self.flush(output) } else { Ok(()) }
    }

    pub(super) fn flush(&mut self, output: &mut Output) -> Result<()> {
        let (size, before) = (self.pending_size(), output.total());
        let blocks = std::mem::take(&mut self.pending).into_par_iter();
        let blocks: io::Result<Vec<_>> =
            blocks.map(|block| Ok((block.rows, compress(self.codec, block.bytes)?))).collect();
        for (rows, stored) in blocks? {
            let mut head = Vec::new();
            write_long(rows as i64, &mut head);
            write_long(stored.len() as i64, &mut head);
            for piece in [head, stored, self.marker.clone()] {
                output.push(fitted(piece));
            }
        }
        self.waves.note(size, output.total() - before);
        Ok(())
    }

    pub(super) fn memory_size(&self) -> usize {
        self.pending.iter().map(|block| block.bytes.capacity()).sum()
    }

    pub(super) fn remaining_size(&self) -> u64 {
        self.waves.stored_size(self.pending_size())
    }

    fn pending_size(&self) -> usize {
        self.pending.iter().map(|block| block.bytes.len()).sum()
    }
}

fn compress(codec: Compression, bytes: Vec<u8>) -> io::Result<Vec<u8>> {
    match codec {
        Compression::None => Ok(bytes),
        Compression::Gzip => Ok(deflate_stream(&bytes)),
        Compression::Zstd => zstd_frame(&bytes),
        Compression::Snappy => {
            let (mut stored, mut crc) =
                (snap::raw::Encoder::new().compress_vec(&bytes)?, Crc::new());
            crc.update(&bytes);
            stored.extend_from_slice(&crc.sum().to_be_bytes());
            Ok(stored)
        }
    }
}

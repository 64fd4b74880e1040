use std::io::{self, Read};

/// The compression of each block of a container file.
#[derive(Clone, Copy)]
pub(super) enum Codec {
    Null,
    Deflate,
    Snappy,
    Zstandard,
    Bzip2,
    Xz,
}

/// Enough for the dictionary of xz's highest preset.
const XZ_MEMORY_KIB: u32 = 96 << 10;

impl Codec {
    pub fn named(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"null" => Self::Null,
            b"deflate" => Self::Deflate,
            b"snappy" => Self::Snappy,
            b"zstandard" => Self::Zstandard,
            b"bzip2" => Self::Bzip2,
            b"xz" => Self::Xz,
            _ => return None,
        })
    }

    /// Appends the content of `block` to `out`. Says whether it is within `limit` bytes.
    pub fn expand(self, block: &[u8], limit: usize, out: &mut Vec<u8>) -> io::Result<bool> {
        let reader: Box<dyn Read> = match self {
            Self::Null => Box::new(block),
            Self::Deflate => Box::new(flate2::bufread::DeflateDecoder::new(block)),
            Self::Snappy => return snappy(block, limit, out),
            Self::Zstandard => Box::new(zstd::Decoder::with_buffer(block)?),
            Self::Bzip2 => Box::new(bzip2::bufread::BzDecoder::new(block)),
            Self::Xz => Box::new(lzma_rust2::XzReader::new_mem_limit(block, false, XZ_MEMORY_KIB)),
        };
        Ok(reader.take((limit as u64).saturating_add(1)).read_to_end(out)? <= limit)
    }
}

/// Raw Snappy, followed by the CRC-32 of the content.
fn snappy(block: &[u8], limit: usize, out: &mut Vec<u8>) -> io::Result<bool> {
    let (block, &expected) = block.split_last_chunk().ok_or(io::ErrorKind::UnexpectedEof)?;
    let (start, length) = (out.len(), snap::raw::decompress_len(block)?);
    if length > limit {
        return Ok(false);
    }
    out.resize(start + length, 0);
    snap::raw::Decoder::new().decompress(block, &mut out[start..])?;
    let mut crc = flate2::Crc::new();
    crc.update(&out[start..]);
    if crc.sum() != u32::from_be_bytes(expected) {
        return Err(io::Error::other("a block does not match its checksum"));
    }
    Ok(true)
}

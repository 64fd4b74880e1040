//! The finished pages of one column chunk: compressed, and each behind its header.

use std::io::{self, Write};

use bucketline_core::{Compression, Error, Result};
use bytes::Bytes;
use parquet::{
    basic::{self, Encoding, EncodingMask},
    column::page::{CompressedPage, Page, PageWriter},
    file::{
        metadata::ColumnChunkMetaDataBuilder,
        writer::{SerializedPageWriter, TrackedWrite},
    },
};

use super::{
    failed,
    snappy::{Grain, Snappy, compress_in_parallel},
};
use crate::compress::ZSTD_LEVEL;

/// Room for a page's header.
const HEADER_BYTES: usize = 40;

pub(super) struct Pages {
    codec: Compression,
    snappy: Snappy,
    dictionary: Option<Bytes>,
    data: Vec<Bytes>,
    encodings: EncodingMask,
    entries: usize,
    stored_bytes: usize,
    expanded_bytes: usize,
}

impl Pages {
    pub(super) fn new(codec: Compression) -> Self {
        Self {
            codec,
            snappy: Snappy::default(),
            dictionary: None,
            data: Vec::new(),
            encodings: EncodingMask::new_from_encodings([Encoding::RLE].iter()),
            entries: 0,
            stored_bytes: 0,
            expanded_bytes: 0,
        }
    }

    /// Adds a page of `entries` levels and their values.
    pub(super) fn add(
        &mut self,
        entries: usize,
        levels: &[u8],
        (encoding, grain): (Encoding, Grain),
        values: &[u8],
    ) -> Result<()> {
        let page = Page::DataPage {
            buf: compress(self.codec, &mut self.snappy, levels, values, grain)?.into(),
            num_values: entries as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let page = self.frame(page, levels.len() + values.len())?;
        self.data.push(page);
        self.entries += entries;
        Ok(())
    }

    pub(super) fn set_dictionary(
        &mut self,
        count: usize,
        plain: &[u8],
        grain: Grain,
    ) -> Result<()> {
        let page = Page::DictionaryPage {
            buf: match self.codec {
                Compression::Snappy => compress_in_parallel(plain, grain).into(),
                codec => compress(codec, &mut Snappy::default(), &[], plain, grain)?.into(),
            },
            num_values: count as u32,
            encoding: Encoding::PLAIN,
            is_sorted: false,
        };
        self.dictionary = Some(self.frame(page, plain.len())?);
        Ok(())
    }

    /// The share of `plain` that would remain as a page.
    pub(super) fn ratio(&self, plain: &[u8], grain: Grain) -> Result<f64> {
        let stored = compress(self.codec, &mut Snappy::default(), &[], plain, grain)?;
        Ok(stored.len() as f64 / plain.len().max(1) as f64)
    }

    pub(super) fn size(&self) -> usize {
        self.stored_bytes
    }

    /// Says in `chunk` what the pages are, if they lie from `offset` on.
    pub(super) fn describe(
        &self,
        chunk: ColumnChunkMetaDataBuilder,
        offset: u64,
    ) -> ColumnChunkMetaDataBuilder {
        let dictionary = self.dictionary.as_ref().map(Bytes::len);
        chunk
            .set_compression(match self.codec {
                Compression::None => basic::Compression::UNCOMPRESSED,
                Compression::Snappy => basic::Compression::SNAPPY,
                Compression::Gzip => basic::Compression::GZIP(Default::default()),
                Compression::Zstd => basic::Compression::ZSTD(Default::default()),
            })
            .set_encodings_mask(self.encodings)
            .set_num_values(self.entries as i64)
            .set_total_compressed_size(self.stored_bytes as i64)
            .set_total_uncompressed_size(self.expanded_bytes as i64)
            .set_dictionary_page_offset(dictionary.map(|_| offset as i64))
            .set_data_page_offset(offset as i64 + dictionary.unwrap_or(0) as i64)
    }

    /// Removes the pages, in the order of the file.
    pub(super) fn take(&mut self) -> impl Iterator<Item = Bytes> {
        self.dictionary.take().into_iter().chain(self.data.drain(..))
    }

    fn frame(&mut self, page: Page, expanded: usize) -> Result<Bytes> {
        if i32::try_from(expanded.max(page.buffer().len())).is_err() {
            return Err(Error::data("a value is too large for Parquet, whose limit is 2 GiB"));
        }
        self.encodings.insert(page.encoding());
        let mut framed = TrackedWrite::new(Vec::with_capacity(HEADER_BYTES + page.buffer().len()));
        let sizes = SerializedPageWriter::new(&mut framed)
            .write_page(CompressedPage::new(page, expanded))
            .map_err(failed)?;
        self.stored_bytes += sizes.compressed_size;
        self.expanded_bytes += sizes.uncompressed_size;
        Ok(framed.into_inner().map_err(failed)?.into())
    }
}

fn compress(
    codec: Compression,
    snappy: &mut Snappy,
    head: &[u8],
    body: &[u8],
    grain: Grain,
) -> Result<Vec<u8>> {
    let whole = || [head, body].concat();
    let stored: io::Result<_> = match codec {
        Compression::None => Ok(whole()),
        Compression::Snappy => Ok(snappy.compress(head, body, grain)),
        Compression::Zstd => zstd::bulk::compress(&whole(), ZSTD_LEVEL),
        Compression::Gzip => {
            let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            gzip.write_all(&whole()).and_then(|()| gzip.finish())
        }
    };
    stored.map_err(failed)
}

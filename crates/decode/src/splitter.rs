use std::sync::Arc;

use bucketline_core::{Error, Position, Result};

use crate::{
    Block, Format, Input, Options,
    block::{Blocks, Origin},
    codec, detect,
};

/// Cuts one object into [`Block`]s. It ends after its first error.
///
/// Text is read once, to its end. A pipe yields the whole records that it has without waiting for
/// more. Large Parquet objects are read by ranges.
pub struct Splitter(Option<Blocks>);

impl Splitter {
    /// Reads enough of `input` to know its compression, format and header.
    ///
    /// `uri` names the object in errors, and its extension hints at the format. `constants` are
    /// added to each record that has no column of that name, and are typed as CSV fields are.
    /// `from` is the start, or the [`Block::end`] of an earlier read of the same bytes.
    pub fn open(
        uri: &str,
        input: Arc<dyn Input>,
        options: &Options,
        constants: Vec<(String, Option<String>)>,
        from: Position,
    ) -> Result<Self> {
        let mut origin = Origin::new(uri, constants, options);
        Arc::make_mut(&mut origin).gaps = input.gaps();
        let extension = detect::extension(uri);
        let named = detect::named(&extension);
        #[cfg(feature = "parquet")]
        if options.format.or(named) == Some(Format::Parquet)
            && let Some(blocks) = crate::parquet::open_large(&origin, &input, options, from)?
        {
            return Ok(Self(Some(blocks)));
        }
        let (mut stream, compressed) = codec::open(&origin, &*input, options.block_size)?;
        // Only in binary can an object of no bytes be a record.
        if options.format != Some(Format::Binary)
            && stream.head(|head| !head.is_empty())?.is_empty()
        {
            return Ok(Self(None));
        }
        let (mut stream, known) = detect::transcode(stream, named, options)?;
        let format = match known {
            Some(format) => format,
            None => detect::by_text(&mut stream, &extension, options)?,
        };
        let blocks: Blocks = match format {
            #[cfg(feature = "csv")]
            Format::Csv => crate::csv::open(stream, &options.csv, extension == "tsv", from)?,
            #[cfg(feature = "json")]
            Format::Json => crate::json::open(stream, &options.json, from)?,
            #[cfg(feature = "parquet")]
            Format::Parquet => {
                crate::parquet::open(stream, (!compressed).then_some(input), options, from)?
            }
            #[cfg(feature = "avro")]
            Format::Avro => crate::avro::open(stream, options.block_size, from)?,
            #[cfg(feature = "binary")]
            Format::Binary => crate::binary::open(stream, &options.binary, from),
            #[cfg(feature = "xml")]
            Format::Xml => crate::xml::open(stream, &options.xml, from)?,
            #[cfg(feature = "apache")]
            Format::Apache => {
                crate::lines::open(stream, options.log_format.clone().unwrap_or_default(), from)?
            }
            #[cfg(feature = "kv")]
            Format::Kv => crate::lines::open(stream, crate::kv::Pairs::new(options)?, from)?,
            #[cfg(feature = "text")]
            Format::Text => {
                crate::lines::open(stream, crate::free_text::FreeText::new(options)?, from)?
            }
            #[allow(unreachable_patterns, reason = "reached when a format's feature is off")]
            format => {
                return Err(Error::config(format!("{uri}: this build cannot read {format:?}")));
            }
        };
        Ok(Self(Some(blocks)))
    }
}

impl Iterator for Splitter {
    type Item = Result<Block>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.0.as_mut()?.next();
        if !matches!(next, Some(Ok(_))) {
            self.0 = None;
        }
        next
    }
}

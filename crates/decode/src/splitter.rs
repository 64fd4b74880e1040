use std::sync::Arc;

use bucketline_core::{Error, Position, Result};

use crate::{
    Block, Format, Input, Options,
    block::{Blocks, Origin},
    codec::{self, EXTENSIONS},
    text::Stream,
};

const PARQUET_MAGIC: &[u8] = b"PAR1\x15";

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
        let origin = Arc::new(Origin { uri: uri.into(), constants, limits: options.limits });
        let extension = extension(uri);
        let named = extension.parse().ok();
        #[cfg(feature = "parquet")]
        if options.format.or(named) == Some(Format::Parquet)
            && let Some(blocks) = crate::parquet::open_large(&origin, &input, options, from)?
        {
            return Ok(Self(Some(blocks)));
        }
        let (mut stream, compressed) = codec::open(&origin, &*input, options.block_size)?;
        if stream.head(|head| !head.is_empty())?.is_empty() {
            return Ok(Self(None));
        }
        let blocks: Blocks = match options.format.map_or_else(|| detect(&mut stream, named), Ok)? {
            #[cfg(feature = "csv")]
            Format::Csv => crate::csv::open(stream, &options.csv, extension == "tsv", from)?,
            #[cfg(feature = "json")]
            Format::Json => crate::json::open(stream, from)?,
            #[cfg(feature = "parquet")]
            Format::Parquet => {
                crate::parquet::open(stream, (!compressed).then_some(input), options, from)?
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

/// The last extension that is not that of a codec, in lower case.
fn extension(uri: &str) -> String {
    let name = uri.rsplit('/').next().unwrap_or(uri).to_ascii_lowercase();
    let extensions = name.split_once('.').map_or("", |(_, extensions)| extensions);
    extensions.rsplit('.').find(|it| !EXTENSIONS.contains(it)).unwrap_or_default().to_owned()
}

/// Goes by the first bytes, and by the name only where they leave a doubt.
fn detect(stream: &mut Stream, named: Option<Format>) -> Result<Format> {
    if stream.starts_with(PARQUET_MAGIC)? {
        return Ok(Format::Parquet);
    }
    stream.skip_bom()?;
    let marks = |head: &[u8]| {
        let mut marks = head.iter().copied().filter(|byte| !byte.is_ascii_whitespace());
        (marks.next(), marks.next())
    };
    let head = stream.head(|head| !matches!(marks(head), (None, _) | (Some(b'{' | b'['), None)))?;
    Ok(match (marks(head), named) {
        ((Some(b'{'), Some(b'"')) | (Some(b'['), Some(b'{')), _) => Format::Json,
        (_, Some(named)) => named,
        ((Some(b'{' | b'['), _), None) => Format::Json,
        _ => Format::Csv,
    })
}

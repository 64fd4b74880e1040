//! Formats, and the codecs, extensions and content types that go with them.

use std::{fmt, str::FromStr};

use bucketline_core::{Compression, Error, Result, parse_choice};
use serde::{Deserialize, Serialize};

use crate::Formulas;

/// How records are laid out in an object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Format {
    /// One JSON object a line.
    #[default]
    Ndjson,
    /// The same bytes as [`Format::Ndjson`], under the extension `.jsonl`.
    Jsonl,
    /// One JSON array.
    Json,
    /// Apache Parquet. Writing it needs the `parquet` feature.
    Parquet,
    /// Comma-separated values under a header.
    Csv,
    /// An Avro container file. Writing it needs the `avro` feature.
    Avro,
    /// Each record's `body` field as a line, under the extension `.txt`.
    StringBody,
}

impl Format {
    const ALL: [Self; 7] = [
        Self::Ndjson,
        Self::Jsonl,
        Self::Json,
        Self::Parquet,
        Self::Csv,
        Self::Avro,
        Self::StringBody,
    ];

    /// Whether the format is text, which a codec wraps whole.
    pub fn is_text(self) -> bool {
        !matches!(self, Self::Parquet | Self::Avro)
    }

    /// Whether the format takes JSON records as they are, in a `Chunk::Json`.
    pub fn is_json(self) -> bool {
        matches!(self, Self::Ndjson | Self::Jsonl | Self::Json | Self::StringBody)
    }

    /// Whether each record is written as a JSON object.
    pub fn writes_json(self) -> bool {
        self.is_json() && self != Self::StringBody
    }

    fn name(self) -> &'static str {
        match self {
            Self::Ndjson => "ndjson",
            Self::Jsonl => "jsonl",
            Self::Json => "json",
            Self::Parquet => "parquet",
            Self::Csv => "csv",
            Self::Avro => "avro",
            Self::StringBody => "string_body",
        }
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse_choice("output format", text, &Self::ALL.map(|format| (format.name(), format)))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A format with a codec that suits it. The default is plain NDJSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    format: Format,
    compression: Compression,
    formulas: Formulas,
}

impl Default for Encoding {
    fn default() -> Self {
        Self {
            format: Format::default(),
            compression: Compression::None,
            formulas: Formulas::default(),
        }
    }
}

impl Encoding {
    /// Checks the pair. Without a codec, Parquet and Avro use snappy and text is stored plain.
    pub fn new(format: Format, compression: Option<Compression>) -> Result<Self> {
        let compression = match (format, compression) {
            (Format::Parquet, _) if !cfg!(feature = "parquet") => {
                return Err(Error::config("writing Parquet needs the cargo feature `parquet`"));
            }
            (Format::Avro, _) if !cfg!(feature = "avro") => {
                return Err(Error::config("writing Avro needs the cargo feature `avro`"));
            }
            (Format::Parquet | Format::Avro, codec) => codec.unwrap_or(Compression::Snappy),
            (_, Some(Compression::Snappy)) => {
                return Err(Error::config(format!(
                    "snappy works only inside Parquet and Avro: for {format}, use --compression \
                     gzip or zstd"
                )));
            }
            (_, codec) => codec.unwrap_or(Compression::None),
        };
        Ok(Self { format, compression, formulas: Formulas::default() })
    }

    /// Sets what CSV does with text that looks like a formula.
    #[must_use]
    pub fn with_formulas(self, formulas: Formulas) -> Self {
        Self { formulas, ..self }
    }

    pub(crate) fn formulas(self) -> Formulas {
        self.formulas
    }

    /// The encoding whose extension ends `name`, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let codecs = [None, Some(Compression::Gzip), Some(Compression::Zstd)];
        Format::ALL
            .into_iter()
            .flat_map(|format| codecs.map(|codec| Self::new(format, codec)))
            .flatten()
            .find(|encoding| name.ends_with(&encoding.extension()))
    }

    /// The format.
    pub fn format(self) -> Format {
        self.format
    }

    /// The codec, around a text format or inside Parquet and Avro.
    pub fn compression(self) -> Compression {
        self.compression
    }

    /// The end of an object's name, such as `.ndjson.gz`.
    pub fn extension(self) -> String {
        let suffix = match self.wrapper() {
            Compression::Gzip => ".gz",
            Compression::Zstd => ".zst",
            Compression::None | Compression::Snappy => "",
        };
        let name = if self.format == Format::StringBody { "txt" } else { self.format.name() };
        format!(".{name}{suffix}")
    }

    /// The media type of the stored bytes: that of the codec, where one wraps the format.
    pub fn content_type(self) -> &'static str {
        match (self.wrapper(), self.format) {
            (Compression::Gzip, _) => "application/gzip",
            (Compression::Zstd, _) => "application/zstd",
            (_, Format::Ndjson | Format::Jsonl) => "application/x-ndjson",
            (_, Format::Json) => "application/json",
            (_, Format::Parquet) => "application/vnd.apache.parquet",
            (_, Format::Csv) => "text/csv; charset=utf-8",
            (_, Format::Avro) => "application/avro",
            (_, Format::StringBody) => "text/plain; charset=utf-8",
        }
    }

    /// The codec around the whole object.
    fn wrapper(self) -> Compression {
        if self.format.is_text() { self.compression } else { Compression::None }
    }
}

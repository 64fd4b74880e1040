use std::str::FromStr;

use bucketline_core::{Error, Result, parse_choice};

use crate::{CsvOptions, Encoding, JsonOptions};

/// How to read an object. The default finds format, compression and delimiter by itself.
#[derive(Clone, Debug)]
pub struct Options {
    /// The format. By default it is chosen from the first bytes and the name.
    pub format: Option<Format>,
    /// Options for delimited text.
    pub csv: CsvOptions,
    /// Options for JSON.
    pub json: JsonOptions,
    /// Options for XML.
    #[cfg(feature = "xml")]
    pub xml: crate::XmlOptions,
    /// How an access log's lines are written: as common or combined by default.
    #[cfg(feature = "apache")]
    pub log_format: Option<crate::LogFormat>,
    /// Options for name-value pairs.
    #[cfg(feature = "kv")]
    pub kv: crate::KvOptions,
    /// Options for free-form text.
    #[cfg(feature = "text")]
    pub text: crate::TextOptions,
    /// Options for binary records.
    #[cfg(feature = "binary")]
    pub binary: crate::BinaryOptions,
    /// The encoding of text that has no byte order mark: UTF-8 by default.
    pub encoding: Option<Encoding>,
    /// Skips bad records and reports them as [`Reject`](crate::Reject)s, rather than failing.
    pub rejects: bool,
    /// The sizes past which input is refused.
    pub limits: Limits,
    /// The bytes of text that a block aims for: 1 MiB by default. Parquet's buffers scale with it.
    pub block_size: usize,
}

impl Default for Options {
    fn default() -> Self {
        let (csv, json, limits) = Default::default();
        Self {
            format: None,
            csv,
            json,
            #[cfg(feature = "xml")]
            xml: Default::default(),
            #[cfg(feature = "apache")]
            log_format: None,
            #[cfg(feature = "kv")]
            kv: Default::default(),
            #[cfg(feature = "text")]
            text: Default::default(),
            #[cfg(feature = "binary")]
            binary: Default::default(),
            encoding: None,
            rejects: false,
            limits,
            block_size: 1 << 20,
        }
    }
}

/// A format of records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Delimited text: CSV, TSV and their kin.
    Csv,
    /// JSON lines, arrays of records, or concatenated values.
    Json,
    /// Parquet.
    Parquet,
    /// An Avro container file.
    Avro,
    /// XML, an element to a record.
    Xml,
    /// A web server's access log.
    Apache,
    /// Lines of name-value pairs.
    Kv,
    /// Free-form text.
    Text,
    /// Binary records, or a whole object as one.
    Binary,
}

impl Format {
    /// The format that the extension of `name` stands for, if that is beyond doubt.
    pub fn from_name(name: &str) -> Option<Self> {
        crate::detect::named(&crate::detect::extension(name))
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let choices = [
            ("csv", Self::Csv),
            ("tsv", Self::Csv),
            ("json", Self::Json),
            ("ndjson", Self::Json),
            ("jsonl", Self::Json),
            ("parquet", Self::Parquet),
            ("avro", Self::Avro),
            ("xml", Self::Xml),
            ("apache", Self::Apache),
            ("kv", Self::Kv),
            ("text", Self::Text),
            ("binary", Self::Binary),
        ];
        parse_choice("input format", text, &choices)
    }
}

/// The sizes past which input is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Bytes in one record of text: 64 MiB by default.
    pub max_record_size: usize,
    /// Levels of nesting in one record: 128 by default.
    pub max_depth: usize,
    /// Top-level columns: 10,000 by default.
    pub max_columns: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_record_size: 64 << 20, max_depth: 128, max_columns: 10_000 }
    }
}

use std::str::FromStr;

use bucketline_core::{Error, Result, parse_choice};

/// How to read an object. The default finds format, compression and delimiter by itself.
#[derive(Clone, Debug)]
pub struct Options {
    /// The format. By default it is chosen from the first bytes and the name.
    pub format: Option<Format>,
    /// Options for delimited text.
    pub csv: CsvOptions,
    /// The sizes past which input is refused.
    pub limits: Limits,
    /// The bytes of text that a block aims for: 1 MiB by default. Parquet's buffers scale with it.
    pub block_size: usize,
}

impl Default for Options {
    fn default() -> Self {
        let (csv, limits) = Default::default();
        Self { format: None, csv, limits, block_size: 1 << 20 }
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
        ];
        parse_choice("input format", text, &choices)
    }
}

/// Options for delimited text.
#[derive(Clone, Debug, Default)]
pub struct CsvOptions {
    /// The byte between fields. By default the first lines decide among `,`, `;`, tab and `|`.
    pub delimiter: Option<u8>,
    /// Takes the first line as data, and names the columns `column_1`, `column_2` and so on.
    pub no_header: bool,
    /// Words that mean null when they are not quoted. An empty field always does, and `""` does
    /// if the empty word is among them.
    pub nulls: Vec<String>,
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

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result, parse_choice};

/// A codec for written objects: around a text format, or inside Parquet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Compression {
    /// Stored as is.
    None,
    /// Gzip.
    Gzip,
    /// Zstandard.
    Zstd,
    /// Snappy, inside Parquet only.
    Snappy,
}

impl FromStr for Compression {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let choices = [
            ("none", Self::None),
            ("gzip", Self::Gzip),
            ("zstd", Self::Zstd),
            ("snappy", Self::Snappy),
        ];
        parse_choice("compression", text, &choices)
    }
}

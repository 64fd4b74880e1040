use std::{collections::BTreeMap, fmt};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Crc32c;

/// One version of an object's content. Generations have no order: compare them for equality only.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Generation(pub u64);

impl fmt::Display for Generation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What a store knows about one generation of an object.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ObjectInfo {
    /// The name inside its store: an opaque string.
    pub name: String,
    /// The version of the content.
    pub generation: Generation,
    /// The version of the metadata.
    pub metageneration: u64,
    /// Stored bytes.
    pub size: u64,
    /// The checksum of the stored bytes. Local files and some encrypted objects list none.
    pub crc32c: Option<Crc32c>,
    /// When this generation was written.
    pub created: Timestamp,
    /// The `Content-Type`.
    pub content_type: Option<String>,
    /// The `Content-Encoding`.
    pub content_encoding: Option<String>,
    /// The storage class, as GCS spells it.
    pub storage_class: Option<String>,
    /// Custom metadata.
    pub metadata: BTreeMap<String, String>,
}

impl ObjectInfo {
    /// Whether its metadata holds all of `entries`.
    pub fn has_metadata(&self, entries: &BTreeMap<String, String>) -> bool {
        entries.iter().all(|(key, value)| self.metadata.get(key) == Some(value))
    }
}

/// A record boundary inside an object, from which reading can resume. The default is the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// Decompressed bytes before it. Zero in Parquet.
    pub offset: u64,
    /// Line ends before it, in text formats.
    pub lines: u64,
    /// Records before it, in formats that are not text.
    pub records: u64,
    /// A digest of the arrays or elements that are open around it. Only the bytes between two
    /// positions that agree in this can be left out of a read.
    #[serde(default)]
    pub nesting: u32,
}

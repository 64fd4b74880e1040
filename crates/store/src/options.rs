//! The arguments of a store's calls.

use std::collections::BTreeMap;

use bucketline_core::Generation;
use serde::{Deserialize, Serialize};

/// Custom metadata, by key.
pub type Metadata = BTreeMap<String, String>;

/// The metadata key under which [`WriteOptions::write_id`] is stored.
pub const WRITE_ID_KEY: &str = "bucketline-write-id";

/// How far below a prefix a listing reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// All names.
    Recursive,
    /// Only names with no `/` after the prefix.
    Shallow,
}

/// What must stand under a name for a write to replace it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// Nothing.
    Absent,
    /// This generation.
    Matches(Generation),
}

impl Condition {
    pub(crate) fn generation(self) -> Option<Generation> {
        match self {
            Self::Absent => None,
            Self::Matches(generation) => Some(generation),
        }
    }
}

/// What is stored with an object besides its bytes. A local folder stores only the bytes, and
/// refuses a storage class.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WriteOptions {
    /// The `Content-Type`.
    pub content_type: Option<String>,
    /// The `Content-Encoding`.
    pub content_encoding: Option<String>,
    /// The storage class, or the bucket's default.
    pub storage_class: Option<String>,
    /// Custom metadata.
    pub metadata: Metadata,
    /// Stored as metadata, so that a retry can tell its own earlier success from a conflict.
    pub write_id: Option<String>,
    /// The name holds a random id, so no other writer can have taken it.
    pub unique_name: bool,
    /// A folder above the upload, for which the caller will call [`Store::sync`](crate::Store::sync) before it relies
    /// on staging or finalizing to outlast a power cut. Thousands of files then share one wait.
    #[serde(skip)]
    pub synced_with: Option<String>,
}

impl WriteOptions {
    /// The custom metadata that the object gets, with the write id.
    pub(crate) fn stored_metadata(&self) -> Metadata {
        let id = self.write_id.clone().map(|id| (WRITE_ID_KEY.to_owned(), id));
        self.metadata.clone().into_iter().chain(id).collect()
    }
}

/// How a copy differs from its source. A local folder refuses both.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CopyOptions {
    /// Entries that are added to the source's metadata, or replace some of it.
    pub metadata: Metadata,
    /// Another storage class than the source's.
    pub storage_class: Option<String>,
}

//! What is kept of an upload between its last byte and its commit.

use std::fmt;

use bucketline_core::{Crc32c, Error, Generation};
use serde::{Deserialize, Serialize};

use crate::{Store, WriteOptions, local::Draft};

/// A complete upload that is not yet visible. Its serialized form is a credential for that
/// upload: store it privately.
#[derive(Clone, Serialize, Deserialize)]
pub struct Staged {
    /// The name that the object will have.
    pub name: String,
    /// Its size in bytes.
    pub size: u64,
    /// Its checksum.
    pub crc32c: Crc32c,
    pub(crate) handle: Handle,
}

/// What a store needs to find a staged upload again.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Handle {
    Local {
        draft: Draft,
        generation: Generation,
    },
    Gcs(Parked),
    Outbox(WriteOptions),
    /// That of a store in another crate.
    Token(String),
}

/// A resumable upload that lacks only its last request.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Parked {
    pub bucket: String,
    /// `None` if an object with this write id had the name from the start.
    pub session: Option<String>,
    /// The bytes past the last whole chunk, in base64.
    pub tail: String,
    pub write_id: Option<String>,
    pub unique_name: bool,
}

impl Staged {
    /// An upload that a [`Store`] of your own has staged. `token` is whatever that store needs to
    /// find it again, in any process. It is hidden from `Debug`.
    pub fn new(name: String, size: u64, crc32c: Crc32c, token: String) -> Self {
        Self { name, size, crc32c, handle: Handle::Token(token) }
    }

    /// The token given to [`Staged::new`]. `None` if one of this crate's stores staged the upload.
    pub fn token(&self) -> Option<&str> {
        match &self.handle {
            Handle::Token(token) => Some(token),
            _ => None,
        }
    }

    pub(crate) fn foreign(&self, store: &dyn Store) -> Error {
        Error::config(format!("{}: this upload was staged in another store", store.uri(&self.name)))
    }
}

impl fmt::Debug for Staged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Staged")
            .field("name", &self.name)
            .field("size", &self.size)
            .field("crc32c", &self.crc32c)
            .finish_non_exhaustive()
    }
}

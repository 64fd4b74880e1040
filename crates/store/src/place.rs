use std::sync::Arc;

use bucketline_core::Result;

use crate::{Connection, Connector, Store};

/// A name in a store: an object, a folder or a prefix.
#[derive(Clone, Debug)]
pub struct Place {
    /// The bucket, or the local file system.
    pub store: Arc<dyn Store>,
    /// In a bucket, the name as it was given. Locally, the absolute path without its leading
    /// slash, with `.` and `..` resolved and a trailing slash kept.
    pub name: String,
}

impl Place {
    /// Opens `gs://bucket/name` or a local path with the default [`Connection`].
    pub fn open(location: &str) -> Result<Self> {
        Connector::new(Connection::default())?.open(&location.parse()?)
    }

    /// The prefix of all that lies below this place: it ends in `/`, or is empty for a root.
    pub fn folder(&self) -> String {
        let is_folder = self.name.is_empty() || self.name.ends_with('/');
        format!("{}{}", self.name, if is_folder { "" } else { "/" })
    }

    /// The URI of that folder, which ends in `/`.
    pub fn folder_uri(&self) -> String {
        self.store.uri(&self.folder())
    }

    /// This place as users write it.
    pub fn uri(&self) -> String {
        self.store.uri(&self.name)
    }
}

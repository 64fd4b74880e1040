//! Change feeds, which tell of new objects without a listing.

#[cfg(feature = "gcs")]
pub(crate) mod audit;
#[cfg(feature = "gcs")]
pub(crate) mod pubsub;

use std::fmt;

use async_trait::async_trait;
use bucketline_core::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The name of an object that may be new. Only looking it up says what is there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Hint {
    /// Its bucket, or `None` for a local file.
    pub bucket: Option<String>,
    /// Its name.
    pub name: String,
}

impl Hint {
    /// A hint at `name` in `bucket`.
    pub fn new(bucket: Option<&str>, name: &str) -> Self {
        Self { bucket: bucket.map(String::from), name: name.into() }
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.bucket {
            Some(bucket) => write!(f, "gs://{bucket}/{}", self.name),
            None => write!(f, "/{}", self.name),
        }
    }
}

/// What one poll of a feed brought.
#[derive(Debug)]
pub struct News {
    /// The objects that it spoke of.
    pub hints: Vec<Hint>,
    /// What to acknowledge once those objects are committed.
    pub receipts: Vec<String>,
    /// The time from which the next poll goes on.
    pub until: Timestamp,
    /// Whether the feed has more right now.
    pub more: bool,
}

/// Tells of new objects. It may repeat itself, be late, or miss one.
#[async_trait]
pub trait Feed: fmt::Debug + Send + Sync {
    /// What has happened since the poll whose news reached until `since`.
    async fn poll(&self, since: Timestamp) -> Result<News>;

    /// Says that the objects behind `receipts` are committed.
    async fn acknowledge(&self, receipts: Vec<String>) -> Result<()>;
}

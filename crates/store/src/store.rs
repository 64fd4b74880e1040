use std::{collections::BTreeMap, fmt, ops::Range};

use async_trait::async_trait;
use bucketline_core::{Crc32c, Generation, ObjectInfo, Result};
use bytes::Bytes;
use futures::stream::BoxStream;
use serde::{Deserialize, Serialize};

/// A bucket, or the local file system, as a flat set of named objects.
///
/// Names are opaque. A local file's name is its absolute path without the leading slash. Every
/// call retries passing faults by itself, so callers never retry.
#[async_trait]
pub trait Store: fmt::Debug + Send + Sync + 'static {
    /// The bucket's name, or `None` for the local file system.
    fn bucket(&self) -> Option<&str>;

    /// The location of `name` as users write it: `gs://bucket/name` or an absolute path.
    fn uri(&self, name: &str) -> String {
        match self.bucket() {
            Some(bucket) => format!("gs://{bucket}/{name}"),
            None => format!("/{name}"),
        }
    }

    /// The live object of exactly this name, or `None`.
    async fn head(&self, name: &str) -> Result<Option<ObjectInfo>>;

    /// Streams the objects whose names start with `prefix`, in the byte order of their names.
    /// A missing bucket is `NotFound`; a missing local folder is empty.
    fn list(&self, prefix: &str, depth: Depth) -> BoxStream<'static, Result<ObjectInfo>>;

    /// Streams the stored bytes of this generation, resuming after a cut. A whole read (no
    /// `range`) is checked against the object's CRC32C. A generation that has gone is `NotFound`.
    fn read(
        &self,
        object: &ObjectInfo,
        range: Option<Range<u64>>,
    ) -> BoxStream<'static, Result<Bytes>>;

    /// Writes a small object in one step. An unmet `condition` is a `Conflict`, unless the object
    /// that stands there is this very write.
    async fn put(
        &self,
        name: &str,
        bytes: Bytes,
        condition: Condition,
        options: &WriteOptions,
    ) -> Result<ObjectInfo>;

    /// Begins a create-only upload, which stays invisible until [`Store::finalize`].
    async fn upload(&self, name: &str, options: &WriteOptions) -> Result<Box<dyn Upload>>;

    /// Makes a staged upload visible. Any process can repeat it.
    async fn finalize(&self, staged: &Staged) -> Result<ObjectInfo>;

    /// Discards a staged upload. It never removes a finalized object.
    async fn discard(&self, staged: &Staged) -> Result<()>;

    /// Deletes this generation, keeping it as a noncurrent version where the bucket has those.
    /// An object that has gone is `NotFound`, and one that was replaced is a `Conflict`.
    async fn delete(&self, name: &str, generation: Generation) -> Result<()>;

    /// Moves this generation to `target`, create-only. It can be repeated: a target that already
    /// holds this content is success, and other content there is a `Conflict`.
    async fn rename(&self, source: &ObjectInfo, target: &str) -> Result<ObjectInfo>;
}

/// An upload under way. Dropping it cancels it.
#[async_trait]
pub trait Upload: Send {
    /// Appends bytes. It waits only while a full chunk is already in flight.
    async fn write(&mut self, bytes: Bytes) -> Result<()>;

    /// Sends all that can be sent without making the object visible.
    async fn stage(self: Box<Self>) -> Result<Staged>;

    /// Cancels the upload, and waits until it is gone.
    async fn cancel(self: Box<Self>) -> Result<()>;
}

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
}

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

/// What is stored with an object besides its bytes. A local folder stores only the bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WriteOptions {
    /// The `Content-Type`.
    pub content_type: Option<String>,
    /// The `Content-Encoding`.
    pub content_encoding: Option<String>,
    /// The storage class, or the bucket's default.
    pub storage_class: Option<String>,
    /// Custom metadata.
    pub metadata: BTreeMap<String, String>,
    /// Stored as metadata, so that a retry can tell its own earlier success from a conflict.
    pub write_id: Option<String>,
    /// The name holds a random id, so no other writer can have taken it.
    pub unique_name: bool,
}

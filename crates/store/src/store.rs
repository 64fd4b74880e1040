use std::{collections::BTreeMap, fmt, ops::Range, path::Path};

use async_trait::async_trait;
use bucketline_core::{Error, Generation, ObjectInfo, Result};
use bytes::Bytes;
use futures::stream::BoxStream;
use serde::Serialize;

use crate::{Condition, CopyOptions, Depth, Metadata, Staged, WriteOptions};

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
    /// The fetch of a `range` may begin before the stream is polled.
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

    /// The most bytes that one open upload holds in memory: what it fills, and what it is sending.
    fn upload_memory(&self) -> usize {
        2 << 20
    }

    /// Makes a staged upload visible. Any process can repeat it.
    async fn finalize(&self, staged: &Staged) -> Result<ObjectInfo>;

    /// Makes durable all that was staged or finalized with this `folder` as its
    /// [`WriteOptions::synced_with`]. A bucket has nothing to do.
    async fn sync(&self, _folder: &str) -> Result<()> {
        Ok(())
    }

    /// Discards a staged upload. It never removes a finalized object.
    async fn discard(&self, staged: &Staged) -> Result<()>;

    /// Deletes this generation, keeping it as a noncurrent version where the bucket has those.
    /// An object that has gone is `NotFound`, and one that was replaced is a `Conflict`.
    async fn delete(&self, name: &str, generation: Generation) -> Result<()>;

    /// Like [`Store::delete`], but a generation that is no longer live is success.
    async fn delete_if_live(&self, name: &str, generation: Generation) -> Result<()> {
        unless_race(self.delete(name, generation).await)
    }

    /// Moves this generation to `target`, create-only. It can be repeated: a target that already
    /// holds this content is success, and other content there is a `Conflict`.
    async fn rename(&self, source: &ObjectInfo, target: &str) -> Result<ObjectInfo>;

    /// Like [`Store::rename`], but the move may outlast a power cut only after [`Store::sync`] of
    /// `folder`, which is above both names. Thousands of files then share one wait.
    async fn rename_unsynced(
        &self,
        source: &ObjectInfo,
        target: &str,
        _folder: &str,
    ) -> Result<ObjectInfo> {
        self.rename(source, target).await
    }

    /// Copies `source`, an object of the store `from`, to `target` in this store. Between buckets
    /// the server copies, keeping the content type, the other headers, the metadata and the class.
    /// A source that has gone is `NotFound`. An unmet `condition` is a `Conflict`, and so is a
    /// source that has changed, if only in its metadata.
    async fn copy(
        &self,
        from: &dyn Store,
        source: &ObjectInfo,
        target: &str,
        condition: Condition,
        options: &CopyOptions,
    ) -> Result<ObjectInfo>;

    /// Merges `metadata` into that of `object`. If the object has changed since, if only in its
    /// metadata, this is a `Conflict`, unless the same generation already holds these entries.
    async fn tag(&self, object: &ObjectInfo, metadata: &Metadata) -> Result<ObjectInfo>;

    /// Uploads `file`, create-only, as the object that `wanted` describes by its name, size,
    /// checksum, headers and metadata. The upload's session is kept in the private file `note`, so a
    /// repeat by any process goes on at the server's offset. Only a bucket can do this.
    async fn deliver(&self, _file: &Path, wanted: &ObjectInfo, _note: &Path) -> Result<ObjectInfo> {
        Err(Error::config(format!("{}: only a bucket resumes uploads", self.uri(&wanted.name))))
    }

    /// The unfinished uploads under `prefix` that take up space for good if their process dies.
    /// [`Store::delete`] removes one. A bucket has none, as its uploads expire.
    async fn drafts(&self, _prefix: &str) -> Result<Vec<ObjectInfo>> {
        Ok(Vec::new())
    }

    /// Removes `folder` and the folders below it, as far as they hold no file. A bucket has none.
    async fn prune(&self, _folder: &str) -> Result<()> {
        Ok(())
    }

    /// Asks what the bucket is and what we may do in it. A missing bucket is `NotFound`. An
    /// answer that we have no right to is left out, since no other call depends on it.
    async fn probe(&self) -> Result<Probe>;
}

/// Takes a delete that found its generation gone or replaced for done.
pub(crate) fn unless_race(deleted: Result<()>) -> Result<()> {
    deleted.or_else(|error| if error.is_race() { Ok(()) } else { Err(error) })
}

/// The part of `range` that lies within an object of `size` bytes.
pub(crate) fn clamp(range: Option<Range<u64>>, size: u64) -> Range<u64> {
    let Range { start, end } = range.unwrap_or(0..size);
    start.min(end).min(size)..end.min(size)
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

/// What [`Store::probe`] found. A local folder has none of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Probe {
    /// Where the bucket is. Reading this takes `storage.buckets.get`.
    pub location: Option<String>,
    /// The bucket's default storage class. Reading this takes `storage.buckets.get`.
    pub storage_class: Option<String>,
    /// Whether each permission on objects, such as `storage.objects.create`, is granted on the
    /// whole bucket. A grant on a prefix shows as `false`. Empty if the server would not say.
    pub permissions: BTreeMap<String, bool>,
}

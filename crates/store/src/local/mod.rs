//! The local file system as a [`Store`].

mod change;
mod draft;
mod list;
mod path;
mod read;
mod upload;
mod volume;

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use async_trait::async_trait;
use bucketline_core::{Crc32c, Error, ErrorKind, Generation, ObjectInfo, Result};
use bytes::Bytes;
use futures::{TryStreamExt, stream::BoxStream};

pub(crate) use self::{draft::Draft, path::name_of};
use self::{
    list::Files,
    path::{failed, path_of, stat},
    upload::LocalUpload,
};
use crate::{
    Condition, CopyOptions, Depth, Metadata, Probe, Staged, Store, Upload, WriteOptions,
    staged::Handle, store::clamp, task::Task, transfer::pour,
};

/// The local file system. A name is an absolute path without its leading slash.
///
/// A write goes to a hidden file beside its target, which gets its name only once it is durable.
/// A generation is derived from a file's modification time and size.
#[derive(Clone, Copy, Debug, Default)]
pub struct LocalStore;

impl LocalStore {
    async fn publish(&self, staged: &Staged, condition: Condition) -> Result<ObjectInfo> {
        let (draft, generation) = self.draft_of(staged)?;
        let target = path_of(&staged.name)?;
        let object = Task::blocking(move || change::publish(draft, generation, &target, condition));
        Ok(ObjectInfo { name: staged.name.clone(), crc32c: Some(staged.crc32c), ..object.await? })
    }

    /// Ends an upload that nobody else holds, leaving no draft behind.
    async fn finish(&self, upload: LocalUpload, condition: Condition) -> Result<ObjectInfo> {
        let staged = upload.seal(condition.generation()).await?;
        let published = self.publish(&staged, condition).await;
        if published.is_err() {
            self.discard(&staged).await?;
        }
        published
    }

    async fn move_to(
        &self,
        source: &ObjectInfo,
        target: &str,
        synced_with: Option<PathBuf>,
    ) -> Result<ObjectInfo> {
        let (from, to, generation) = (path_of(&source.name)?, path_of(target)?, source.generation);
        let rename = move || change::rename(&from, generation, &to, synced_with.as_deref());
        Ok(ObjectInfo { crc32c: source.crc32c, ..Task::blocking(rename).await? })
    }

    fn draft_of(&self, staged: &Staged) -> Result<(Draft, Generation)> {
        match staged.handle {
            Handle::Local { draft, generation } => Ok((draft, generation)),
            _ => Err(staged.foreign(self)),
        }
    }

    fn refuse(&self, name: &str, feature: &str) -> Error {
        Error::config(format!("{}: only objects in a bucket have {feature}", self.uri(name)))
    }

    fn refuse_class(&self, name: &str, class: &Option<String>) -> Result<()> {
        class.as_ref().map_or(Ok(()), |_| Err(self.refuse(name, "a storage class")))
    }
}

#[async_trait]
impl Store for LocalStore {
    fn bucket(&self) -> Option<&str> {
        None
    }

    fn upload_memory(&self) -> usize {
        2 * upload::MOST_WAITING
    }

    async fn head(&self, name: &str) -> Result<Option<ObjectInfo>> {
        if name.is_empty() || name.ends_with('/') {
            return Ok(None);
        }
        let path = path_of(name)?;
        Task::blocking(move || stat(&path)).await
    }

    fn list(&self, prefix: &str, depth: Depth) -> BoxStream<'static, Result<ObjectInfo>> {
        list::list(prefix, depth, Files::Objects)
    }

    fn read(
        &self,
        object: &ObjectInfo,
        range: Option<Range<u64>>,
    ) -> BoxStream<'static, Result<Bytes>> {
        let expected = object.crc32c.filter(|_| range.is_none());
        let bytes = read::read(object, clamp(range, object.size));
        crate::transfer::checked(bytes, self.uri(&object.name), move || expected)
    }

    async fn put(
        &self,
        name: &str,
        bytes: Bytes,
        condition: Condition,
        options: &WriteOptions,
    ) -> Result<ObjectInfo> {
        self.refuse_class(name, &options.storage_class)?;
        let mut upload = LocalUpload::begin(name, false, None).await?;
        upload.write(bytes.clone()).await?;
        match self.finish(upload, condition).await {
            // A file keeps no write id, so a repeated write is known by its bytes.
            Err(conflict)
                if conflict.kind() == ErrorKind::Conflict && options.write_id.is_some() =>
            {
                let path = path_of(name)?;
                Task::blocking(move || match stat(&path)? {
                    Some(file)
                        if change::same_bytes(&*bytes, &path).map_err(failed("read", &path))? =>
                    {
                        Ok(ObjectInfo { crc32c: Some(Crc32c::of(&bytes)), ..file })
                    }
                    _ => Err(conflict),
                })
                .await
            }
            outcome => outcome,
        }
    }

    async fn upload(&self, name: &str, options: &WriteOptions) -> Result<Box<dyn Upload>> {
        self.refuse_class(name, &options.storage_class)?;
        let mut upload = LocalUpload::begin(name, true, None).await?;
        upload.synced_with = options.synced_with.as_ref().map(|folder| Path::new("/").join(folder));
        Ok(Box::new(upload))
    }

    async fn finalize(&self, staged: &Staged) -> Result<ObjectInfo> {
        self.publish(staged, Condition::Absent).await
    }

    async fn sync(&self, folder: &str) -> Result<()> {
        let path = Path::new("/").join(folder);
        Task::blocking(move || volume::sync(&path).map_err(failed("write", &path))).await
    }

    async fn discard(&self, staged: &Staged) -> Result<()> {
        let (draft, _) = self.draft_of(staged)?;
        let target = path_of(&staged.name)?;
        Task::blocking(move || draft.remove(&target)).await
    }

    async fn delete(&self, name: &str, generation: Generation) -> Result<()> {
        let path = path_of(name)?;
        Task::blocking(move || change::delete(&path, generation)).await
    }

    async fn rename(&self, source: &ObjectInfo, target: &str) -> Result<ObjectInfo> {
        self.move_to(source, target, None).await
    }

    async fn rename_unsynced(
        &self,
        source: &ObjectInfo,
        target: &str,
        folder: &str,
    ) -> Result<ObjectInfo> {
        self.move_to(source, target, Some(Path::new("/").join(folder))).await
    }

    async fn copy(
        &self,
        from: &dyn Store,
        source: &ObjectInfo,
        target: &str,
        condition: Condition,
        options: &CopyOptions,
    ) -> Result<ObjectInfo> {
        self.refuse_class(target, &options.storage_class)?;
        if !options.metadata.is_empty() {
            return Err(self.refuse(target, "metadata"));
        }
        let original = from.bucket().is_none().then_some(source.name.as_str());
        let mut upload =
            LocalUpload::begin(target, condition == Condition::Absent, original).await?;
        pour(from, source, &mut upload).await?;
        self.finish(upload, condition).await
    }

    async fn tag(&self, object: &ObjectInfo, _: &Metadata) -> Result<ObjectInfo> {
        Err(self.refuse(&object.name, "tags"))
    }

    async fn drafts(&self, prefix: &str) -> Result<Vec<ObjectInfo>> {
        list::list(prefix, Depth::Recursive, Files::Drafts).try_collect().await
    }

    async fn prune(&self, folder: &str) -> Result<()> {
        let path = path_of(folder.trim_end_matches('/'))?;
        Task::blocking(move || {
            change::prune(&path);
            Ok(())
        })
        .await
    }

    async fn probe(&self) -> Result<Probe> {
        Ok(Probe::default())
    }
}

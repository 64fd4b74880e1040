//! A bucket whose staged objects wait on the local disk.

use std::{
    fs::File,
    io::Write,
    ops::Range,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use async_trait::async_trait;
use bucketline_core::{Crc32c, Error, Generation, ObjectInfo, Result};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use tokio::sync::Semaphore;

use crate::{
    Condition, CopyOptions, Depth, LocalStore, Metadata, Place, Probe, Staged, Store, Upload,
    WRITE_ID_KEY, WriteOptions,
    local::name_of,
    private::{append, on_disk, remove},
    staged::Handle,
};

/// The MiB that all deliveries may hold in memory, and that a large one counts as.
const ALL_DELIVERIES: u32 = 32;
const LARGE_DELIVERY: u32 = 16;

/// A bucket in which uploads under one folder go to private local files instead.
///
/// [`Store::rename`] of such a file [delivers](Store::deliver) it. So an upload that was cut off
/// goes on at the server's offset, with the same bytes, when a later process repeats the rename.
#[derive(Debug)]
pub struct Outbox {
    bucket: Arc<dyn Store>,
    /// The folder's name in the bucket.
    staging: String,
    /// Its name on the local disk.
    local: String,
    written: Arc<AtomicU64>,
    memory: Semaphore,
}

impl Outbox {
    /// Keeps what is uploaded under `staging` in `folder`.
    pub fn new(staging: &Place, folder: &Path) -> Result<Self> {
        Ok(Self {
            bucket: staging.store.clone(),
            staging: staging.folder(),
            local: name_of(folder)? + "/",
            written: Arc::default(),
            memory: Semaphore::new(ALL_DELIVERIES as usize),
        })
    }

    /// The bytes that were written to local files so far, delivered ones too.
    pub fn written(&self) -> u64 {
        self.written.load(Relaxed)
    }

    fn local_name(&self, name: &str) -> Option<String> {
        name.strip_prefix(&self.staging).map(|rest| format!("{}{rest}", self.local))
    }

    /// The target of a file that is gone, which only its delivery excuses.
    async fn delivered(&self, source: &ObjectInfo, target: &str) -> Result<ObjectInfo> {
        let standing = self.bucket.head(target).await?;
        let id = |object: &ObjectInfo| object.metadata.get(WRITE_ID_KEY).cloned();
        standing.filter(|it| it.size == source.size && id(it) == id(source)).ok_or_else(|| {
            Error::not_found(format!(
                "{} is committed, but its bytes are not in /{}: start with the --spool that the \
                 job had, or give them up with `bucketline state reset`",
                self.uri(target),
                self.local
            ))
        })
    }
}

#[async_trait]
impl Store for Outbox {
    fn bucket(&self) -> Option<&str> {
        self.bucket.bucket()
    }

    async fn head(&self, name: &str) -> Result<Option<ObjectInfo>> {
        self.bucket.head(name).await
    }

    /// Under the staging folder, the local files follow the bucket's objects.
    fn list(&self, prefix: &str, depth: Depth) -> BoxStream<'static, Result<ObjectInfo>> {
        let objects = self.bucket.list(prefix, depth);
        let Some(local) = self.local_name(prefix) else { return objects };
        let (staging, length) = (self.staging.clone(), self.local.len());
        let files = LocalStore.list(&local, depth).map_ok(move |file| ObjectInfo {
            name: format!("{staging}{}", &file.name[length..]),
            ..file
        });
        objects.chain(files).boxed()
    }

    fn read(
        &self,
        object: &ObjectInfo,
        range: Option<Range<u64>>,
    ) -> BoxStream<'static, Result<Bytes>> {
        self.bucket.read(object, range)
    }

    async fn put(
        &self,
        name: &str,
        bytes: Bytes,
        condition: Condition,
        options: &WriteOptions,
    ) -> Result<ObjectInfo> {
        self.bucket.put(name, bytes, condition, options).await
    }

    async fn upload(&self, name: &str, options: &WriteOptions) -> Result<Box<dyn Upload>> {
        let Some(local) = self.local_name(name) else {
            return self.bucket.upload(name, options).await;
        };
        let handle = Handle::Outbox(options.clone());
        let staged = Staged { name: name.into(), size: 0, crc32c: Crc32c::default(), handle };
        Ok(Box::new(Parcel { path: path(&local), staged, written: self.written.clone() }))
    }

    async fn finalize(&self, staged: &Staged) -> Result<ObjectInfo> {
        let (Handle::Outbox(options), Some(local)) =
            (&staged.handle, self.local_name(&staged.name))
        else {
            return self.bucket.finalize(staged).await;
        };
        let gone = || Error::not_found(format!("/{local} was removed from the spool"));
        Ok(ObjectInfo {
            name: staged.name.clone(),
            crc32c: Some(staged.crc32c),
            content_type: options.content_type.clone(),
            content_encoding: options.content_encoding.clone(),
            storage_class: options.storage_class.clone(),
            metadata: options.stored_metadata(),
            ..LocalStore.head(&local).await?.ok_or_else(gone)?
        })
    }

    async fn discard(&self, staged: &Staged) -> Result<()> {
        match self.local_name(&staged.name) {
            Some(local) => remove(path(&local)).await,
            None => self.bucket.discard(staged).await,
        }
    }

    async fn delete(&self, name: &str, generation: Generation) -> Result<()> {
        match self.local_name(name) {
            Some(local) if LocalStore.head(&local).await?.is_some() => remove(path(&local)).await,
            _ => self.bucket.delete(name, generation).await,
        }
    }

    async fn rename(&self, source: &ObjectInfo, target: &str) -> Result<ObjectInfo> {
        let Some(local) = self.local_name(&source.name) else {
            return self.bucket.rename(source, target).await;
        };
        if LocalStore.head(&local).await?.is_none() {
            return self.delivered(source, target).await;
        }
        let weight = source.size.div_ceil(1 << 20).min(LARGE_DELIVERY.into()) as u32;
        let _held = self.memory.acquire_many(weight).await;
        let (file, note) = (path(&local), path(&format!("{local}.session")));
        let wanted = ObjectInfo { name: target.into(), ..source.clone() };
        let object = self.bucket.deliver(&file, &wanted, &note).await?;
        remove(file).await?;
        remove(note).await?;
        Ok(object)
    }

    async fn copy(
        &self,
        from: &dyn Store,
        source: &ObjectInfo,
        target: &str,
        condition: Condition,
        options: &CopyOptions,
    ) -> Result<ObjectInfo> {
        self.bucket.copy(from, source, target, condition, options).await
    }

    async fn tag(&self, object: &ObjectInfo, metadata: &Metadata) -> Result<ObjectInfo> {
        self.bucket.tag(object, metadata).await
    }

    async fn prune(&self, folder: &str) -> Result<()> {
        match self.local_name(folder) {
            Some(local) => LocalStore.prune(&local).await,
            None => Ok(()),
        }
    }

    async fn probe(&self) -> Result<Probe> {
        self.bucket.probe().await
    }
}

/// An upload to a file. It holds no open file, so thousands can be under way.
struct Parcel {
    path: PathBuf,
    staged: Staged,
    written: Arc<AtomicU64>,
}

#[async_trait]
impl Upload for Parcel {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.staged.size += bytes.len() as u64;
        self.staged.crc32c.update(&bytes);
        self.written.fetch_add(bytes.len() as u64, Relaxed);
        on_disk(&self.path, move |path| append(path)?.write_all(&bytes)).await
    }

    async fn stage(self: Box<Self>) -> Result<Staged> {
        let settle = |path: &Path| {
            append(path)?.sync_all()?;
            path.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())
        };
        on_disk(&self.path, settle).await?;
        Ok(self.staged)
    }

    async fn cancel(self: Box<Self>) -> Result<()> {
        remove(self.path).await
    }
}

fn path(local: &str) -> PathBuf {
    Path::new("/").join(local)
}

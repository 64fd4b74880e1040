//! A bucket as a [`Store`]. `object_store` reads bytes, and the JSON API does all else.

mod api;
mod bucket;
mod buckets;
mod copy;
mod deliver;
mod finish;
mod insert;
mod key;
mod media;
mod read;
mod resource;
mod route;
mod service;
mod session;
mod upload;

use std::{
    ops::Range,
    path::Path,
    sync::{Arc, atomic::Ordering},
};

use async_trait::async_trait;
use bucketline_core::{Generation, ObjectInfo, Result};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream::BoxStream};

pub(crate) use self::buckets::Buckets;
pub use self::service::Service;
use self::{
    api::Api, bucket::Bucket, media::Media, route::Route, session::Session, upload::GcsUpload,
};
use crate::{
    Condition, CopyOptions, Depth, Metadata, Probe, Staged, Store, Upload, WriteOptions,
    staged::{Handle, Parked},
    task::{Task, one_ahead},
    transfer::pour,
};

#[derive(Debug)]
pub(crate) struct GcsStore {
    bucket: Arc<Bucket>,
    media: Arc<Media>,
}

impl GcsStore {
    pub fn new(api: Arc<Api>, name: &str) -> Result<Self> {
        let bucket = Arc::new(Bucket { api, name: name.to_owned(), lacks_move: false.into() });
        Ok(Self { media: Media::new(bucket.clone())?.into(), bucket })
    }

    fn parked<'a>(&self, staged: &'a Staged) -> Result<&'a Parked> {
        match &staged.handle {
            Handle::Gcs(parked) if parked.bucket == self.bucket.name => Ok(parked),
            _ => Err(staged.foreign(self)),
        }
    }

    /// Copies an object that the server cannot reach by itself.
    async fn copy_in(
        &self,
        from: &dyn Store,
        source: &ObjectInfo,
        target: &str,
        condition: Condition,
        options: &CopyOptions,
    ) -> Result<ObjectInfo> {
        let options = WriteOptions {
            content_type: source.content_type.clone(),
            storage_class: options.storage_class.clone(),
            metadata: options.metadata.clone(),
            ..WriteOptions::default()
        };
        let failed = self.bucket.failed("write", target);
        let upload = GcsUpload::begin(&self.bucket, target, condition, &options).await;
        let mut upload = upload.map_err(&failed)?;
        pour(from, source, &mut upload).await?;
        let (staged, parked) = upload.park().await?;
        finish::finalize(&self.bucket, &staged, &parked, condition).await.map_err(failed)
    }
}

#[async_trait]
impl Store for GcsStore {
    fn bucket(&self) -> Option<&str> {
        Some(&self.bucket.name)
    }

    fn upload_memory(&self) -> usize {
        2 * self.bucket.api.chunk_size
    }

    async fn head(&self, name: &str) -> Result<Option<ObjectInfo>> {
        self.bucket.head(name).await.map_err(self.bucket.failed("look up", name))
    }

    fn list(&self, prefix: &str, depth: Depth) -> BoxStream<'static, Result<ObjectInfo>> {
        let failed = self.bucket.failed("list", prefix);
        let (bucket, prefix) = (self.bucket.clone(), prefix.to_owned());
        let objects = one_ahead(None, move |token| {
            let (bucket, prefix) = (bucket.clone(), prefix.clone());
            Task::spawn(async move {
                bucket.api.list_calls.fetch_add(1, Ordering::Relaxed);
                let (page, next) = bucket.page(prefix, depth, token).await?;
                Ok((page, next.map(Some)))
            })
        });
        objects.map_err(failed).boxed()
    }

    fn read(
        &self,
        object: &ObjectInfo,
        range: Option<Range<u64>>,
    ) -> BoxStream<'static, Result<Bytes>> {
        read::read(&self.media, object, range)
    }

    async fn put(
        &self,
        name: &str,
        bytes: Bytes,
        condition: Condition,
        options: &WriteOptions,
    ) -> Result<ObjectInfo> {
        let written = finish::put(&self.bucket, name, bytes, condition, options).await;
        written.map_err(self.bucket.failed("write", name))
    }

    async fn upload(&self, name: &str, options: &WriteOptions) -> Result<Box<dyn Upload>> {
        let upload = GcsUpload::begin(&self.bucket, name, Condition::Absent, options).await;
        Ok(Box::new(upload.map_err(self.bucket.failed("write", name))?))
    }

    async fn finalize(&self, staged: &Staged) -> Result<ObjectInfo> {
        let parked = self.parked(staged)?;
        let written = finish::finalize(&self.bucket, staged, parked, Condition::Absent).await;
        written.map_err(self.bucket.failed("write", &staged.name))
    }

    async fn discard(&self, staged: &Staged) -> Result<()> {
        let Some(path) = self.parked(staged)?.session.clone() else { return Ok(()) };
        let session = Session { bucket: self.bucket.clone(), path };
        session.cancel().await.map_err(self.bucket.failed("cancel the upload of", &staged.name))
    }

    async fn delete(&self, name: &str, generation: Generation) -> Result<()> {
        self.bucket.delete(name, generation).await.map_err(self.bucket.failed("delete", name))
    }

    async fn rename(&self, source: &ObjectInfo, target: &str) -> Result<ObjectInfo> {
        let action = format!("move {} to", self.uri(&source.name));
        self.bucket.rename(source, target).await.map_err(self.bucket.failed(&action, target))
    }

    async fn copy(
        &self,
        from: &dyn Store,
        source: &ObjectInfo,
        target: &str,
        condition: Condition,
        options: &CopyOptions,
    ) -> Result<ObjectInfo> {
        let Some(bucket) = from.bucket() else {
            return self.copy_in(from, source, target, condition, options).await;
        };
        let action = format!("copy {} to", from.uri(&source.name));
        let copied = self.bucket.copy(bucket, source, target, condition, options).await;
        copied.map_err(self.bucket.failed(&action, target))
    }

    async fn tag(&self, object: &ObjectInfo, metadata: &Metadata) -> Result<ObjectInfo> {
        self.bucket.tag(object, metadata).await.map_err(self.bucket.failed("tag", &object.name))
    }

    async fn deliver(&self, file: &Path, wanted: &ObjectInfo, note: &Path) -> Result<ObjectInfo> {
        let delivery = deliver::Delivery { bucket: &self.bucket, file, object: wanted, note };
        delivery.run().await.map_err(self.bucket.failed("write", &wanted.name))
    }

    async fn probe(&self) -> Result<Probe> {
        self.bucket.probe().await.map_err(self.bucket.failed("check", ""))
    }
}

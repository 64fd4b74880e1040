use std::collections::BTreeMap;

use bytes::Bytes;
use jiff::Timestamp;
use serde_json::json;

use super::{Control, must};
use crate::{Object, storage::bucket};

/// What [`Control::put_with`] stores besides the bytes.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Attributes {
    content_type: Option<String>,
    content_encoding: Option<String>,
    storage_class: String,
    kms_key: Option<String>,
    metadata: BTreeMap<String, String>,
    created: Option<Timestamp>,
}

impl Attributes {
    /// The bucket's defaults, and no metadata.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the `Content-Type`.
    pub fn content_type(self, value: &str) -> Self {
        Self { content_type: Some(value.into()), ..self }
    }

    /// Sets the `Content-Encoding`. The bytes are stored as given.
    pub fn content_encoding(self, value: &str) -> Self {
        Self { content_encoding: Some(value.into()), ..self }
    }

    /// Sets the storage class, such as `NEARLINE`.
    pub fn storage_class(self, class: &str) -> Self {
        Self { storage_class: class.into(), ..self }
    }

    /// Sets the Cloud KMS key.
    pub fn kms_key(self, key: &str) -> Self {
        Self { kms_key: Some(key.into()), ..self }
    }

    /// Adds an entry of custom metadata.
    pub fn metadata(mut self, key: &str, value: &str) -> Self {
        self.metadata.insert(key.into(), value.into());
        self
    }

    /// Sets the creation time, in place of the server's clock.
    pub fn created(self, time: Timestamp) -> Self {
        Self { created: Some(time), ..self }
    }
}

/// Buckets and objects.
impl Control {
    /// Creates a bucket.
    #[track_caller]
    pub fn create_bucket(&self, name: &str) {
        must(bucket::create(&mut self.state(), &json!({"name": name})));
    }

    /// Creates a bucket that keeps replaced and deleted objects as noncurrent versions.
    #[track_caller]
    pub fn create_versioned_bucket(&self, name: &str) {
        let resource = json!({"name": name, "versioning": {"enabled": true}});
        must(bucket::create(&mut self.state(), &resource));
    }

    /// Creates a bucket with a default Cloud KMS key, for objects that bring no key of their own.
    #[track_caller]
    pub fn create_bucket_with_key(&self, name: &str, kms_key: &str) {
        let resource = json!({"name": name, "encryption": {"defaultKmsKeyName": kms_key}});
        must(bucket::create(&mut self.state(), &resource));
    }

    /// Creates or replaces an object.
    #[track_caller]
    pub fn put(&self, bucket: &str, name: &str, bytes: impl AsRef<[u8]>) -> Object {
        self.put_with(bucket, name, Bytes::copy_from_slice(bytes.as_ref()), Attributes::new())
    }

    /// Creates or replaces an object with these attributes. It takes the bytes without copying.
    #[track_caller]
    pub fn put_with(
        &self,
        bucket: &str,
        name: &str,
        bytes: impl Into<Bytes>,
        attributes: Attributes,
    ) -> Object {
        let object = Object {
            content: bytes.into().into(),
            content_type: attributes.content_type,
            content_encoding: attributes.content_encoding,
            storage_class: attributes.storage_class,
            kms_key: attributes.kms_key,
            metadata: attributes.metadata,
            ..Object::named(bucket, name)
        };
        must(object.validate());
        let mut state = self.state();
        let created = attributes.created.unwrap_or_else(|| state.clock.now());
        must(state.store(object, created))
    }

    /// The live object of this name.
    #[track_caller]
    pub fn get(&self, bucket: &str, name: &str) -> Option<Object> {
        must(self.state().bucket(bucket)).find(name, None).cloned()
    }

    /// The live objects whose names start with `prefix`, in the order of their names.
    #[track_caller]
    pub fn list(&self, bucket: &str, prefix: &str) -> Vec<Object> {
        let mut objects = self.versions(bucket, prefix);
        objects.retain(|object| object.deleted.is_none());
        objects
    }

    /// The names of what [`Control::list`] gives.
    #[track_caller]
    pub fn names(&self, bucket: &str, prefix: &str) -> Vec<String> {
        self.list(bucket, prefix).into_iter().map(|object| object.name).collect()
    }

    /// Like [`Control::list`], with noncurrent versions too, the oldest of a name first.
    #[track_caller]
    pub fn versions(&self, bucket: &str, prefix: &str) -> Vec<Object> {
        let state = self.state();
        let names = must(state.bucket(bucket)).objects.range(prefix.to_owned()..);
        let names = names.take_while(|(name, _)| name.starts_with(prefix));
        names.flat_map(|(_, versions)| versions).cloned().collect()
    }

    /// Deletes the live object, which must exist.
    #[track_caller]
    pub fn delete(&self, bucket: &str, name: &str) {
        must(self.state().remove(bucket, name, None));
    }

    /// Sets one entry of an object's custom metadata, which raises its metageneration.
    #[track_caller]
    pub fn tag(&self, bucket: &str, name: &str, key: &str, value: &str) -> Object {
        let mut state = self.state();
        let mut object = must(state.object(bucket, name, None)).clone();
        object.metadata.insert(key.into(), value.into());
        must(object.validate());
        must(state.update(object))
    }

    /// How many resumable uploads are neither finished, cancelled nor expired.
    pub fn open_uploads(&self) -> usize {
        let state = self.state();
        state.uploads.count_open(state.clock.now())
    }

    /// Invalidates the open uploads. They answer 410, and 404 once they are a week old.
    pub fn expire_uploads(&self) {
        self.state().uploads.invalidate_open();
    }
}

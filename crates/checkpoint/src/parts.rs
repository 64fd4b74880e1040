//! Parts: the immutable bodies and ledger pages that a head points to, as checksummed zstd JSON.

use std::collections::HashSet;

use bucketline_core::{Error, ObjectInfo, Result};
use bucketline_store::{Condition, Depth, Place, WriteOptions, read_all};
use futures::{TryStreamExt, stream::BoxStream};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::head::damaged;

/// `<epoch>-<serial>`. Only one owner ever has an epoch, so no name is written twice.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct PartId(String);

impl PartId {
    pub fn new(epoch: u64, serial: u64) -> Self {
        Self(format!("{epoch}-{serial}"))
    }

    fn epoch(&self) -> Option<u64> {
        self.0.split_once('-')?.0.parse().ok()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Parts {
    place: Place,
    folder: String,
}

impl Parts {
    pub fn new(place: &Place) -> Self {
        Self { place: place.clone(), folder: format!("{}_parts/", place.folder()) }
    }

    fn name(&self, id: &PartId) -> String {
        format!("{}{}", self.folder, id.0)
    }

    pub async fn write(&self, id: &PartId, value: &(impl Serialize + Sync)) -> Result<()> {
        let json = serde_json::to_vec(value)
            .map_err(|cause| Error::config(format!("the state cannot be saved: {cause}")))?;
        let mut compressor = zstd::bulk::Compressor::new(1)?;
        compressor.include_checksum(true)?;
        let bytes = compressor.compress(&json)?.into();
        let options = WriteOptions {
            write_id: Some(id.0.clone()),
            unique_name: true,
            ..WriteOptions::default()
        };
        self.place.store.put(&self.name(id), bytes, Condition::Absent, &options).await?;
        Ok(())
    }

    pub async fn read<T: DeserializeOwned>(&self, id: &PartId) -> Result<T> {
        let store = &*self.place.store;
        let name = self.name(id);
        let fault =
            |cause: &dyn std::fmt::Display| damaged(format!("{}: {cause}", store.uri(&name)));
        let object = store.head(&name).await?.ok_or_else(|| fault(&"it is missing"))?;
        let bytes = read_all(store, &object).await?;
        let json = zstd::decode_all(&bytes[..]).map_err(|cause| fault(&cause))?;
        serde_json::from_slice(&json).map_err(|cause| fault(&cause))
    }

    fn id(&self, object: &ObjectInfo) -> PartId {
        PartId(object.name[self.folder.len()..].to_owned())
    }

    /// The latest epoch that has a part, or 0.
    pub async fn last_epoch(&self) -> Result<u64> {
        let later =
            |last: u64, part| async move { Ok(last.max(self.id(&part).epoch().unwrap_or(0))) };
        self.list().try_fold(0, later).await
    }

    /// Deletes the parts that the saved head of `epoch` omits, and none of a later epoch.
    pub async fn sweep(&self, epoch: u64, keep: &HashSet<PartId>) -> Result<()> {
        let delete = |object: ObjectInfo| async move {
            let id = self.id(&object);
            if keep.contains(&id) || id.epoch().is_none_or(|written| written > epoch) {
                return Ok(());
            }
            self.place.store.delete_if_live(&object.name, object.generation).await
        };
        self.list().try_for_each_concurrent(16, delete).await
    }

    fn list(&self) -> BoxStream<'static, Result<ObjectInfo>> {
        self.place.store.list(&self.folder, Depth::Shallow)
    }
}

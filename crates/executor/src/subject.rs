use std::sync::Arc;

use bucketline_core::{ErrorKind, ObjectInfo, Result};
use bucketline_layout::split_folder;
use bucketline_store::{Place, Store};
use serde::{Serialize, Serializer};
use serde_json::json;

/// The object that an action is about. It serializes to a record that names and describes it.
#[derive(Clone, Debug)]
pub struct Subject {
    /// Where it is.
    pub store: Arc<dyn Store>,
    /// The generation that was seen.
    pub info: ObjectInfo,
    /// The folder that it was found under, as [`Place::folder`] gives it. A target folder gets the
    /// rest of the name, or only the last part if the name lies elsewhere.
    pub base: String,
}

impl Subject {
    /// Looks up the object of exactly this name. Its base is the folder that holds it.
    pub async fn find(place: &Place) -> Result<Option<Self>> {
        let base = split_folder(&place.name).0.to_owned();
        Ok(live(place).await?.map(|info| Self { store: place.store.clone(), info, base }))
    }

    /// The object as users write it.
    pub fn uri(&self) -> String {
        self.store.uri(&self.info.name)
    }

    /// What follows the base in its name.
    pub fn path(&self) -> &str {
        let name = &self.info.name;
        name.strip_prefix(&self.base).unwrap_or(split_folder(name).1)
    }

    /// The value of `%SN%`. For a local file, the base plays the part of the bucket.
    pub(crate) fn source_name(&self) -> &str {
        if self.store.bucket().is_some() { &self.info.name } else { self.path() }
    }
}

impl Serialize for Subject {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let info = &self.info;
        let record = json!({
            "uri": self.uri(),
            "bucket": self.store.bucket(),
            "objectKey": info.name,
            "name": info.name,
            "generation": info.generation,
            "size": info.size,
            "created": info.created,
            "crc32c": info.crc32c,
            "content_type": info.content_type,
            "storage_class": info.storage_class,
            "metadata": info.metadata,
        });
        record.serialize(serializer)
    }
}

/// The live object at `place`. A bucket that does not exist holds none.
pub(crate) async fn live(place: &Place) -> Result<Option<ObjectInfo>> {
    match place.store.head(&place.name).await {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        found => found,
    }
}

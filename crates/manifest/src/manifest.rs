use std::collections::BTreeMap;

use bucketline_core::{Crc32c, Error, Result, is_plain_path};
use bucketline_layout::Id;
use bucketline_store::{Condition, Place, WriteOptions};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The objects of one write. It serializes as version 1 of the format.
///
/// Fields after `resources` are Bucketline's additions, which other writers leave out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub(crate) version: u64,
    /// The run's id.
    pub run: String,
    /// An entry per object.
    pub resources: Vec<Entry>,
    /// The id in the metadata of this write's objects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write: Option<Id>,
    /// When the write was ready to commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created: Option<Timestamp>,
    /// The part of every key that names the root, by which a moved root is still read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) prefix: Option<String>,
    /// The columns of each typed resource.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub schemas: BTreeMap<String, Vec<Column>>,
    /// For each resource, the `key=value` folders that records filled, and the type of their values.
    /// The type `json` says that only the files tell the values exactly.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub partitions: BTreeMap<String, Vec<Column>>,
}

/// One object of a write.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// The resource.
    pub name: String,
    /// In a bucket, the object's full name. In a local folder, its path below the root.
    pub key: String,
    /// `gs://bucket/key`, or the absolute path.
    pub uri: String,
    /// The records in it.
    pub rows: u64,
    /// Its stored size.
    pub bytes: u64,
    /// The checksum of its stored bytes.
    pub crc32c: Crc32c,
    /// Why it ends where it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closed: Option<Closed>,
    /// It was moved out of the root, to where `uri` says. `key` is then its name in that store.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub elsewhere: bool,
    /// The columns that its records have, but that stand in its folders' names instead.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moved: Vec<Moved>,
}

/// A column that has one value in an object, and was left out of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Moved {
    /// Its name.
    pub name: String,
    /// Its type, as `--type` spells it.
    #[serde(rename = "type")]
    pub type_name: String,
    /// How many columns came before it.
    pub position: usize,
    /// The whole value as JSON output spells it, without quotes or escapes. `None` is null.
    pub value: Option<String>,
}

/// Why an object was closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Closed {
    /// Its resource or its write ended.
    End,
    /// It reached the roll size, or in a continuous run the largest object of its write did.
    Size,
    /// It reached the roll count, or in a continuous run its write did.
    Records,
    /// Its write had been open for the roll age.
    Age,
    /// No record had come for the roll's idle time.
    Idle,
    /// The run was told to stop.
    Shutdown,
    /// The source asked for a commit.
    Source,
    /// A reason that this version does not know.
    #[serde(other)]
    Other,
}

/// A column of a resource.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its type, as `--type` spells it.
    #[serde(rename = "type")]
    pub type_name: String,
}

impl Entry {
    /// Notes that the object of a write under `root` now stands at `target`.
    pub fn move_to(&mut self, root: &Place, target: &Place) {
        let is_near = target.store.bucket() == root.store.bucket();
        let path =
            target.name.strip_prefix(&root.folder()).filter(|path| is_near && is_plain_path(path));
        self.elsewhere = path.is_none();
        (self.key, self.uri) = match path {
            Some(path) => Self::locate(root, path),
            None => (target.name.clone(), target.uri()),
        };
    }

    /// The `key` and `uri` of the object at `path` below `root`.
    pub fn locate(root: &Place, path: &str) -> (String, String) {
        (key_prefix(root) + path, root.store.uri(&(root.folder() + path)))
    }
}

impl Manifest {
    /// A manifest without objects, for a write under `root`.
    pub fn new(root: &Place, run: &Id) -> Self {
        Self {
            version: 1,
            run: run.to_string(),
            resources: Vec::new(),
            write: None,
            created: None,
            prefix: Some(key_prefix(root)),
            schemas: BTreeMap::new(),
            partitions: BTreeMap::new(),
        }
    }

    /// The records in all objects.
    pub fn rows(&self) -> u64 {
        self.resources.iter().fold(0, |sum, entry| sum.saturating_add(entry.rows))
    }

    /// The stored size of all objects.
    pub fn bytes(&self) -> u64 {
        self.resources.iter().fold(0, |sum, entry| sum.saturating_add(entry.bytes))
    }

    /// The stored form: one line of JSON, with the entries sorted by key.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut sorted = self.clone();
        sorted.resources.sort_by(|a, b| a.key.cmp(&b.key));
        let mut bytes = serde_json::to_vec(&sorted).map_err(|e| Error::corrupt(e.to_string()))?;
        bytes.push(b'\n');
        Ok(bytes)
    }

    /// Stores the manifest at `key` below `root`, and returns its URI. It never replaces another
    /// manifest, and can be repeated.
    ///
    /// `unique` says that `key` holds a random id made for this write. A repeat then succeeds even
    /// without permission to read.
    pub async fn write(&self, root: &Place, key: &str, unique: bool) -> Result<String> {
        let name = root.folder() + key;
        let options = WriteOptions {
            content_type: Some("application/json".into()),
            write_id: Some(self.write.as_ref().map_or_else(|| self.run.clone(), Id::to_string)),
            unique_name: unique,
            ..WriteOptions::default()
        };
        root.store.put(&name, self.to_bytes()?.into(), Condition::Absent, &options).await?;
        Ok(root.store.uri(&name))
    }
}

/// What the keys of a manifest under `root` start with.
pub(crate) fn key_prefix(root: &Place) -> String {
    root.store.bucket().map(|_| root.folder()).unwrap_or_default()
}

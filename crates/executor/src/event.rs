use bucketline_core::{Generation, ObjectInfo};
use bucketline_store::{Place, Store};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Record;

/// What happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EventType {
    /// `put` made an object.
    #[serde(rename = "gcs-object-created")]
    Created,
    /// `cp` copied one.
    #[serde(rename = "gcs-object-copied")]
    Copied,
    /// `mv` moved one.
    #[serde(rename = "gcs-object-moved")]
    Moved,
    /// `tag` or `set-class` changed one.
    #[serde(rename = "gcs-object-changed")]
    Changed,
    /// `rm` deleted one.
    #[serde(rename = "gcs-object-deleted")]
    Deleted,
    /// A sink committed one.
    #[serde(rename = "gcs-object-written")]
    Written,
    /// The input names no object that exists.
    #[serde(rename = "no-data")]
    NoData,
}

/// An object's bucket and name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ObjectName {
    /// `None` for a local file.
    pub bucket: Option<String>,
    /// For a local file, its absolute path without the leading slash.
    pub name: String,
}

impl ObjectName {
    fn new(store: &dyn Store, name: &str) -> Self {
        Self { bucket: store.bucket().map(Into::into), name: name.into() }
    }
}

/// The source or the target of a copy or a move.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Side {
    /// The object.
    pub object: ObjectName,
}

/// An event record. Fields that its type does not have are left out of the JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    /// What happened.
    #[serde(rename = "type")]
    pub kind: EventType,
    /// The version of this format.
    pub version: u32,
    /// When the event was made, in milliseconds since 1970.
    pub creation_timestamp: i64,
    /// The object that was created, changed or deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<ObjectName>,
    /// Where a copy or a move came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Side>,
    /// Where it went.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<Side>,
    /// The bucket of a written object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bucket: Option<String>,
    /// The name of a written object.
    #[serde(rename = "objectKey", skip_serializing_if = "Option::is_none")]
    pub object_key: Option<String>,
    /// How many records a written object holds.
    #[serde(rename = "recordCount", skip_serializing_if = "Option::is_none")]
    pub record_count: Option<u64>,
    /// The resulting object: the target of a copy or a move, otherwise the object itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uri: Option<String>,
    /// Its generation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generation: Option<Generation>,
    /// Its size in bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    /// When its content was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created: Option<Timestamp>,
    /// The record that named no existing object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Record>,
}

impl Event {
    /// A sink has committed `object`, which holds `records` records.
    pub fn written(store: &dyn Store, object: &ObjectInfo, records: u64, time: Timestamp) -> Self {
        Self {
            bucket: store.bucket().map(Into::into),
            object_key: Some(object.name.clone()),
            record_count: Some(records),
            ..Self::resulting(EventType::Written, store, object, time)
        }
    }

    /// The object that `input` names does not exist.
    pub fn no_data(input: Record, time: Timestamp) -> Self {
        Self { input: Some(input), ..Self::bare(EventType::NoData, time) }
    }

    pub(crate) fn about(kind: EventType, store: &dyn Store, object: &ObjectInfo) -> Self {
        let name = ObjectName::new(store, &object.name);
        Self { object: Some(name), ..Self::resulting(kind, store, object, Timestamp::now()) }
    }

    pub(crate) fn between(
        kind: EventType,
        from: &Place,
        to: &dyn Store,
        copy: &ObjectInfo,
    ) -> Self {
        Self {
            source: Some(Side { object: ObjectName::new(&*from.store, &from.name) }),
            target: Some(Side { object: ObjectName::new(to, &copy.name) }),
            ..Self::resulting(kind, to, copy, Timestamp::now())
        }
    }

    fn resulting(kind: EventType, store: &dyn Store, object: &ObjectInfo, time: Timestamp) -> Self {
        // An object that a dry run only imagines has no generation.
        let exists = object.generation != Generation::default();
        Self {
            uri: Some(store.uri(&object.name)),
            generation: exists.then_some(object.generation),
            size: Some(object.size),
            created: exists.then_some(object.created),
            ..Self::bare(kind, time)
        }
    }

    fn bare(kind: EventType, time: Timestamp) -> Self {
        Self {
            kind,
            version: 1,
            creation_timestamp: time.as_millisecond(),
            object: None,
            source: None,
            target: None,
            bucket: None,
            object_key: None,
            record_count: None,
            uri: None,
            generation: None,
            size: None,
            created: None,
            input: None,
        }
    }
}

use std::collections::BTreeMap;

use bucketline_core::{Error, Result};
use bucketline_layout::Id;
use bucketline_manifest::{Column, Entry, Manifest};
use bucketline_store::Place;
use serde::{Deserialize, Serialize};

use crate::{
    pending::{Pending, discard_all, publish_all},
    plan::Plan,
};

/// A write that is complete but not visible. Commit it or abort it: dropping it does neither.
///
/// It can be serialized and committed by another process. Unless the write was
/// [staged](crate::Mode::Staged), the serialized form holds credentials for its uploads, which
/// last a week on GCS: store it privately.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[must_use = "nothing is visible until the write is committed"]
pub struct Prepared {
    version: Version,
    /// The URI of the destination as a folder.
    destination: String,
    manifest: Manifest,
    /// Below the destination. One file has none.
    manifest_key: Option<String>,
    unique_names: bool,
    objects: Vec<Pending>,
}

/// What a commit made visible.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Written {
    /// The run's id.
    pub run: String,
    /// The manifest's URI. One file has none.
    pub manifest: Option<String>,
    /// The objects, sorted by key.
    pub entries: Vec<Entry>,
    /// The records in them.
    pub rows: u64,
    /// Their stored size.
    pub bytes: u64,
    /// The keys of the folders that records filled, by resource, as the manifest has them.
    pub partitions: BTreeMap<String, Vec<Column>>,
}

impl Prepared {
    pub(crate) fn new(plan: &Plan, manifest: Manifest, objects: Vec<Pending>) -> Self {
        Self {
            version: Version,
            destination: plan.place.folder_uri(),
            manifest,
            manifest_key: plan.manifest_key(),
            unique_names: plan.has_unique_names(),
            objects,
        }
    }

    /// The objects, under the names that they will have, sorted by key.
    pub fn entries(&self) -> &[Entry] {
        &self.manifest.resources
    }

    /// The records in all objects.
    pub fn rows(&self) -> u64 {
        self.manifest.rows()
    }

    /// The stored size of all objects.
    pub fn bytes(&self) -> u64 {
        self.manifest.bytes()
    }

    /// Does [`publish`](Self::publish), then [`write_manifest`](Self::write_manifest). `place` is
    /// the destination that the sink was given.
    ///
    /// An error deletes nothing, since the commit may have landed. Call this again to complete it.
    pub async fn commit(&self, place: &Place) -> Result<Written> {
        self.publish(place).await?;
        self.write_manifest(place).await
    }

    /// Whether the write's manifest stands.
    pub async fn is_committed(&self, place: &Place) -> Result<bool> {
        self.check_place(place)?;
        let Some(key) = &self.manifest_key else { return Ok(false) };
        Ok(place.store.head(&(place.folder() + key)).await?.is_some())
    }

    /// Gives every object its name. It can be repeated.
    pub async fn publish(&self, place: &Place) -> Result<()> {
        self.check_place(place)?;
        publish_all(place, &self.objects, false).await
    }

    /// Like [`publish`](Self::publish), for a caller that moves the objects on, and so may have
    /// moved some already. It must then account for each.
    pub async fn publish_rest(&self, place: &Place) -> Result<()> {
        self.check_place(place)?;
        publish_all(place, &self.objects, true).await
    }

    /// The objects, for a caller that moves them before the manifest is written.
    pub fn entries_mut(&mut self) -> &mut [Entry] {
        &mut self.manifest.resources
    }

    /// The run's id.
    pub fn run(&self) -> &str {
        &self.manifest.run
    }

    /// The id that was made for this write.
    pub fn id(&self) -> Option<&Id> {
        self.manifest.write.as_ref()
    }

    /// The destination, as a folder's URI.
    pub fn destination(&self) -> &str {
        &self.destination
    }

    /// Tells readers that the write is whole, so call it only after [`publish`](Self::publish)
    /// has succeeded. It can be repeated.
    pub async fn write_manifest(&self, place: &Place) -> Result<Written> {
        self.check_place(place)?;
        let manifest = match &self.manifest_key {
            Some(key) => Some(self.manifest.write(place, key, self.unique_names).await?),
            None => None,
        };
        Ok(Written {
            run: self.manifest.run.clone(),
            manifest,
            entries: self.entries().into(),
            rows: self.rows(),
            bytes: self.bytes(),
            partitions: self.manifest.partitions.clone(),
        })
    }

    /// Discards the write. Objects that a commit has already published stay, and that commit can
    /// then never be completed.
    pub async fn abort(self, place: &Place) -> Result<()> {
        self.check_place(place)?;
        discard_all(&*place.store, self.objects).await
    }

    fn check_place(&self, place: &Place) -> Result<()> {
        let (ours, theirs) = (&self.destination, place.folder_uri());
        if *ours == theirs {
            return Ok(());
        }
        Err(Error::config(format!("this write was prepared for {ours}, not for {theirs}")))
    }
}

/// The version of the serialized form. No other deserializes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(into = "u32", try_from = "u32")]
struct Version;

impl From<Version> for u32 {
    fn from(_: Version) -> Self {
        1
    }
}

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        let unknown =
            || format!("this Bucketline cannot read a prepared write of version {number}");
        (number == u32::from(Self)).then_some(Self).ok_or_else(unknown)
    }
}

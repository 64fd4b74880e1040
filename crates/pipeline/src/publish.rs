//! What follows the commit point. Any owner can repeat each step.

use bucketline_core::{Location, ObjectInfo, Result};
use bucketline_layout::Id;
use bucketline_sink::{Entry, Prepared, Written};
use bucketline_store::Place;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Settings, after_write::AfterWrite, events};

/// A committed write, with all that is owed for it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Pending {
    /// A continuous write that has only rejects has none.
    pub write: Option<Prepared>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rejects: Option<Prepared>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    after: Option<AfterWrite>,
    /// The location that gets the events.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    events: Option<String>,
    time: Timestamp,
}

/// What publishing made visible.
#[derive(Debug, Default)]
pub(crate) struct Published {
    pub written: Option<Written>,
    pub rejects: Option<Written>,
    /// The after-write actions whose target was taken.
    pub conflicts: u64,
}

impl Pending {
    /// Renders all that follows the commit. This sends no request.
    pub fn plan(
        write: Option<Prepared>,
        rejects: Option<Prepared>,
        destination: &Place,
        settings: &Settings,
    ) -> Result<Self> {
        let time = Timestamp::now();
        let entries = write.as_ref().map_or(&[][..], Prepared::entries);
        let after = settings.after_write.as_ref();
        let after = after.map(|action| AfterWrite::plan(action, entries, destination, time));
        let after = after.transpose().map_err(|error| error.context("--after-write"))?;
        let events =
            settings.events.as_ref().filter(|_| !entries.is_empty()).map(
                |location| match location {
                    Location::Local(path) => {
                        std::path::absolute(path).map(|path| path.display().to_string())
                    }
                    other => Ok(other.to_string()),
                },
            );
        Ok(Self { write, rejects, after, events: events.transpose()?, time })
    }

    pub async fn publish(self, destination: &Place, settings: &Settings) -> Result<Published> {
        let published = self.finish(destination, settings, false).await?;
        crate::commits::count(published.written.as_ref());
        Ok(published)
    }

    /// Finishes the write for an owner that died. Once its manifest stands, others may have moved
    /// the objects on, so they are left alone.
    pub async fn recover(self, destination: &Place, settings: &Settings) -> Result<Published> {
        self.finish(destination, settings, true).await
    }

    async fn finish(
        self,
        destination: &Place,
        settings: &Settings,
        is_repeat: bool,
    ) -> Result<Published> {
        let Self { write, rejects, after, events, time } = self;
        let mut published = Published::default();
        if let Some(rejects) = rejects {
            let place = settings.open(rejects.destination())?;
            if !(is_repeat && rejects.is_committed(&place).await?) {
                published.rejects = Some(rejects.commit(&place).await?);
            }
        }
        let Some(mut write) = write else { return Ok(published) };
        if !(is_repeat && write.is_committed(destination).await?) {
            match &after {
                Some(AfterWrite { moves: true, .. }) if is_repeat => {
                    write.publish_rest(destination).await?
                }
                _ => write.publish(destination).await?,
            }
            if let Some(after) = &after {
                let acted =
                    after.perform(write.entries_mut(), destination, &settings.connector()?).await;
                published.conflicts = acted.map_err(|error| error.context("--after-write"))?;
            }
            published.written = Some(write.write_manifest(destination).await?);
        } else if let Some(AfterWrite { tasks, moves: true }) = &after {
            for (entry, task) in write.entries_mut().iter_mut().zip(tasks) {
                entry.uri = task.target().unwrap_or(&entry.uri).into();
            }
        }
        if let Some(location) = events {
            let id = write.id().map_or("", Id::as_str);
            events::send(&settings.connector()?, &location, id, write.entries(), time).await?;
        }
        Ok(published)
    }
}

/// What `entry` says of its object, which is in the store of `place`.
pub(crate) fn describe(place: &Place, entry: &Entry, created: Timestamp) -> ObjectInfo {
    let name = entry.uri[place.store.uri("").len()..].to_owned();
    ObjectInfo {
        name,
        size: entry.bytes,
        crc32c: Some(entry.crc32c),
        created,
        ..ObjectInfo::default()
    }
}

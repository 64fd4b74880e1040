//! What follows the commit point. Any owner can repeat each step.

use bucketline_core::{Error, ErrorKind, Location, ObjectInfo, Result};
use bucketline_executor::{DEFAULT_CONCURRENCY, Event, Executor, Record, Subject, Task};
use bucketline_layout::Id;
use bucketline_sink::{Entry, Prepared, Written};
use bucketline_store::{Connector, Place};
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Settings, events};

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

#[derive(Debug, Serialize, Deserialize)]
struct AfterWrite {
    /// One for each entry of the write.
    tasks: Vec<Task>,
    moves: bool,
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
        let after = settings.after_write.as_ref().map(|action| {
            let plan = |entry| {
                let (store, info) = (destination.store.clone(), describe(destination, entry, time));
                let record = Record::of(&Event::written(&*store, &info, entry.rows, time))?;
                action.plan(
                    Some(&Subject { store, info, base: destination.folder() }),
                    &record,
                    time,
                )
            };
            let tasks = entries.iter().map(plan).collect::<Result<_>>();
            tasks.map(|tasks| AfterWrite { tasks, moves: action.removes_source() })
        });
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
            let connector = settings.connector()?;
            let told: Vec<_> =
                write.entries().iter().map(|entry| event(&connector, entry, time)).collect();
            let told: Vec<_> =
                stream::iter(told).buffered(DEFAULT_CONCURRENCY.get()).try_collect().await?;
            events::send(&connector, &location, write.id().map_or("", Id::as_str), &told).await?;
        }
        Ok(published)
    }
}

impl AfterWrite {
    /// Acts on each published object, notes where it ends up, and gives the number of conflicts.
    async fn perform(
        &self,
        entries: &mut [Entry],
        root: &Place,
        connector: &Connector,
    ) -> Result<u64> {
        let executor = &Executor::new(connector.clone());
        let steps: Vec<_> = (entries.iter_mut().zip(&self.tasks))
            .map(|(entry, task)| async move {
                let name = describe(root, entry, Timestamp::UNIX_EPOCH).name;
                let generation = root.store.head(&name).await?.unwrap_or_default().generation;
                let outcome = match executor.perform(&task.clone().pinned(generation)).await {
                    Err(conflict) if conflict.kind() == ErrorKind::Conflict => {
                        tracing::warn!("--after-write left {} as it is: {conflict}", entry.uri);
                        return Ok(1);
                    }
                    outcome => outcome?,
                };
                let gone = || Error::not_found(format!("{} was committed, but is gone", entry.uri));
                let uri = outcome.event().and_then(|event| event.uri.as_ref()).ok_or_else(gone)?;
                if self.moves {
                    entry.move_to(root, &connector.open(&uri.parse()?)?);
                }
                Ok(0)
            })
            .collect();
        let steps = stream::iter(steps).buffer_unordered(DEFAULT_CONCURRENCY.get());
        steps.try_fold(0, |sum, conflicts| std::future::ready(Ok(sum + conflicts))).await
    }
}

/// What `entry` says of its object, which is in the store of `place`.
fn describe(place: &Place, entry: &Entry, created: Timestamp) -> ObjectInfo {
    let name = entry.uri[place.store.uri("").len()..].to_owned();
    ObjectInfo {
        name,
        size: entry.bytes,
        crc32c: Some(entry.crc32c),
        created,
        ..ObjectInfo::default()
    }
}

/// The event pins the generation, unless we may not look at the object or it has gone.
async fn event(connector: &Connector, entry: &Entry, time: Timestamp) -> Result<Event> {
    let place = connector.open(&entry.uri.parse()?)?;
    let live = match place.store.head(&place.name).await {
        Err(error) if error.kind() == ErrorKind::Denied => None,
        live => live?,
    };
    let generation = live.as_ref().map(|object| object.generation);
    let info = live.unwrap_or_else(|| describe(&place, entry, time));
    Ok(Event { generation, ..Event::written(&*place.store, &info, entry.rows, time) })
}

//! Complete objects that do not have their names yet.

use bucketline_core::{ErrorKind, ObjectInfo, Result};
use bucketline_store::{Place, Store};
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use crate::{budget::OPEN_FILES, shelf::Shelved};

/// The most objects that are published or discarded at once.
const CONCURRENCY: usize = 32;
/// The objects of a write that become durable one by one. Any more share a sync, which also waits
/// for what other programs wrote to the same disk.
pub(crate) const SYNCED_ALONE: usize = 100;

/// The step that makes one object visible.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Pending {
    Finalize(Shelved),
    Rename { source: Box<ObjectInfo>, target: String },
}

impl Pending {
    /// The same step, with its upload in memory.
    async fn loaded(self) -> Result<Self> {
        match self {
            Self::Finalize(upload) => Ok(Self::Finalize(Shelved::Memory(upload.fetch().await?))),
            rename => Ok(rename),
        }
    }

    /// Publishes one of the `count` objects of a write.
    async fn publish(self, place: &Place, count: usize) -> Result<()> {
        let store = &place.store;
        match self {
            Self::Finalize(upload) => store.finalize(&upload.fetch().await?).await,
            Self::Rename { source, target } if count > SYNCED_ALONE => {
                store.rename_unsynced(&source, &target, &place.folder()).await
            }
            Self::Rename { source, target } => store.rename(&source, &target).await,
        }
        .map(drop)
    }

    async fn discard(self, store: &dyn Store) -> Result<()> {
        match self {
            Self::Finalize(upload) => store.discard(&upload.fetch().await?).await,
            Self::Rename { source, .. } => {
                store.delete_if_live(&source.name, source.generation).await
            }
        }
    }
}

/// Makes what was done to the `count` objects of a write durable.
pub(crate) async fn sync_all(place: &Place, count: usize) -> Result<()> {
    if count > SYNCED_ALONE { place.store.sync(&place.folder()).await } else { Ok(()) }
}

/// Publishes all of `objects`, and stops at the first failure.
pub(crate) async fn publish_all(
    place: &Place,
    objects: &[Pending],
    may_be_gone: bool,
) -> Result<()> {
    // Loading one at a time keeps it to a few threads, each of which holds on to memory.
    let loaded = stream::iter(0..objects.len()).then(|at| objects[at].clone().loaded());
    let steps = loaded.map(|object| async move {
        match object?.publish(place, objects.len()).await {
            Err(error) if may_be_gone && error.kind() == ErrorKind::NotFound => Ok(()),
            outcome => outcome,
        }
    });
    let at_once = if place.store.bucket().is_some() { CONCURRENCY } else { OPEN_FILES };
    steps.buffer_unordered(at_once).try_collect::<()>().await?;
    sync_all(place, objects.len()).await
}

/// Discards as many of `objects` as it can, and returns the first failure.
pub(crate) async fn discard_all(store: &dyn Store, objects: Vec<Pending>) -> Result<()> {
    let steps = stream::iter(objects).map(|object| object.discard(store));
    let outcomes: Vec<_> = steps.buffer_unordered(CONCURRENCY).collect().await;
    outcomes.into_iter().collect()
}

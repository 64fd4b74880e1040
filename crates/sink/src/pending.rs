//! Complete objects that do not have their names yet.

use bucketline_core::{ErrorKind, ObjectInfo, Result};
use bucketline_store::Store;
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use crate::{shelf::Shelved, task::blocking};

/// The most objects that are published or discarded at once.
const CONCURRENCY: usize = 32;

/// The step that makes one object visible.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Pending {
    Finalize(Shelved),
    Rename { source: Box<ObjectInfo>, target: String },
}

impl Pending {
    async fn publish(self, store: &dyn Store) -> Result<()> {
        match self {
            Self::Finalize(upload) => store.finalize(&blocking(move || upload.get()).await?).await,
            Self::Rename { source, target } => store.rename(&source, &target).await,
        }
        .map(drop)
    }

    async fn discard(self, store: &dyn Store) -> Result<()> {
        match self {
            Self::Finalize(upload) => store.discard(&blocking(move || upload.get()).await?).await,
            Self::Rename { source, .. } => {
                match store.delete(&source.name, source.generation).await {
                    Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
                    outcome => outcome,
                }
            }
        }
    }
}

/// Publishes all of `objects`, and stops at the first failure.
pub(crate) async fn publish_all(
    store: &dyn Store,
    objects: &[Pending],
    may_be_gone: bool,
) -> Result<()> {
    let steps = stream::iter(0..objects.len()).map(|at| async move {
        match objects[at].clone().publish(store).await {
            Err(error) if may_be_gone && error.kind() == ErrorKind::NotFound => Ok(()),
            outcome => outcome,
        }
    });
    steps.buffer_unordered(CONCURRENCY).try_collect().await
}

/// Discards as many of `objects` as it can, and returns the first failure.
pub(crate) async fn discard_all(store: &dyn Store, objects: Vec<Pending>) -> Result<()> {
    let steps = stream::iter(objects).map(|object| object.discard(store));
    let outcomes: Vec<_> = steps.buffer_unordered(CONCURRENCY).collect().await;
    outcomes.into_iter().collect()
}

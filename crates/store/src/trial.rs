//! Finds out what is permitted under a prefix by trying it, which asking the bucket cannot tell.

use bucketline_core::{Error, ErrorKind, Generation, Result};
use futures::TryStreamExt;

use crate::{Depth, Place, WriteOptions};

/// Something that a job may need to do with objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ability {
    /// List them.
    List,
    /// Read them.
    Get,
    /// Write new ones.
    Create,
    /// Delete, move or replace them.
    Delete,
}

impl Ability {
    /// The permission that grants it in a bucket.
    pub const fn permission(self) -> &'static str {
        match self {
            Self::List => "storage.objects.list",
            Self::Get => "storage.objects.get",
            Self::Create => "storage.objects.create",
            Self::Delete => "storage.objects.delete",
        }
    }
}

/// How trying an ability went.
#[derive(Debug)]
pub struct Trial {
    /// What was tried.
    pub ability: Ability,
    /// The refusal, if it is not permitted.
    pub refusal: Option<Error>,
}

/// Tries each ability under `place` on a name that nothing has, so that no object is made or lost.
/// With `reads_only`, it sends no request that could change anything.
pub async fn try_abilities(place: &Place, reads_only: bool) -> Result<Vec<Trial>> {
    let store = &place.store;
    let name = format!("{}_bucketline-check-{:016x}", place.folder(), fastrand::u64(..));
    let mut outcomes = vec![
        (Ability::List, store.list(&place.folder(), Depth::Shallow).try_next().await.map(drop)),
        (Ability::Get, store.head(&name).await.map(drop)),
    ];
    if !reads_only {
        let create = async {
            store
                .discard(&store.upload(&name, &WriteOptions::default()).await?.stage().await?)
                .await
        };
        outcomes.push((Ability::Create, create.await));
        outcomes.push((Ability::Delete, store.delete_if_live(&name, Generation(1)).await));
    }
    let trial = |(ability, outcome): (Ability, Result<()>)| match outcome {
        Err(error) if error.kind() != ErrorKind::Denied => Err(error),
        outcome => Ok(Trial { ability, refusal: outcome.err() }),
    };
    outcomes.into_iter().map(trial).collect()
}

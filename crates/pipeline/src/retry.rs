//! Gives parked actions and rejected objects another try.

use bucketline_checkpoint::{Checkpoint, Claim};
use bucketline_core::Result;
use bucketline_executor::{IfExists, Task};
use bucketline_reader::Hint;
use bucketline_store::{Connector, Place};
use serde::Serialize;

use crate::{
    ObjectsPosition, checkpoints,
    inspect::snapshot,
    job::Saved,
    objects::{Actions, Entry},
};

/// What [`retry`] did.
#[derive(Debug, Default, Serialize)]
pub struct Retried {
    /// The parked actions that are now done.
    pub actions_done: u64,
    /// Those whose target is still taken.
    pub actions_parked: u64,
    /// The next run reads the rejected rest of the object.
    pub reopened: bool,
}

/// Tries the parked actions of the job at `place` again, or only that of `object`. If the rest of
/// that object was rejected, the next run reads it again. `if_exists` replaces the actions' own.
pub async fn retry(
    connector: &Connector,
    place: &Place,
    object: Option<&Place>,
    if_exists: Option<IfExists>,
) -> Result<Retried> {
    let mut all = Retried::default();
    for place in checkpoints(place, object).await? {
        let retried = retry_one(connector, &place, object, if_exists).await?;
        all.actions_done += retried.actions_done;
        all.actions_parked += retried.actions_parked;
        all.reopened |= retried.reopened;
    }
    Ok(all)
}

async fn retry_one(
    connector: &Connector,
    place: &Place,
    object: Option<&Place>,
    if_exists: Option<IfExists>,
) -> Result<Retried> {
    let claim = Claim::new(snapshot::<ObjectsPosition>(place).await?.purpose.unwrap_or_default());
    let (checkpoint, saved) = Checkpoint::<Saved<ObjectsPosition>>::acquire(place, &claim).await?;
    let Some(mut saved) = saved else {
        return checkpoint.release().await.map(|()| Retried::default());
    };
    let uri = object.map(Place::uri);
    let parked = &mut saved.position.actions.parked;
    let chosen = parked.extract_if(.., |it| it.concerns(object));
    let owed = chosen.map(|it| if_exists.into_iter().fold(it.task, Task::if_exists));
    let mut actions = Actions { owed: owed.collect(), parked: Vec::new() };
    let tried = actions.owed.len() as u64;
    let actions_parked = actions.perform(connector).await?;
    parked.extend(actions.parked);
    let mut retried =
        Retried { actions_done: tried - actions_parked, actions_parked, reopened: false };
    if let (Some(object), Some(uri)) = (object, uri)
        && let Some(entry) = checkpoint.ledger().get::<Entry>(&uri).await?.filter(|it| it.rejected)
    {
        checkpoint.ledger().insert(&uri, &Entry { rejected: false, torn: entry.at, ..entry });
        saved.position.half_read.insert(Hint::new(object.store.bucket(), &object.name));
        retried.reopened = true;
    }
    checkpoint.save_and_release(&saved).await.map(|()| retried)
}

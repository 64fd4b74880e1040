//! Looks into a job's state from outside, and resets it.

use std::sync::Arc;

use bucketline_checkpoint::{Checkpoint, Claim, Shared, Snapshot};
use bucketline_core::{Error, ErrorKind, Generation, Result};
use bucketline_executor::{IfExists, Task};
use bucketline_layout::Id;
use bucketline_reader::{Cursor, Found, Hint};
use bucketline_store::{Connector, Place};
use jiff::Timestamp;
use serde::{Serialize, de::IgnoredAny};

use crate::{
    ObjectsPosition, ShardsOverview, checkpoints,
    job::Saved,
    objects::{Actions, Entry, Memory, Parked},
};

/// The state of a job that reads objects, as last saved.
pub struct Inspection {
    snapshot: Snapshot<Saved<ObjectsPosition>>,
}

/// The main facts of a job's state.
#[derive(Debug, Serialize)]
pub struct Overview {
    /// The id that names the job's folder under `_tmp/`.
    pub job: String,
    /// What the job does.
    pub purpose: Option<String>,
    /// The id of its continuous run.
    pub run: Option<Id>,
    /// How many times it has been started.
    pub epoch: u64,
    /// Whether a process has taken it and not released it. That process may have died.
    pub owned: bool,
    /// When it was last written.
    pub updated: Timestamp,
    /// The objects that it remembers.
    pub objects: u64,
    /// The objects that it has read a part of.
    pub half_read: Vec<String>,
    /// The records of a committed write that may still have to be published.
    pub pending_rows: Option<u64>,
    /// The after-read actions that wait for `state retry`, and why.
    pub parked: Vec<String>,
    /// When the last full listing behind a feed began.
    pub last_listing: Option<Timestamp>,
}

/// What a job has done with an object, and what it will do.
#[derive(Debug, Serialize)]
pub struct Explanation {
    /// The object.
    pub uri: String,
    /// The generation that the job has read, in whole or in part.
    pub generation_read: Option<Generation>,
    /// Where it goes on in that generation, if it has read only a part.
    pub resumes_at: Option<Cursor>,
    /// Why its after-read action waits for `state retry`, if it does.
    pub parked: Option<String>,
    /// What the next run does with the object as it is now, in words.
    pub next: String,
}

impl Inspection {
    /// Reads the state at `place`, without taking it.
    pub async fn read(place: &Place) -> Result<Self> {
        let absent = || Error::not_found(format!("there is no state in {}", place.uri()));
        Ok(Self { snapshot: Snapshot::read(place).await?.ok_or_else(absent)? })
    }

    /// The main facts.
    pub async fn overview(&self) -> Result<Overview> {
        let Snapshot { job, purpose, epoch, owned, updated, payload, ledger } = &self.snapshot;
        let position = payload.as_ref().map(|saved| &saved.position);
        let pending = payload.as_ref().and_then(|saved| saved.pending.as_ref());
        Ok(Overview {
            job: job.clone(),
            purpose: purpose.clone(),
            run: payload.as_ref().and_then(|saved| saved.run.clone()),
            epoch: *epoch,
            owned: *owned,
            updated: *updated,
            objects: ledger.count().await?,
            half_read: position.iter().flat_map(|p| &p.half_read).map(Hint::to_string).collect(),
            pending_rows: pending
                .and_then(|pending| pending.write.as_ref())
                .map(|write| write.rows()),
            parked: self.parked().map(|parked| parked.reason.clone()).collect(),
            last_listing: position.and_then(|position| position.feed.listed),
        })
    }

    /// Says why `object` was read or skipped, by the flags of the job's last commit.
    pub async fn explain(&self, connector: &Connector, object: &Place) -> Result<Explanation> {
        let uri = object.uri();
        let entry: Option<Entry> = self.snapshot.ledger.get(&uri).await?;
        let parked = self.parked().find(|parked| parked.task.source() == Some(&uri));
        Ok(Explanation {
            parked: parked.map(|parked| parked.reason.clone()),
            uri,
            generation_read: entry.as_ref().map(|entry| entry.generation),
            resumes_at: entry.and_then(|entry| entry.at),
            next: self.foresee(connector, Hint::new(object.store.bucket(), &object.name)).await?,
        })
    }

    fn parked(&self) -> impl Iterator<Item = &Parked> {
        self.snapshot.payload.iter().flat_map(|saved| &saved.position.actions.parked)
    }

    async fn foresee(&self, connector: &Connector, hint: Hint) -> Result<String> {
        let Some(Saved { position, .. }) = &self.snapshot.payload else {
            return Ok("unknown: the job has not committed anything yet".into());
        };
        for recipe in &position.recipes {
            let finder = recipe.finder(connector)?;
            if !finder.covers(&hint) {
                continue;
            }
            let ledger = Some(self.snapshot.ledger.clone());
            let memory = Arc::new(Memory::new(ledger, Default::default(), position.on_change));
            return Ok(match finder.look_up(&[hint].into(), Some(memory)).next().await {
                Ok(None) => "nothing: it does not exist".into(),
                Ok(Some(Found::Skipped(_, skip))) => format!("skip it: {}", skip.reason()),
                Ok(Some(Found::Object(object))) if object.from == Cursor::default() => {
                    format!("read generation {}", object.info.generation)
                }
                Ok(Some(Found::Object(_))) => "read the rest of it".into(),
                Err(error) if error.kind() == ErrorKind::Conflict => format!("fail: {error}"),
                Err(error) => return Err(error),
            });
        }
        Ok("nothing: it is outside the job's sources".into())
    }
}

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
    let claim = Claim::new(Inspection::read(place).await?.snapshot.purpose.unwrap_or_default());
    let (checkpoint, saved) = Checkpoint::<Saved<ObjectsPosition>>::acquire(place, &claim).await?;
    let Some(mut saved) = saved else {
        return checkpoint.release().await.map(|()| Retried::default());
    };
    let uri = object.map(Place::uri);
    let parked = &mut saved.position.actions.parked;
    let chosen = parked.extract_if(.., |it| uri.is_none() || it.task.source() == uri.as_deref());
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
        checkpoint.ledger().insert(&uri, &Entry { rejected: false, ..entry });
        saved.position.half_read.insert(Hint::new(object.store.bucket(), &object.name));
        retried.reopened = true;
    }
    checkpoint.save_and_release(&saved).await.map(|()| retried)
}

/// Makes the job at `place` forget all that it has read. It works on corrupt state too, and
/// refuses while a committed write may be unpublished, unless `force` gives that write up.
pub async fn reset(place: &Place, force: bool) -> Result<()> {
    let shared = Shared::new(place);
    let members: Vec<_> = shared.members().await?.into_iter().map(|i| shared.member(i)).collect();
    match ShardsOverview::read(place).await {
        Ok(None) => match check_reset(place, force).await {
            Err(error) if error.kind() == ErrorKind::NotFound && !members.is_empty() => {}
            checked => checked?,
        },
        Err(error) if error.kind() != ErrorKind::Corrupt => return Err(error),
        _ => {}
    }
    // No shard forgets anything unless all can.
    for member in &members {
        check_reset(member, force).await?;
        check_idle(member).await?;
    }
    for place in members.iter().chain([place]) {
        Checkpoint::<()>::reset(place).await?;
    }
    Ok(())
}

/// Fails if a live process owns the checkpoint at `place`.
async fn check_idle(place: &Place) -> Result<()> {
    let Ok(Some(Snapshot::<IgnoredAny> { owned: true, purpose, .. })) = Snapshot::read(place).await
    else {
        return Ok(());
    };
    let claim = Claim::new(purpose.unwrap_or_default());
    Checkpoint::<serde_json::Value>::acquire(place, &claim).await?.0.release().await
}

async fn check_reset(place: &Place, force: bool) -> Result<()> {
    match Snapshot::<Saved<IgnoredAny>>::read(place).await {
        Ok(None) => return Err(Error::not_found(format!("there is no state in {}", place.uri()))),
        Ok(Some(Snapshot { payload: Some(Saved { pending: Some(_), .. }), .. })) if !force => {
            return Err(Error::conflict(format!(
                "{} holds a committed write that may not be published yet: run the job once to \
                 finish it, or pass --force",
                place.uri()
            )));
        }
        Err(error) if error.kind() != ErrorKind::Corrupt => return Err(error),
        _ => {}
    }
    Ok(())
}

//! Looks into a job's state from outside.

use std::sync::Arc;

use bucketline_checkpoint::Snapshot;
use bucketline_core::{Error, ErrorKind, Generation, Result};
use bucketline_layout::Id;
use bucketline_reader::{Cursor, Found, Hint};
use bucketline_store::{Connector, Place};
use jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    ObjectsPosition,
    job::Saved,
    objects::{Entry, Memory},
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
        Ok(Self { snapshot: snapshot(place).await? })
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
            parked: self.parked(None),
            last_listing: position.and_then(|position| position.feed.listed),
        })
    }

    /// Says why `object` was read or skipped, by the flags of the job's last commit.
    pub async fn explain(&self, connector: &Connector, object: &Place) -> Result<Explanation> {
        let uri = object.uri();
        let entry: Option<Entry> = self.snapshot.ledger.get(&uri).await?;
        Ok(Explanation {
            parked: self.parked(Some(object)).into_iter().next(),
            uri,
            generation_read: entry.as_ref().map(|entry| entry.generation),
            resumes_at: entry.and_then(|entry| entry.at),
            next: self.foresee(connector, Hint::new(object.store.bucket(), &object.name)).await?,
        })
    }

    /// Why each after-read action waits for `state retry`, or only that of `object`.
    pub fn parked(&self, object: Option<&Place>) -> Vec<String> {
        let all = self.snapshot.payload.iter().flat_map(|saved| &saved.position.actions.parked);
        all.filter(|parked| parked.concerns(object)).map(|parked| parked.reason.clone()).collect()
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

/// The state at `place`, which must exist.
pub(crate) async fn snapshot<P: DeserializeOwned>(place: &Place) -> Result<Snapshot<Saved<P>>> {
    let absent = || Error::not_found(format!("there is no state in {}", place.uri()));
    Snapshot::read(place).await?.ok_or_else(absent)
}

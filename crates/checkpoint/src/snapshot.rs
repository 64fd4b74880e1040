use bucketline_core::Result;
use bucketline_store::Place;
use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    head::{self, Head},
    ledger::{Index, Ledger},
    parts::Parts,
};

/// What one save stores.
#[derive(Serialize, Deserialize)]
pub(crate) struct Body<P, I = Index> {
    pub payload: P,
    pub ledger: I,
}

/// The last save of a checkpoint, read without owning it.
#[derive(Debug)]
pub struct Snapshot<P> {
    /// The id that the state got when it was made.
    pub job: String,
    /// What the job does, as its [`Claim`](crate::Claim) said.
    pub purpose: Option<String>,
    /// How many times the state has been taken.
    pub epoch: u64,
    /// Whether a process took it and has not released it. That process may have died.
    pub owned: bool,
    /// When the head was last written.
    pub updated: Timestamp,
    /// The payload, if one was ever saved.
    pub payload: Option<P>,
    /// The ledger.
    pub ledger: Ledger,
}

impl<P: DeserializeOwned> Snapshot<P> {
    /// Reads the state at `place`, or `None` if there is none.
    pub async fn read(place: &Place) -> Result<Option<Self>> {
        Self::read_steady(place).await.map_err(|error| error.context(place.uri()))
    }

    async fn read_steady(place: &Place) -> Result<Option<Self>> {
        let mut failed = None;
        loop {
            let Some(stored) = load_head(place).await? else { return Ok(None) };
            let head = stored.head?;
            match read_body(place, &head).await {
                Ok((payload, ledger)) => {
                    let Head { job, purpose, epoch, owner, .. } = head;
                    let (owned, updated) = (owner.is_some(), stored.object.created);
                    return Ok(Some(Self { job, purpose, epoch, owned, updated, payload, ledger }));
                }
                Err(error) if failed == head.body => return Err(error),
                // A live owner may have replaced the body since the head was read.
                Err(_) => failed = head.body,
            }
        }
    }
}

/// The head, or `None` only where no state has ever been saved.
pub(crate) async fn load_head(place: &Place) -> Result<Option<head::Stored>> {
    let stored = head::load(place).await?;
    if stored.is_some() || Parts::new(place).last_epoch().await? == 0 {
        return Ok(stored);
    }
    head::load_again(place).await.map(Some)
}

pub(crate) async fn read_body<P: DeserializeOwned>(
    place: &Place,
    head: &Head,
) -> Result<(Option<P>, Ledger)> {
    let parts = Parts::new(place);
    let Some(id) = &head.body else { return Ok((None, Ledger::new(parts, Index::default()))) };
    let Body { payload, ledger } = parts.read::<Body<P>>(id).await?;
    Ok((Some(payload), Ledger::new(parts, ledger)))
}

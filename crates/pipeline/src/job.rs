//! The commit protocol of a job with state: save, then publish, and recover by publishing again.

use std::time::Duration;

use bucketline_checkpoint::{Checkpoint, Claim};
use bucketline_core::{Error, ErrorKind, Result};
use bucketline_layout::Id;
use bucketline_store::Place;
use serde::{Deserialize, Serialize};

use crate::{Source, publish::Pending};

/// How long a job that has failed tries to free its state for the next one.
const LAST_WORDS: Duration = Duration::from_secs(5);

/// Where a job keeps its state, and on what terms it takes it.
#[derive(Clone, Debug)]
pub struct State {
    /// A folder of its own, local or in a bucket.
    pub place: Place,
    /// What the job does, and the length of its lease.
    pub claim: Claim,
}

/// The payload of a job's checkpoint.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Saved<P> {
    /// The id that a continuous job keeps across restarts.
    pub run: Option<Id>,
    /// A write that is committed, and may not be published yet.
    pub pending: Option<Pending>,
    /// The source has been told that all of this is published.
    pub finished: bool,
    pub position: P,
}

/// What the last owner saved, besides the source's position.
#[derive(Default)]
pub(crate) struct Inherited {
    pub run: Option<Id>,
    pub pending: Option<Pending>,
    /// The source has yet to be told that the last commit is published.
    pub unfinished: bool,
}

pub(crate) struct Job<S: Source> {
    checkpoint: Checkpoint<Saved<S::Position>>,
    /// The last commit once it was finished. Saving it spares the next owner a recovery.
    settled: Option<Saved<S::Position>>,
}

impl<S: Source> Job<S> {
    /// Takes the state, which fences any earlier owner.
    pub async fn acquire(state: &State) -> Result<(Self, Option<Saved<S::Position>>)> {
        let (checkpoint, saved) = Checkpoint::acquire(&state.place, &state.claim).await?;
        Ok((Self { checkpoint, settled: None }, saved))
    }

    pub async fn resume(
        &self,
        source: &mut S,
        saved: Option<Saved<S::Position>>,
    ) -> Result<Inherited> {
        let (inherited, position) = match saved {
            Some(Saved { run, pending, finished, position }) => {
                (Inherited { run, pending, unfinished: !finished }, Some(position))
            }
            None => (Inherited::default(), None),
        };
        source.resume(position, self.checkpoint.ledger()).await?;
        Ok(inherited)
    }

    /// The job's id and this owner's epoch.
    pub fn owner(&self) -> Result<(Id, u64)> {
        Ok((self.checkpoint.job().parse()?, self.checkpoint.epoch()))
    }

    /// The commit point. After an error nothing may be deleted, as the save may have landed.
    pub async fn commit(
        &mut self,
        source: &mut S,
        run: Option<Id>,
        pending: Option<Pending>,
    ) -> Result<Option<Pending>> {
        self.settled = None;
        let saved = Saved { run, pending, finished: false, position: source.position() };
        self.checkpoint.save(&saved).await?;
        Ok(saved.pending)
    }

    /// Tells the source that the last commit is published, which finishes it.
    pub async fn settle(&mut self, source: &mut S, run: Option<Id>) -> Result<()> {
        source.acknowledge().await?;
        self.settled =
            Some(Saved { run, pending: None, finished: true, position: source.position() });
        Ok(())
    }

    pub fn is_saved(&self) -> bool {
        self.settled.is_none()
    }

    pub async fn save_settled(&mut self) -> Result<()> {
        match self.settled.take() {
            Some(settled) => self.checkpoint.save(&settled).await,
            None => Ok(()),
        }
    }

    /// Resolves if another process takes the job over.
    pub fn lost(&self) -> impl Future<Output = Error> + use<S> {
        self.checkpoint.lost()
    }

    /// Frees the state. After a failed `outcome` that is only tried, and briefly.
    pub async fn release<T>(self, outcome: Result<T>) -> Result<T> {
        let release = async {
            match &self.settled {
                Some(settled) => self.checkpoint.save_and_release(settled).await,
                None => self.checkpoint.release().await,
            }
        };
        match outcome {
            Ok(value) => release.await.map(|()| value),
            Err(error) => match tokio::time::timeout(LAST_WORDS, release).await {
                // A new owner clears away what the old one was using, which looks like damage.
                Ok(Err(displaced))
                    if displaced.kind() == ErrorKind::Busy
                        && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Corrupt) =>
                {
                    Err(displaced)
                }
                _ => Err(error),
            },
        }
    }
}

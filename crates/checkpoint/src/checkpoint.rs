use std::{collections::HashSet, marker::PhantomData};

use bucketline_core::{Error, ErrorKind, Result};
use bucketline_store::Place;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    head::{self, Head},
    lease::{Claim, Contender, Lease, random_id},
    ledger::{Ledger, Staged},
    parts::{PartId, Parts},
    snapshot::{Body, load_head, read_body},
};

/// State that this process owns. Dropping it without a release is like a crash: safe, but the
/// next owner of state in a bucket has to wait for the lease to run out.
#[derive(Debug)]
pub struct Checkpoint<P> {
    lease: Lease,
    saver: Saver,
    job: String,
    payload: PhantomData<fn(P)>,
}

impl<P: Serialize + DeserializeOwned + Sync> Checkpoint<P> {
    /// Takes the state at `place`, making it if there is none, and gives the last saved payload.
    ///
    /// A live owner is [`ErrorKind::Busy`]. State that is corrupt, of a newer version or of another
    /// purpose is an error, and stays untouched.
    pub async fn acquire(place: &Place, claim: &Claim) -> Result<(Self, Option<P>)> {
        Self::take(place, claim).await.map_err(|error| error.context(place.uri()))
    }

    async fn take(place: &Place, claim: &Claim) -> Result<(Self, Option<P>)> {
        let contender = Contender::enter(place)?;
        let stored = load_head(place).await?;
        let mut head = match &stored {
            Some(stored) => stored.head.clone()?,
            None => Head { job: random_id(), purpose: None, epoch: 0, owner: None, body: None },
        };
        // A first start that saved nothing, as after a slip in a name, binds nobody.
        let is_foreign = |purpose: &String| head.body.is_some() && *purpose != claim.purpose;
        if let Some(purpose) = head.purpose.take().filter(is_foreign) {
            return Err(Error::config(format!(
                "this state belongs to another job ({purpose}), not to this one ({}): give each \
                 job a --state of its own",
                claim.purpose
            )));
        }
        if let Some(stored) = &stored {
            contender.outwait(stored).await?;
        }
        let body = read_body(place, &head).await;
        if let (Err(_), Some(stored)) = (&body, &stored) {
            // A quicker rival may have taken the state, saved, and cleared that body away.
            contender.check_unchanged(stored).await?;
        }
        let (payload, ledger) = body?;
        head.purpose = Some(claim.purpose.clone());
        head.epoch += 1;
        let (job, epoch) = (head.job.clone(), head.epoch);
        let previous = stored.as_ref().map(|stored| &stored.object);
        let lease = contender.take(previous, head, claim.lease).await?;
        let saver = Saver { uri: place.uri(), parts: Parts::new(place), ledger, epoch, serial: 0 };
        Ok((Self { lease, saver, job, payload: PhantomData }, payload))
    }

    /// The id that the state got when it was made.
    pub fn job(&self) -> &str {
        &self.job
    }

    /// The number of this ownership. Every earlier owner had a lower one.
    pub fn epoch(&self) -> u64 {
        self.saver.epoch
    }

    /// The ledger, whose new entries are saved with the next payload.
    pub fn ledger(&self) -> &Ledger {
        &self.saver.ledger
    }

    /// Stores `payload` and the ledger's new entries in one step.
    ///
    /// After an error the save may or may not have landed: only the next owner knows.
    pub async fn save(&mut self, payload: &P) -> Result<()> {
        self.saver.save(payload, |body| self.lease.point_to(body)).await
    }

    /// Saves and releases in one step.
    pub async fn save_and_release(mut self, payload: &P) -> Result<()> {
        self.saver.save(payload, |body| self.lease.release(Some(body))).await
    }

    /// Lets the next process take the state at once.
    pub async fn release(self) -> Result<()> {
        self.lease.release(None).await.map_err(|error| error.context(self.saver.uri))
    }

    /// Resolves if another process takes the state over.
    pub fn lost(&self) -> impl Future<Output = Error> + use<P> {
        let (lost, uri) = (self.lease.lost(), self.saver.uri.clone());
        async move { lost.await.context(uri) }
    }

    /// Forgets the payload, the ledger and the purpose, also of corrupt state. The epoch still
    /// rises, so earlier owners stay fenced.
    pub async fn reset(place: &Place) -> Result<()> {
        reset(place).await.map_err(|error| error.context(place.uri()))
    }
}

async fn reset(place: &Place) -> Result<()> {
    let contender = Contender::enter(place)?;
    let stored = head::load(place).await?;
    let parts = Parts::new(place);
    if let Some(stored) = &stored {
        contender.outwait(stored).await?;
    }
    let (job, epoch) = match stored.as_ref().filter(|it| !it.is_shared()).map(|it| &it.head) {
        Some(Ok(head)) => (head.job.clone(), head.epoch + 1),
        Some(Err(error)) if error.kind() != ErrorKind::Corrupt => return Err(error.clone()),
        _ => (random_id(), parts.last_epoch().await? + 1),
    };
    let head = Head { job, purpose: None, epoch, owner: None, body: None };
    let previous = stored.as_ref().map(|stored| &stored.object);
    let lease = contender.take(previous, head, Claim::new("").lease).await?;
    parts.sweep(epoch, &HashSet::new()).await?;
    lease.release(None).await
}

/// Writes the parts of a save, and clears away those that it outdates.
#[derive(Debug)]
struct Saver {
    uri: String,
    parts: Parts,
    ledger: Ledger,
    epoch: u64,
    serial: u64,
}

impl Saver {
    async fn save<F: Future<Output = Result<()>>>(
        &mut self,
        payload: &(impl Serialize + Sync),
        swap_head: impl FnOnce(PartId) -> F,
    ) -> Result<()> {
        let context = |error: Error, uri| error.context(format_args!("saving the state in {uri}"));
        let (body, staged) = self.write(payload).await.map_err(|e| context(e, self.uri.clone()))?;
        swap_head(body.clone()).await.map_err(|e| context(e, self.uri.clone()))?;
        let keep = staged.index.parts().chain([body]).collect();
        self.ledger.adopt(staged);
        if let Err(error) = self.parts.sweep(self.epoch, &keep).await {
            tracing::warn!("outdated parts of the state stay until the next save: {error}");
        }
        Ok(())
    }

    async fn write(&mut self, payload: &(impl Serialize + Sync)) -> Result<(PartId, Staged)> {
        let mut next_id = || {
            self.serial += 1;
            PartId::new(self.epoch, self.serial)
        };
        let staged = self.ledger.stage(&mut next_id).await?;
        let id = next_id();
        self.parts.write(&id, &Body { payload, ledger: &staged.index }).await?;
        Ok((id, staged))
    }
}

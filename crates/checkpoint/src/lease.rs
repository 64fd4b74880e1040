//! Ownership. The compare-and-swap on the head is the fence, and it needs no clock. The lease only
//! keeps a second process from taking over a job that is alive.

use std::{
    fs::{self, File, TryLockError},
    hash::{BuildHasher, RandomState},
    path::Path,
    sync::Arc,
    time::Duration,
};

use bucketline_core::{Error, ErrorKind, ObjectInfo, Result};
use bucketline_store::{Condition, Place};
use jiff::Timestamp;
use tokio::{
    sync::{Mutex, watch},
    task::JoinHandle,
    time::{Instant, sleep, sleep_until},
};

mod writer;

use self::writer::Writer;
use crate::{
    head::{Head, Owner, Stored},
    parts::PartId,
};

/// GCS takes one write a second to a name.
const WRITE_GAP: Duration = Duration::from_secs(1);

/// On what terms a process takes a checkpoint.
#[derive(Clone, Debug)]
pub struct Claim {
    /// What the job does, such as its source and destination. State of another purpose is refused.
    pub purpose: String,
    /// How long others wait for a silent owner of state in a bucket. Less than two seconds counts
    /// as two. State in a folder has an OS lock instead.
    pub lease: Duration,
}

impl Claim {
    /// A claim with a lease of 15 seconds.
    pub fn new(purpose: impl Into<String>) -> Self {
        Self { purpose: purpose.into(), lease: Duration::from_secs(15) }
    }
}

pub(crate) fn random_id() -> String {
    format!("{:016x}", RandomState::new().hash_one(()))
}

fn busy() -> Error {
    Error::busy("another live process owns this state")
}

fn age(object: &ObjectInfo) -> Duration {
    Timestamp::now().duration_since(object.created).try_into().unwrap_or_default()
}

/// The right to try for the head: in a folder, its OS lock.
pub(crate) struct Contender {
    place: Place,
    lock: Option<File>,
}

impl Contender {
    pub fn enter(place: &Place) -> Result<Self> {
        let mut contender = Self { place: place.clone(), lock: None };
        if place.store.bucket().is_none() {
            let folder = place.folder_uri();
            fs::create_dir_all(&folder)?;
            let file = File::create(Path::new(&folder).join("_lock"))?;
            file.try_lock().map_err(|error| match error {
                TryLockError::WouldBlock => busy(),
                TryLockError::Error(error) => error.into(),
            })?;
            contender.lock = Some(file);
        }
        Ok(contender)
    }

    /// Waits until the lease in `stored` has run out, and fails as soon as its owner shows life.
    pub async fn outwait(&self, stored: &Stored) -> Result<()> {
        let Ok(Head { owner: Some(owner), .. }) = &stored.head else { return Ok(()) };
        let left = Duration::from_millis(owner.lease_ms).saturating_sub(age(&stored.object));
        if self.lock.is_some() || left.is_zero() {
            return Ok(());
        }
        tracing::info!("waiting up to {left:.0?} to see whether the owner of the state is alive");
        let deadline = Instant::now() + left;
        while Instant::now() < deadline {
            sleep_until(deadline.min(Instant::now() + WRITE_GAP / 2)).await;
            self.check_unchanged(stored).await?;
        }
        Ok(())
    }

    /// Fails if another process has written the head since it was `stored`.
    pub async fn check_unchanged(&self, stored: &Stored) -> Result<()> {
        match self.place.store.head(&stored.object.name).await? {
            Some(object) if object.generation == stored.object.generation => Ok(()),
            _ => Err(busy()),
        }
    }

    /// Replaces `previous` by `head`, with this process as its owner.
    pub async fn take(
        self,
        previous: Option<&ObjectInfo>,
        mut head: Head,
        lease: Duration,
    ) -> Result<Lease> {
        let lease = lease.max(2 * WRITE_GAP);
        let token = random_id();
        let lease_ms = lease.as_millis().try_into().unwrap_or(u64::MAX);
        head.owner = Some(Owner { token: token.clone(), lease_ms });
        let gap = if self.lock.is_some() { Duration::ZERO } else { WRITE_GAP };
        let mut writer = Writer {
            place: self.place,
            head: head.clone(),
            token,
            writes: 0,
            condition: previous.map_or(Condition::Absent, |old| Condition::Matches(old.generation)),
            gap,
            next_write: Instant::now()
                + previous.map_or(Duration::ZERO, |old| gap.saturating_sub(age(old))),
        };
        writer.write(head).await?;
        let writer = Arc::new(Mutex::new(writer));
        let (report, lost) = watch::channel(false);
        let renew = renew(writer.clone(), (lease / 3).max(WRITE_GAP), report);
        let renewer = self.lock.is_none().then(|| tokio::spawn(renew));
        Ok(Lease { writer, renewer, lost, _lock: self.lock })
    }
}

async fn renew(writer: Arc<Mutex<Writer>>, interval: Duration, lost: watch::Sender<bool>) {
    loop {
        sleep(interval).await;
        let mut writer = writer.lock().await;
        if writer.next_write > Instant::now() {
            continue; // A save has just renewed it.
        }
        let head = writer.head.clone();
        match writer.write(head).await {
            Ok(()) => {}
            Err(error) if error.kind() == ErrorKind::Busy => {
                return lost.send_modify(|lost| *lost = true);
            }
            Err(error) => tracing::warn!("could not renew the lease: {error}"),
        }
    }
}

/// Ownership of a head. Dropping it without [`Lease::release`] is like a crash.
#[derive(Debug)]
pub(crate) struct Lease {
    writer: Arc<Mutex<Writer>>,
    renewer: Option<JoinHandle<()>>,
    lost: watch::Receiver<bool>,
    _lock: Option<File>,
}

impl Lease {
    pub async fn point_to(&self, body: PartId) -> Result<()> {
        let mut writer = self.writer.lock().await;
        let head = Head { body: Some(body), ..writer.head.clone() };
        writer.write(head).await
    }

    /// Resolves when another process is known to have taken over.
    pub fn lost(&self) -> impl Future<Output = Error> + use<> {
        let mut lost = self.lost.clone();
        async move {
            if lost.wait_for(|lost| *lost).await.is_err() {
                std::future::pending().await
            }
            busy()
        }
    }

    pub async fn release(self, body: Option<PartId>) -> Result<()> {
        let mut writer = self.writer.lock().await;
        let body = body.or_else(|| writer.head.body.clone());
        let head = Head { owner: None, body, ..writer.head.clone() };
        writer.write(head).await
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(renewer) = &self.renewer {
            renewer.abort();
        }
    }
}

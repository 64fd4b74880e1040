//! What a sink and its background tasks have in common.

use std::{
    mem,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
};

use bucketline_core::{Error, Result};
use bucketline_manifest::Entry;
use bucketline_store::Staged;
use tokio::{runtime::Handle, sync::watch};

use crate::{
    Settings,
    budget::Budget,
    pending::{Pending, discard_all},
    plan::Plan,
    roll::SMALL_OBJECT,
    shelf::{Shelf, Shelved},
    task::Pool,
};

pub(crate) struct Shared {
    pub plan: Plan,
    pub budget: Budget,
    pub pool: Pool,
    pub objects_opened: AtomicUsize,
    pub partitions: AtomicUsize,
    pub bytes_written: AtomicU64,
    /// The stored size at which objects end, by the settings or by the caller's own count.
    pub wanted_size: AtomicU64,
    shelf: Mutex<Shelf>,
    complete: Mutex<Vec<(Entry, Pending)>>,
    /// The first failure. It stops every task, and the write can no longer be committed.
    failure: watch::Sender<Option<Error>>,
}

impl Shared {
    pub fn new(plan: Plan) -> Self {
        let budget = Budget::new(plan.settings.memory, &*plan.place.store);
        Self {
            shelf: Shelf::new(budget.shelf).into(),
            wanted_size: plan.settings.roll_size.unwrap_or(u64::MAX).into(),
            plan,
            budget,
            pool: Pool::default(),
            objects_opened: 0.into(),
            partitions: 0.into(),
            bytes_written: 0.into(),
            complete: Mutex::default(),
            failure: watch::Sender::new(None),
        }
    }

    /// The size at which objects end, if they must be weighed to meet it.
    pub fn weighed_size(&self) -> Option<u64> {
        let is_table = !self.plan.settings.encoding.format().is_text();
        Some(self.wanted_size.load(Relaxed)).filter(|size| is_table && *size < SMALL_OBJECT)
    }

    /// Whether writers must watch how far their objects are filled.
    pub fn ends_objects(&self) -> bool {
        let Settings { roll_size, roll_records, .. } = self.plan.settings;
        roll_size.or(roll_records).or(self.weighed_size()).is_some()
    }

    /// Records `error`, unless there was one before.
    pub fn fail(&self, error: Error) {
        self.failure.send_modify(|first| _ = first.get_or_insert(error));
    }

    /// The first failure so far, with that of `outcome` counted in.
    pub fn settle(&self, outcome: Result<()>) -> Result<()> {
        outcome.unwrap_or_else(|error| self.fail(error));
        self.check()
    }

    pub fn check(&self) -> Result<()> {
        self.failure.borrow().clone().map_or(Ok(()), Err)
    }

    /// Runs `work`, but drops it as soon as the write has failed.
    pub async fn unless_failed(&self, work: impl Future<Output = Result<()>>) -> Result<()> {
        let mut failure = self.failure.subscribe();
        let outcome = tokio::select! {
            biased;
            _ = failure.wait_for(Option::is_some) => Ok(()),
            outcome = work => outcome,
        };
        self.settle(outcome)
    }

    /// Keeps `staged` until the commit. This blocks.
    pub fn shelve(&self, staged: &Staged) -> Result<Shelved> {
        lock(&self.shelf).put(staged)
    }

    pub fn add_complete(&self, entry: Entry, pending: Pending) {
        lock(&self.complete).push((entry, pending));
    }

    /// Hands over the complete objects, sorted by key, and with them the duty to discard them.
    pub fn take_complete(&self) -> (Vec<Entry>, Vec<Pending>) {
        let mut complete = mem::take(&mut *lock(&self.complete));
        complete.sort_by(|(a, _), (b, _)| a.key.cmp(&b.key));
        complete.into_iter().unzip()
    }
}

/// Once a dropped sink's last task has ended, its complete objects are discarded too.
impl Drop for Shared {
    fn drop(&mut self) {
        let (store, (_, objects)) = (self.plan.place.store.clone(), self.take_complete());
        if let Some(runtime) = Handle::try_current().ok().filter(|_| !objects.is_empty()) {
            runtime.spawn(async move { warn_if_left(discard_all(&*store, objects).await) });
        }
    }
}

/// Fails the write if it is dropped while some records are between two places.
pub(crate) struct Call {
    shared: Arc<Shared>,
    pub is_half_done: bool,
}

impl Call {
    pub fn new(shared: &Arc<Shared>) -> Self {
        Self { shared: shared.clone(), is_half_done: false }
    }

    /// Runs `work`, which is half done until it ends.
    pub async fn whole<T>(mut self, work: impl Future<Output = T>) -> T {
        self.is_half_done = true;
        let outcome = work.await;
        self.is_half_done = false;
        outcome
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        if self.is_half_done {
            self.shared
                .fail(Error::unavailable("a call was dropped with its records half written"));
        }
    }
}

/// Reports a failed clean-up where another error, or nobody, has the caller's attention.
pub(crate) fn warn_if_left(outcome: Result<()>) {
    if let Err(error) = outcome {
        tracing::warn!("a cancelled write left an unfinished object behind: {error}");
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

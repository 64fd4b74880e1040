use std::{
    sync::{Arc, Condvar, Mutex, MutexGuard},
    time::Duration,
};

use tokio::sync::watch;

/// How long a wait may take before it fails the test rather than hang it.
const PATIENCE: Duration = Duration::from_secs(60);

/// Holds requests back until the test lets them go. See [`Fault::Hold`](crate::Fault::Hold).
#[derive(Clone, Debug, Default)]
pub struct Gate(Arc<Inner>);

#[derive(Debug, Default)]
struct Inner {
    open: watch::Sender<bool>,
    held: Mutex<usize>,
    changed: Condvar,
}

impl Gate {
    /// A closed gate.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many requests are waiting.
    pub fn held(&self) -> usize {
        *self.count()
    }

    /// Blocks until a request is waiting. If the client runs on this same thread, poll
    /// [`Gate::held`] instead.
    ///
    /// # Panics
    /// If none comes within a minute.
    pub fn wait_for_request(&self) {
        self.wait_until("no request reached the gate", |held| held > 0);
    }

    /// Opens the gate for good, and blocks until the waiting requests have been applied and logged.
    pub fn release(&self) {
        self.0.open.send_replace(true);
        self.wait_until("a released request did not finish", |held| held == 0);
    }

    pub(crate) async fn pass(&self) -> Passing {
        *self.count() += 1;
        self.0.changed.notify_all();
        let passing = Passing(self.clone());
        self.0.open.subscribe().wait_for(|open| *open).await.expect("the gate owns the sender");
        passing
    }

    fn count(&self) -> MutexGuard<'_, usize> {
        crate::state::lock(&self.0.held)
    }

    fn wait_until(&self, failure: &str, done: impl Fn(usize) -> bool) {
        let waited = self.0.changed.wait_timeout_while(self.count(), PATIENCE, |held| !done(*held));
        assert!(waited.is_ok_and(|(_, wait)| !wait.timed_out()), "{failure}");
    }
}

/// A request that counts as held until this is dropped.
pub(crate) struct Passing(Gate);

impl Drop for Passing {
    fn drop(&mut self) {
        *self.0.count() -= 1;
        self.0.0.changed.notify_all();
    }
}

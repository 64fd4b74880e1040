//! Waiting for work that runs elsewhere.

use std::{
    fmt::Display,
    sync::{Arc, Mutex, Weak, mpsc},
};

use bucketline_core::{Error, Result, pool::Task};
use tokio::task::spawn_blocking;

use crate::shared::lock;

/// Runs `work` off the async threads.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    joined(spawn_blocking(work).await)?
}

/// A task that did not end by itself has lost rows, so that must fail the write.
pub(crate) fn joined<T>(outcome: Result<T, impl Display>) -> Result<T> {
    outcome.map_err(|error| Error::unavailable(format!("the write was interrupted: {error}")))
}

/// Starts work on the shared pool.
#[derive(Default)]
pub(crate) struct Pool {
    /// While it lives, a blocking task waits. That tells Tokio of the work, so that a paused clock
    /// does not run ahead of it.
    busy: Mutex<Weak<mpsc::Sender<()>>>,
}

impl Pool {
    /// Starts `work`, which is skipped if the future is dropped before its turn.
    pub fn run<T: Send + 'static, W: FnOnce() -> Result<T> + Send + 'static>(
        &self,
        work: W,
    ) -> impl Future<Output = Result<T>> + use<T, W> {
        let busy = self.busy();
        let task = Task::spawn(move || Ok((work(), busy)));
        async { task.await?.0 }
    }

    fn busy(&self) -> Arc<mpsc::Sender<()>> {
        let mut known = lock(&self.busy);
        known.upgrade().unwrap_or_else(|| {
            let (sender, ended) = mpsc::channel();
            spawn_blocking(move || ended.recv());
            let busy = Arc::new(sender);
            *known = Arc::downgrade(&busy);
            busy
        })
    }
}

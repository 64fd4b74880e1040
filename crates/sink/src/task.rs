//! Waiting for work that runs elsewhere.

use std::{
    fmt::Display,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Mutex, Weak, mpsc},
};

use bucketline_core::{Error, Result};
use tokio::{sync::oneshot, task::spawn_blocking};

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

/// The rayon pool. Allocators keep memory for each thread, so work that allocates much stays on
/// these few.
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
        let (busy, (sender, receiver)) = (self.busy(), oneshot::channel());
        rayon::spawn_fifo(move || {
            if !sender.is_closed() {
                _ = catch_unwind(AssertUnwindSafe(|| sender.send(work())));
            }
            drop(busy);
        });
        async { joined(receiver.await.map_err(|_| "a task panicked"))? }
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

//! Waiting for work that runs elsewhere.

use bucketline_core::{Error, Result};
use tokio::task::JoinError;

/// Runs `work` off the async threads.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    joined(tokio::task::spawn_blocking(work).await)?
}

/// A task that did not end by itself has lost rows, so that must fail the write.
pub(crate) fn joined<T>(outcome: Result<T, JoinError>) -> Result<T> {
    outcome.map_err(|error| Error::unavailable(format!("the write was interrupted: {error}")))
}

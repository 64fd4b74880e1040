//! Work that goes on beside its caller.

use std::{
    panic,
    pin::Pin,
    task::{Context, Poll},
};

use bucketline_core::{Error, Result};
use futures::{FutureExt, StreamExt, TryStreamExt, stream, stream::BoxStream};
use tokio::task::JoinHandle;

/// A running task that is stopped when this handle is dropped.
pub(crate) struct Task<T>(JoinHandle<Result<T>>);

impl<T: Send + 'static> Task<T> {
    #[cfg(feature = "gcs")]
    pub fn spawn(work: impl Future<Output = Result<T>> + Send + 'static) -> Self {
        Self(tokio::spawn(work))
    }

    pub fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    /// Runs `work` off the async threads. Once begun, it runs to its end.
    pub fn blocking(work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        Self(tokio::task::spawn_blocking(work))
    }
}

impl<T> Future for Task<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        self.0.poll_unpin(context).map(|joined| match joined {
            Ok(result) => result,
            Err(error) if error.is_panic() => panic::resume_unwind(error.into_panic()),
            Err(_) => Err(Error::unavailable("the runtime is shutting down")),
        })
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Streams the items of successive steps, each of which runs while the items of the one before
/// are consumed. A step gives its items and, unless it is the last, the state for the next.
pub(crate) fn one_ahead<S, I>(
    first: S,
    step: impl Fn(S) -> Task<(I, Option<S>)> + Send + 'static,
) -> BoxStream<'static, Result<I::Item>>
where
    S: Send + 'static,
    I: IntoIterator<IntoIter: Send, Item: Send> + Send + 'static,
{
    let steps = async move {
        let running = Some(step(first));
        stream::try_unfold((running, step), |(running, step)| async move {
            let Some(running) = running else { return Ok::<_, Error>(None) };
            let (items, next) = running.await?;
            Ok(Some((stream::iter(items).map(Ok), (next.map(&step), step))))
        })
    };
    steps.flatten_stream().try_flatten().boxed()
}

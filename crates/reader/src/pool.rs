//! CPU work, off the async threads.

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    pin::Pin,
    task::{Context, Poll},
    thread,
};

use tokio::sync::oneshot;

/// Work that runs on the rayon pool whether or not it is polled, unless it is dropped first.
pub(crate) struct Task<T>(oneshot::Receiver<thread::Result<T>>);

impl<T: Send + 'static> Task<T> {
    pub fn spawn(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, receiver) = oneshot::channel();
        rayon::spawn_fifo(move || {
            if !sender.is_closed() {
                drop(sender.send(catch_unwind(AssertUnwindSafe(work))));
            }
        });
        Self(receiver)
    }
}

impl<T> Future for Task<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        Pin::new(&mut self.0).poll(context).map(|sent| {
            sent.expect("a task that is awaited sends").unwrap_or_else(|panic| resume_unwind(panic))
        })
    }
}

/// How many blocks keep all cores busy.
pub(crate) fn width() -> usize {
    2 * rayon::current_num_threads() + 2
}

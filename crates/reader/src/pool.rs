//! CPU work, off the async threads.

use std::{
    mem,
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
        Errand::new().add(work)
    }
}

/// Tasks that one thread does in a row, from when this is dropped. They all end together, so that
/// whoever waits for them is woken once.
pub(crate) struct Errand<T: Send + 'static>(Vec<(Work<T>, oneshot::Sender<thread::Result<T>>)>);

type Work<T> = Box<dyn FnOnce() -> T + Send>;

impl<T: Send> Errand<T> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn add(&mut self, work: impl FnOnce() -> T + Send + 'static) -> Task<T> {
        let (sender, receiver) = oneshot::channel();
        self.0.push((Box::new(work), sender));
        Task(receiver)
    }
}

impl<T: Send> Drop for Errand<T> {
    fn drop(&mut self) {
        if self.0.is_empty() {
            return;
        }
        let wanted = mem::take(&mut self.0).into_iter().filter(|(_, sender)| !sender.is_closed());
        let done = wanted.map(|(work, sender)| (catch_unwind(AssertUnwindSafe(work)), sender));
        rayon::spawn_fifo(move || {
            let done: Vec<_> = done.collect();
            done.into_iter().rev().for_each(|(outcome, sender)| drop(sender.send(outcome)));
        });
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
    rayon::current_num_threads() * 3 / 2 + 1
}

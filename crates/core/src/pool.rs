//! CPU work, off the async threads. It needs no runtime.
//!
//! All of it runs on rayon's global pool. Allocators keep memory for each thread, so work that
//! allocates much is best kept on these few.

use std::{
    mem,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::Pin,
    task::{Context, Poll},
};

use futures::channel::oneshot;

use crate::{Error, Result};

/// Work that runs whether or not it is polled, unless it is dropped before its turn. A panic in it
/// is an `Unavailable` error.
pub struct Task<T>(oneshot::Receiver<Result<T>>);

impl<T: Send + 'static> Task<T> {
    /// Starts `work`, after all that was started before.
    pub fn spawn(work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        Errand::default().add(work)
    }
}

impl<T> Future for Task<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        let crashed = |_| Err(Error::unavailable("a task panicked"));
        Pin::new(&mut self.0).poll(context).map(|sent| sent.unwrap_or_else(crashed))
    }
}

/// Tasks that one thread does in a row, from when this is dropped. They all end together, so that
/// whoever waits for them is woken once.
pub struct Errand<T: Send + 'static>(Vec<(Work<T>, oneshot::Sender<Result<T>>)>);

type Work<T> = Box<dyn FnOnce() -> Result<T> + Send>;

impl<T: Send> Default for Errand<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Send> Errand<T> {
    /// Adds `work` at the end.
    pub fn add(&mut self, work: impl FnOnce() -> Result<T> + Send + 'static) -> Task<T> {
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
        let wanted = mem::take(&mut self.0).into_iter().filter(|(_, sender)| !sender.is_canceled());
        let done = wanted.filter_map(|(work, sender)| {
            Some((catch_unwind(AssertUnwindSafe(work)).ok()?, sender))
        });
        rayon::spawn_fifo(move || {
            let done: Vec<_> = done.collect();
            done.into_iter().rev().for_each(|(outcome, sender)| drop(sender.send(outcome)));
        });
    }
}

#[cfg(test)]
#[test]
fn an_errand_skips_what_is_dropped_and_outlives_a_panic() {
    let (ran, all) = std::sync::mpsc::channel();
    let mut errand = Errand::default();
    let [dropped, crashing, last] = [1, 2, 3].map(|number| {
        let ran = ran.clone();
        errand.add(move || {
            ran.send(number).unwrap();
            assert_ne!(number, 2, "on purpose");
            Ok(number)
        })
    });
    drop((dropped, errand, ran));
    assert_eq!(all.iter().collect::<Vec<_>>(), [2, 3]);
    let mut both = futures::future::join(crashing, last);
    let outcomes = std::iter::repeat_with(|| futures::FutureExt::now_or_never(&mut both));
    let outcomes = outcomes.flatten().next().unwrap();
    assert_eq!(outcomes, (Err(Error::unavailable("a task panicked")), Ok(3)));
}

//! Many tasks at once.

use std::{borrow::Borrow, collections::HashSet, num::NonZeroUsize, task::Poll};

use bucketline_core::Result;
use futures::{
    Stream, StreamExt,
    stream::{self, FuturesUnordered},
};

use super::{Executor, LARGE, Outcome};
use crate::{Task, task::Step};

/// How many tasks run at once unless told otherwise.
pub const DEFAULT_CONCURRENCY: NonZeroUsize = NonZeroUsize::new(64).unwrap();

/// How many light tasks count as one. While some copy, the others' calls gather into batches.
const LIGHT_TASKS: usize = 4;

impl Executor {
    /// Performs tasks as they arrive, and gives each back with its result as it ends. Tasks that
    /// share a source or a target run in their order. Fewer run at once while requests are being
    /// retried. To stop early, end `tasks`: those under way are still finished and reported.
    ///
    /// A connector that [batches](bucketline_store::Connector::batches) limits the requests itself.
    /// It is given up to four times as many tasks on small objects in buckets, to fill its batches.
    pub fn perform_all<T: Borrow<Task>>(
        &self,
        tasks: impl Stream<Item = T>,
        concurrency: NonZeroUsize,
    ) -> impl Stream<Item = (T, Result<Outcome>)> + Unpin {
        let mut tasks = Box::pin(tasks.fuse());
        let mut pace = Pace::new(concurrency.get(), self.connector.retries());
        let (mut running, mut load) = (FuturesUnordered::new(), 0);
        let (mut busy, mut waiting) = (HashSet::<String>::new(), None::<T>);
        stream::poll_fn(move |context| {
            while load / LIGHT_TASKS < pace.limit {
                if waiting.is_none()
                    && let Poll::Ready(next) = tasks.poll_next_unpin(context)
                {
                    waiting = next;
                }
                let is_free = |item: &mut T| !uris::<T>(item).any(|uri| busy.contains(uri));
                let Some(item) = waiting.take_if(is_free) else { break };
                busy.extend(uris(&item).map(String::from));
                let may_batch = pace.is_full() && self.connector.batches();
                let weight = if may_batch && is_light(item.borrow()) { 1 } else { LIGHT_TASKS };
                load += weight;
                running.push(async move {
                    let result = self.perform(item.borrow()).await;
                    (item, result, weight)
                });
            }
            match running.poll_next_unpin(context) {
                Poll::Ready(Some((item, result, weight))) => {
                    load -= weight;
                    uris(&item).for_each(|uri| _ = busy.remove(uri));
                    pace.observe(self.connector.retries(), running.len());
                    Poll::Ready(Some((item, result)))
                }
                Poll::Ready(None) if tasks.is_done() => Poll::Ready(None),
                _ => Poll::Pending,
            }
        })
    }
}

fn uris<T: Borrow<Task>>(item: &T) -> impl Iterator<Item = &str> {
    let task: &Task = item.borrow();
    task.source().into_iter().chain(task.target())
}

/// Whether the server does all of `task`, in requests that are soon answered.
fn is_light(task: &Task) -> bool {
    let is_quick = match &task.step {
        Step::Put { .. } => false,
        Step::Delete { .. } | Step::Tag { .. } => true,
        Step::Copy { source, .. } | Step::Move { source, .. } | Step::SetClass { source, .. } => {
            source.size <= LARGE
        }
    };
    is_quick && uris(task).all(|uri| uri.starts_with("gs://"))
}

/// One retry in this many tasks is a stray fault, and no sign of too much load.
const TASKS_PER_STRAY_RETRY: usize = 10;

/// After each round of tasks, halves the limit if many requests were retried, and else raises it.
struct Pace {
    limit: usize,
    most: usize,
    retries: u64,
    /// The tasks of this round, and those that have yet to end.
    round: usize,
    left: usize,
}

impl Pace {
    fn new(most: usize, retries: u64) -> Self {
        Self { limit: most, most, retries, round: 1, left: 1 }
    }

    fn is_full(&self) -> bool {
        self.limit == self.most
    }

    /// A task has ended, `running` go on, and `retries` requests have been retried so far.
    fn observe(&mut self, retries: u64, running: usize) {
        self.left -= 1;
        if self.left > 0 {
            return;
        }
        let strays = (self.round / TASKS_PER_STRAY_RETRY) as u64;
        // The tasks under way were started at the old limit, so they make up the next round.
        self.round = self.limit.max(running);
        self.left = self.round;
        self.limit = match retries > self.retries + strays {
            true => self.limit.div_ceil(2),
            false => self.limit.saturating_add(self.limit.div_ceil(8)).min(self.most),
        };
        self.retries = retries;
    }
}

#[cfg(test)]
#[test]
fn the_pace_halves_once_a_round_recovers_and_bears_stray_faults() {
    let mut pace = Pace::new(64, 0);
    let mut limit_after = |tasks: u64, retries: &dyn Fn(u64) -> u64| {
        (1..=tasks).for_each(|task| pace.observe(retries(task), 0));
        pace.limit
    };
    assert_eq!(limit_after(64, &|task| task), 32);
    assert_eq!(limit_after(1, &|_| 65), 16);
    assert_eq!(limit_after(200, &|task| 65 + task), 1);
    assert_eq!(limit_after(700, &|_| 265), 64);
    assert_eq!(limit_after(1000, &|task| 265 + task / 20), 64);
}

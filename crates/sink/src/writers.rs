//! All writers of one sink, kept within its budget.

use std::{
    cmp::Reverse,
    collections::HashMap,
    iter, mem,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use bucketline_core::{Error, Result};
use bucketline_manifest::Closed;
use bucketline_schema::Chunk;
use futures::future::join_all;
use tokio::task::JoinSet;

use crate::{
    budget::{Budget, Pass},
    plan::Route,
    roll::Fill,
    shared::Shared,
    task::{Pool, joined},
    writer::Writer,
};

/// The most encoders that are flushed at once.
const FLUSH_WAVE: usize = 16;

pub(crate) struct Writers {
    shared: Arc<Shared>,
    open: HashMap<Route, Writer>,
    tasks: JoinSet<()>,
    /// Why the objects that are finished from now on end.
    pub ending: Closed,
}

impl Writers {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self { shared, open: HashMap::new(), tasks: JoinSet::new(), ending: Closed::End }
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn budget(&self) -> &Budget {
        &self.shared.budget
    }

    pub fn pool(&self) -> &Pool {
        &self.shared.pool
    }

    pub fn has(&self, route: &Route) -> bool {
        self.open.contains_key(route)
    }

    /// How many more routes may stream.
    pub fn vacancies(&self) -> usize {
        self.budget().streams.saturating_sub(self.open.len())
    }

    /// The fill of the object of `route`, or else of the fullest one, if anything is encoded yet.
    pub fn fullest(&self, route: Option<&Route>) -> Option<Fill> {
        let chosen = self.open.iter().filter(|(open, _)| route.is_none_or(|route| route == *open));
        chosen.map(|(_, writer)| writer.fill()).filter(|it| it.input > 0).max_by_key(|it| it.size)
    }

    /// Queues `chunk`. No wait follows that, so a call that is dropped has written nothing.
    pub async fn send(&mut self, route: Route, chunk: Chunk) -> Result<()> {
        self.relieve().await;
        let pass = self.shared.budget.queue.enter(chunk.memory_size()).await;
        let spawn = |route: &Route| Writer::spawn(&self.shared, route.clone(), &mut self.tasks);
        self.open.entry(route).or_insert_with_key(spawn).write(chunk, pass);
        self.reap()
    }

    /// How many more rows the fullest object takes before it has `size` bytes.
    pub async fn room(&self, size: u64) -> usize {
        if self.open.is_empty() && Fill::default().is_near(size) {
            return 1;
        }
        let near: Vec<_> =
            self.open.values().filter(|writer| writer.fill().is_near(size)).collect();
        let caught_up: Vec<_> = near.iter().map(|writer| writer.catch_up()).collect();
        join_all(caught_up).await;
        near.iter().map(|writer| writer.fill().rows_until(size)).min().unwrap_or(usize::MAX)
    }

    /// Ends `route`. It waits only while too much is being completed already.
    pub async fn finish(&mut self, route: &Route) -> Result<()> {
        let size = self.open.get(route).map_or(0, |writer| writer.fill().size as usize);
        let pass = self.shared.budget.closing.enter(size).await;
        self.finish_with(route, pass)
    }

    /// Ends `route`, and holds `pass` until its object is complete.
    pub fn finish_with(&mut self, route: &Route, pass: Pass) -> Result<()> {
        if let Some(writer) = self.open.remove(route) {
            writer.finish(self.ending, pass);
        }
        self.reap()
    }

    pub async fn finish_all(&mut self) {
        for writer in mem::take(&mut self.open).into_values() {
            // Their memory is in use already, so only their number is limited.
            writer.finish(self.ending, self.shared.budget.closing.enter(0).await);
        }
    }

    /// Makes every writer cancel its upload and end.
    pub fn cancel(&self) {
        self.shared.fail(Error::unavailable("the write was cancelled"));
    }

    /// Waits for the writers, which must have been finished or cancelled.
    pub async fn join(&mut self) {
        while let Some(ended) = self.tasks.join_next().await {
            _ = self.shared.settle(joined(ended));
        }
    }

    /// Forgets the tasks that have ended.
    fn reap(&mut self) -> Result<()> {
        iter::from_fn(|| self.tasks.try_join_next()).try_for_each(joined)
    }

    /// Over budget, flushes the largest encoders until a quarter of the budget is free.
    async fn relieve(&self) {
        let budget = &self.shared.budget;
        let mut buffered = budget.buffered.load(Relaxed);
        if buffered <= budget.encoders {
            return;
        }
        let mut writers: Vec<_> = self.open.values().map(|w| (w.buffered(), w)).collect();
        writers.sort_by_key(|&(bytes, _)| Reverse(bytes));
        let mut largest = Vec::new();
        for (bytes, writer) in writers {
            if bytes == 0 || buffered <= budget.encoders / 4 * 3 {
                break;
            }
            buffered = buffered.saturating_sub(bytes);
            largest.push(writer);
        }
        for wave in largest.chunks(FLUSH_WAVE) {
            let flushes: Vec<_> = wave.iter().map(|writer| writer.flush()).collect();
            join_all(flushes).await;
        }
    }
}

/// The tasks are left running, so that they can cancel their uploads.
impl Drop for Writers {
    fn drop(&mut self) {
        self.cancel();
        self.tasks.detach_all();
    }
}

//! Takes the objects that discovery finds into the backlog.

use std::{collections::HashMap, sync::Arc, time::Duration};

use bucketline_checkpoint::{Shared, Snapshot};
use bucketline_core::Result;
use bucketline_reader::{Object, Skip};
use bucketline_schema::Columns;
use bucketline_store::Place;
use futures::{FutureExt, future::BoxFuture};
use serde::de::IgnoredAny;
use tokio::time::{Instant, sleep};

use super::{
    Counts, Memory, Objects,
    discover::{Batch, Discovery},
};

/// What a run would read.
#[derive(Debug)]
pub struct Preview {
    /// The objects, in order.
    pub uris: Vec<String>,
    /// What was found and skipped.
    pub counts: Counts,
}

impl Objects {
    /// Looks at every record, and gives the columns of each resource.
    pub async fn learn(mut self) -> Result<Vec<(Arc<str>, Columns)>> {
        let objects = self.find_all().await?;
        let mut types = self.records.into_types();
        types.learn(objects, &self.reading.records).await?;
        Ok(types.all().map(|(resource, columns)| (resource.clone(), columns.clone())).collect())
    }

    /// Lists what a run with the state at `state` would read now, and changes nothing.
    pub async fn preview(mut self, state: Option<&Place>) -> Result<Preview> {
        if let Some(place) = state.filter(|_| self.reading.incremental) {
            let own = self.reading.shard.map(|shard| Shared::new(place).member(shard.index()));
            let place = own.as_ref().unwrap_or(place);
            self.ledger = Snapshot::<IgnoredAny>::read(place).await?.map(|saved| saved.ledger);
        }
        *self.discovery.lock().await =
            Discovery::new(self.finders.clone(), self.reading.order, None);
        let uris = self.find_all().await?.iter().map(|object| object.uri()).collect();
        Ok(Preview { uris, counts: self.tally.counts() })
    }

    async fn find_all(&mut self) -> Result<Vec<Arc<Object>>> {
        while self.more {
            let batch = self.discover(Duration::ZERO).await?;
            self.account(batch)?;
        }
        Ok(self.backlog.rewind())
    }

    pub(super) fn discover(&mut self, wait: Duration) -> BoxFuture<'static, Result<Batch>> {
        let remembers = self.ledger.is_some() || self.reading.watch.is_some();
        let uncommitted = if remembers { self.backlog.entries().collect() } else { HashMap::new() };
        let memory = Memory::new(self.ledger.clone(), uncommitted, self.reading.on_change);
        let (discovery, urgent) = (self.discovery.clone(), std::mem::take(&mut self.urgent));
        async move {
            if !wait.is_zero() {
                sleep(wait).await;
            }
            discovery.lock().await.next(urgent, memory, remembers).await
        }
        .boxed()
    }

    /// Counts a batch and puts it in the backlog, and gives the objects that are to be read.
    pub(super) fn account(&mut self, mut batch: Batch) -> Result<Vec<Arc<Object>>> {
        for finder in std::mem::take(&mut batch.empty) {
            self.reading.judge_empty(&finder, self.ledger.is_some())?;
        }
        self.more = batch.more;
        let found = self.tally.counts().objects_found;
        if let Some(room) = self.reading.max_objects.map(|max| (max - found) as usize)
            && batch.objects.len() >= room
        {
            batch.objects.truncate(room);
            (batch.mark, self.more, self.reading.watch) = (None, false, None);
        }
        self.tally.found(&batch);
        self.backlog.add(&batch.objects, batch.heirs, batch.mark);
        Ok(batch.objects)
    }

    pub(super) fn admit(&mut self, batch: Batch) -> Result<()> {
        let objects = self.account(batch)?;
        if !objects.is_empty() {
            self.last_news = Instant::now();
            self.read(objects, self.records.types().clone());
        }
        Ok(())
    }

    /// Whether there is no object for this shard, and none for another.
    pub(super) fn has_found_nothing(&self) -> bool {
        let counts = self.tally.counts();
        counts.objects_found == 0 && !counts.skipped.contains_key(&Skip::OtherShard)
    }
}

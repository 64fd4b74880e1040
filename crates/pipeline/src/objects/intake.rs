//! Takes the objects that discovery finds into the backlog.

use std::{collections::HashMap, path::Path, sync::Arc, time::Duration};

use bucketline_core::{Error, Result};
use bucketline_layout::resource_of;
use bucketline_reader::{Finder, Object, Skip};
use futures::{FutureExt, future::BoxFuture};
use tokio::time::{Instant, sleep};

use super::{Memory, Objects, discover::Batch};

impl Objects {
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
            self.judge_empty(&finder)?;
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

    /// A source with no name under it is an empty folder, unless it can only be a slip.
    fn judge_empty(&self, finder: &Finder) -> Result<()> {
        let (place, has_state) = (finder.place(), self.ledger.is_some());
        let uri = place.uri();
        let names_file =
            !place.name.is_empty() && resource_of(&uri) != resource_of(&format!("{uri}/"));
        let no_folder = place.store.bucket().is_none() && !Path::new(&uri).exists();
        // A job that remembers may have archived its file, or may be waiting for it.
        let is_slip = if names_file { !has_state } else { no_folder };
        if is_slip && self.reading.watch.is_none() {
            return Err(Error::not_found(format!(
                "{uri} does not exist{}",
                if uri.contains('*') {
                    ": names are literal, and patterns go in --glob"
                } else {
                    ""
                }
            )));
        }
        if self.reading.watch.is_none() && !has_state {
            tracing::warn!("there is nothing in {uri}");
        }
        Ok(())
    }
}

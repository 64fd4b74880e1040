//! [`Objects`] as the run loop sees it.

use std::{sync::Arc, time::Duration};

use arrow_schema::SchemaRef;
use bucketline_checkpoint::Ledger;
use bucketline_core::{Error, Result};
use bucketline_reader::Finder;
use futures::{FutureExt, TryFutureExt};

use super::{
    Objects, ObjectsPosition,
    backlog::{Advance, Ending},
    discover::{Batch, Mark},
    hint, relearn, schemas_of,
};
use crate::{Shard, Shards, Source, Step};

impl Source for Objects {
    type Position = ObjectsPosition;

    async fn resume(&mut self, position: Option<ObjectsPosition>, ledger: &Ledger) -> Result<()> {
        self.position = position.unwrap_or_default();
        self.position.actions.remind();
        self.position.recipes = self.finders.iter().map(Finder::recipe).collect();
        self.position.on_change = self.reading.on_change;
        if let Some(mut types) = self.position.types(&self.reading) {
            self.shards.iter().try_for_each(|shards| types.adopt(shards.published()))?;
            self.read(Vec::new(), types);
        }
        if !self.reading.incremental {
            return Ok(());
        }
        self.ledger = Some(ledger.clone());
        self.reading.records.checksums = true;
        self.discovery.lock().await.state = self.position.feed.clone();
        self.check_half_read(ledger).await
    }

    async fn next(&mut self, max_rows: usize) -> Result<Step> {
        loop {
            let room = self.reading.limit.map_or(u64::MAX, |limit| limit - self.tally.rows());
            if room == 0 {
                return Ok(Step::End);
            }
            if std::mem::take(&mut self.piped) {
                let objects = self.backlog.rewind();
                self.read(objects, self.records.types().clone());
            } else if let Some(event) = self.records.next(max_rows.min(room as usize)).await? {
                if let Some(step) = self.on_event(event)? {
                    return Ok(step);
                }
            } else if let Some(discovering) = &mut self.discovering {
                let batch = discovering.await;
                self.discovering = None;
                self.admit(batch?)?;
            } else if self.more || !self.urgent.is_empty() {
                self.discovering = Some(self.discover(Duration::ZERO));
            } else if let Some(poll) = self.reading.watch {
                // The longer nothing comes, the less often it is asked for.
                let wait = (poll + self.last_news.elapsed() / 10).min(poll * 12);
                self.discovering = Some(self.discover(wait));
                if self.is_quiet() && self.backlog.take_news() {
                    return Ok(Step::Commit);
                }
            } else if self.reading.fail_if_empty && self.has_found_nothing() {
                return Err(Error::not_found("there is no object to read (--fail-if-empty)"));
            } else {
                let quiet = self.is_quiet();
                return Ok(if quiet && self.backlog.take_news() {
                    Step::Commit
                } else {
                    Step::End
                });
            }
        }
    }

    fn position(&mut self) -> ObjectsPosition {
        let Advance { entries, ended, half_read, marks } = self.backlog.advance();
        if let Some(ledger) = &self.ledger {
            entries.iter().for_each(|(uri, entry)| ledger.insert(uri, entry));
        }
        for (object, ending) in ended {
            self.position.half_read.remove(&hint(&object));
            if let Ending::Finished { owed: Some(task), .. } = ending {
                self.position.actions.owed.push(*task);
            }
        }
        self.position.publish(&mut self.records, &self.reading);
        self.position.half_read.extend(half_read.as_deref().map(hint));
        for Mark { state, receipts } in marks {
            self.position.feed = state;
            self.receipts.extend(receipts);
        }
        self.committed = self.tally.counts();
        self.position.clone()
    }

    async fn acknowledge(&mut self) -> Result<()> {
        if !self.position.actions.owed.is_empty() {
            let unable =
                || Error::config("the state owes --after-read actions: pass that flag again");
            let connector = &self.reading.after_read.as_ref().ok_or_else(unable)?.connector;
            self.tally.conflicts(self.position.actions.perform(connector).await?);
        }
        match &self.reading.following {
            Some(following) => following.feed.acknowledge(std::mem::take(&mut self.receipts)).await,
            None => Ok(()),
        }
    }

    async fn rewind(&mut self, cause: Error) -> Result<Vec<(Arc<str>, SchemaRef)>> {
        if self.finders.is_empty() {
            return Err(cause);
        }
        let objects = self.backlog.rewind();
        self.tally.rewind(&self.committed);
        // A search that is under way took those objects for read, so nothing may inherit from them.
        let disinherit = |batch| Batch { heirs: Vec::new(), ..batch };
        self.discovering = self.discovering.take().map(|batch| batch.map_ok(disinherit).boxed());
        let (mut types, mut schemas) =
            relearn(&mut self.records, objects.clone(), &self.reading).await?;
        if let Some(shards) = &mut self.shards {
            shards.settle(&mut types).await?;
            schemas = schemas_of(&types);
        }
        self.read(objects, types);
        Ok(schemas)
    }

    fn shard(&self) -> Option<Shard> {
        self.reading.shard
    }

    fn join(&mut self, shards: Shards) {
        self.shards = self.reading.on_drift.map(|_| shards);
    }

    async fn agree(&mut self) -> Result<bool> {
        let Some(shards) = &mut self.shards else { return Ok(true) };
        shards.agree(&self.records.types().used()).await
    }
}

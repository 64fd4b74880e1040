//! Looks at the objects of a source without running a job.

use std::{sync::Arc, time::Duration};

use bucketline_checkpoint::{Shared, Snapshot};
use bucketline_core::Result;
use bucketline_reader::Object;
use bucketline_schema::Columns;
use bucketline_store::Place;
use serde::de::IgnoredAny;

use super::{Counts, Objects, discover::Discovery};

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
}

//! Gets each record to the writer of its folder, at once or by way of a shuffle.

use std::{collections::BTreeMap, mem, sync::Arc};

use bucketline_core::{Error, Result};
use bucketline_manifest::Column;
use bucketline_schema::Chunk;

use crate::{
    partition::{Routed, Router},
    plan::Route,
    shared::Shared,
    spill::Shuffle,
    task::blocking,
    writers::Writers,
};

pub(crate) struct Dispatch {
    shared: Arc<Shared>,
    pub writers: Writers,
    /// The resources that have partitions, or that came when no more uploads could be open.
    shuffles: BTreeMap<String, Shuffle>,
    routers: BTreeMap<String, Router>,
    /// The keys of the folders of each partitioned resource that has ended.
    pub keys: BTreeMap<String, Vec<Column>>,
    /// Records are between two places. If a call is dropped then, some are lost.
    is_moving: bool,
}

impl Dispatch {
    pub fn new(shared: Arc<Shared>) -> Self {
        let (writers, (shuffles, routers, keys)) =
            (Writers::new(shared.clone()), Default::default());
        Self { shared, writers, shuffles, routers, keys, is_moving: false }
    }

    /// Takes records of `resource`, which all go to `route` unless their fields say otherwise.
    pub async fn send(&mut self, resource: &str, route: Route, chunk: Chunk) -> Result<()> {
        let (is_keyed, is_new) =
            (self.shared.plan.rules.reads_records(), !self.shuffles.contains_key(resource));
        if !is_keyed && is_new && (self.writers.has(&route) || self.writers.vacancies() > 0) {
            return self.writers.send(route, chunk).await;
        }
        self.begin()?;
        let routed = if is_keyed {
            let known = self.routers.remove(resource);
            let mut router = known.unwrap_or_else(|| Router::new(self.shared.clone(), route));
            let outcome = blocking(move || Ok((router.route(chunk)?, router))).await;
            let (routed, router) = outcome.map_err(|error| error.context(resource))?;
            self.routers.insert(resource.into(), router);
            routed
        } else {
            Routed {
                ids: vec![0; chunk.rows()],
                chunk,
                new: Vec::from_iter(is_new.then_some(route)),
            }
        };
        self.shuffles.entry(resource.into()).or_default().add(routed, &mut self.writers).await?;
        if self.shuffles.values().map(Shuffle::held_bytes).sum::<usize>() > self.shared.budget.held
            && let Some(largest) = self.shuffles.values_mut().max_by_key(|it| it.held_bytes())
        {
            largest.spill(&mut self.writers).await?;
        }
        self.end()
    }

    /// How many more rows the fullest object takes before it has `size` bytes.
    pub async fn room(&mut self, size: u64) -> Result<usize> {
        let mut room = self.writers.room(size).await;
        self.begin()?;
        for shuffle in self.shuffles.values_mut() {
            let fullest = shuffle.fullest(&mut self.writers).await?.filter(|it| it.is_near(size));
            room = fullest.map_or(room, |fill| fill.rows_until(size).min(room));
        }
        self.end().map(|()| room)
    }

    /// Ends `resource`, whose records were sent with `route`.
    pub async fn finish(&mut self, resource: &str, route: &Route) -> Result<()> {
        match self.shuffles.remove(resource) {
            Some(shuffle) => self.drain(resource.into(), shuffle).await,
            None => self.writers.finish(route).await,
        }
    }

    pub async fn finish_all(&mut self) -> Result<()> {
        self.begin()?;
        self.writers.finish_all().await;
        self.end()?;
        for (resource, shuffle) in mem::take(&mut self.shuffles) {
            self.drain(resource, shuffle).await?;
        }
        Ok(())
    }

    async fn drain(&mut self, resource: String, shuffle: Shuffle) -> Result<()> {
        self.begin()?;
        if let Some(router) = self.routers.remove(&resource) {
            router.warn();
            self.keys.insert(resource, router.keys()?);
        }
        shuffle.drain(&mut self.writers).await?;
        self.end()
    }

    fn begin(&mut self) -> Result<()> {
        if mem::replace(&mut self.is_moving, true) {
            return Err(Error::unavailable("a call was dropped with its records half written"));
        }
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        self.is_moving = false;
        Ok(())
    }
}

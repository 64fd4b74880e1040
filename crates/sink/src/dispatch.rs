//! Gets each record to the writer of its folder, at once or by way of a shuffle.

use std::{collections::BTreeMap, mem, sync::Arc};

use bucketline_core::Result;
use bucketline_manifest::Column;
use bucketline_schema::Chunk;

use crate::{
    partition::{Routed, Router},
    plan::Route,
    shared::{Call, Shared},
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
}

impl Dispatch {
    pub fn new(shared: Arc<Shared>) -> Self {
        let (writers, (shuffles, routers, keys)) =
            (Writers::new(shared.clone()), Default::default());
        Self { shared, writers, shuffles, routers, keys }
    }

    /// Takes records of `resource`, which all go to `route` unless their fields say otherwise.
    pub async fn send(&mut self, resource: &str, route: Route, chunk: Chunk) -> Result<()> {
        let is_direct = !self.shared.plan.rules.reads_records()
            && !self.shuffles.contains_key(resource)
            && (self.writers.has(&route) || self.writers.vacancies() > 0);
        match is_direct {
            true => self.writers.send(route, chunk).await,
            false => Call::new(&self.shared).whole(self.shuffle(resource, route, chunk)).await,
        }
    }

    /// How many more rows the fullest object takes before it has `size` bytes.
    pub async fn room(&mut self, size: u64) -> Result<usize> {
        let mut room = self.writers.room(size).await;
        for shuffle in self.shuffles.values_mut() {
            let fullest = Call::new(&self.shared).whole(shuffle.fullest(&mut self.writers)).await?;
            let near = fullest.filter(|fill| fill.is_near(size));
            room = near.map_or(room, |fill| fill.rows_until(size).min(room));
        }
        Ok(room)
    }

    /// Ends `resource`, whose records were sent with `route`.
    pub async fn finish(&mut self, resource: &str, route: &Route) -> Result<()> {
        match self.shuffles.remove(resource) {
            Some(shuffle) => self.drain(resource.into(), shuffle).await,
            None => self.writers.finish(route).await,
        }
    }

    /// Ends all resources. If this is dropped, so must the sink be.
    pub async fn finish_all(&mut self) -> Result<()> {
        self.writers.finish_all().await;
        for (resource, shuffle) in mem::take(&mut self.shuffles) {
            self.drain(resource, shuffle).await?;
        }
        Ok(())
    }

    async fn shuffle(&mut self, resource: &str, route: Route, chunk: Chunk) -> Result<()> {
        let routed = self.route(resource, route, chunk).await.map_err(|it| it.context(resource))?;
        self.shuffles.entry(resource.into()).or_default().add(routed, &mut self.writers).await?;
        if self.shuffles.values().map(Shuffle::held_bytes).sum::<usize>() > self.shared.budget.held
            && let Some(largest) = self.shuffles.values_mut().max_by_key(|it| it.held_bytes())
        {
            largest.spill(&mut self.writers).await?;
        }
        Ok(())
    }

    async fn route(&mut self, resource: &str, route: Route, chunk: Chunk) -> Result<Routed> {
        if !self.shared.plan.rules.reads_records() {
            let new = Vec::from_iter((!self.shuffles.contains_key(resource)).then_some(route));
            return Ok(Routed { ids: vec![0; chunk.rows()], chunk, new });
        }
        let known = self.routers.remove(resource);
        let mut router = known.unwrap_or_else(|| Router::new(self.shared.clone(), route));
        let (routed, router) = blocking(move || Ok((router.route(chunk)?, router))).await?;
        self.routers.insert(resource.into(), router);
        Ok(routed)
    }

    async fn drain(&mut self, resource: String, shuffle: Shuffle) -> Result<()> {
        if let Some(router) = self.routers.remove(&resource) {
            router.warn();
            self.keys.insert(resource, router.keys()?);
        }
        Call::new(&self.shared).whole(shuffle.drain(&mut self.writers)).await
    }
}

//! The partitions of one resource: the few that stream to writers, and the many that wait.

use std::{cmp::Reverse, mem};

use bucketline_core::Result;
use tokio::{
    sync::mpsc,
    task::{JoinHandle, spawn_blocking},
};

use super::{
    failed,
    held::{Held, sort},
    page::Page,
    records::{alike, unpacked},
    runs::Runs,
};
use crate::{
    partition::Routed,
    plan::Route,
    roll::Fill,
    task::{Pool, blocking, joined},
    writers::Writers,
};

/// A route with at least one in so many of the bytes of a full buffer is worth a writer.
const HOT_SHARE: u64 = 16;
/// The bytes of a route that are handed to its writer at once.
const PIECE: usize = 1 << 20;

struct Lane {
    route: Route,
    /// Its records so far. Their stored size is not known.
    fill: Fill,
    way: Way,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    /// All its records are in memory, so it can still begin to stream.
    Held,
    Spilled,
    Streamed,
}

#[derive(Default)]
pub(crate) struct Shuffle {
    /// By the number of their route.
    lanes: Vec<Lane>,
    streamed: Vec<u32>,
    /// The lane with the most bytes of those that do not stream.
    fullest: Option<u32>,
    held: Vec<Held>,
    held_bytes: usize,
    /// Gives the runs, once the last of them is written.
    runs: Option<JoinHandle<Result<Runs>>>,
}

impl Shuffle {
    /// The memory that a spill would free.
    pub fn held_bytes(&self) -> usize {
        self.held_bytes
    }

    pub async fn add(&mut self, routed: Routed, writers: &mut Writers) -> Result<()> {
        let Routed { chunk, ids, new } = routed;
        let lane = |route| Lane { route, fill: Fill::default(), way: Way::Held };
        self.lanes.extend(new.into_iter().map(lane));
        if self.held.last().is_some_and(|last| !alike(&last.records.chunk, &chunk)) {
            self.spill(writers).await?;
        }
        let held = Held::new(unpacked(chunk).map_err(failed)?, ids);
        let mut most = self.fullest.map_or(0, |id| self.lanes[id as usize].fill.input);
        for (row, id) in held.ids.iter().enumerate() {
            let Lane { fill, way, .. } = &mut self.lanes[*id as usize];
            fill.rows += 1;
            fill.input += held.records.size(row, 1) as u64;
            if fill.input > most && *way != Way::Streamed {
                (most, self.fullest) = (fill.input, Some(*id));
            }
        }
        self.place(held, writers).await
    }

    /// Empties the buffer: large routes begin to stream, and the rest go to disk in the background.
    pub async fn spill(&mut self, writers: &mut Writers) -> Result<()> {
        let least = self.held_bytes as u64 / HOT_SHARE;
        let is_hot = |lane: &Lane| lane.way == Way::Held && lane.fill.input >= least;
        let mut hot: Vec<_> = (0..).zip(&self.lanes).filter(|(_, lane)| is_hot(lane)).collect();
        hot.sort_by_key(|(_, lane)| Reverse(lane.fill.input));
        let hot = hot.into_iter().map(|(id, _)| id).take(writers.vacancies()).collect();
        self.stream(hot, writers).await?;
        if self.held.is_empty() {
            return Ok(());
        }
        let waiting = self.lanes.iter_mut().filter(|lane| lane.way == Way::Held);
        waiting.for_each(|lane| lane.way = Way::Spilled);
        let (mut runs, page) = (self.runs().await?, writers.budget().page);
        let sorted = self.sorted(writers.pool());
        self.runs = Some(tokio::spawn(async move {
            let Some(run) = sorted.await? else { return Ok(runs) };
            blocking(move || runs.add(run, page).map(|()| runs).map_err(failed)).await
        }));
        Ok(())
    }

    /// How full the fullest route that does not stream would make its object.
    ///
    /// Only an encoder knows what records take when stored, so a route of about that size is made
    /// to stream, and the others are judged by it.
    pub async fn fullest(&mut self, writers: &mut Writers) -> Result<Option<Fill>> {
        let Some(id) = self.fullest else { return Ok(None) };
        let Lane { fill, way, .. } = self.lanes[id as usize];
        let streamed = self.streamed.iter().map(|id| &self.lanes[*id as usize]);
        let gauge = streamed.max_by_key(|lane| lane.fill.input);
        let has_outgrown = gauge.is_none_or(|gauge| fill.input > 2 * gauge.fill.input);
        if way == Way::Held && has_outgrown && writers.vacancies() > 0 {
            self.stream(vec![id], writers).await?;
            return Box::pin(self.fullest(writers)).await;
        }
        let known = writers.fullest(gauge.map(|gauge| &gauge.route));
        let stored_per_input = known.map_or(1.0, |it| it.size as f64 / it.input as f64);
        Ok(Some(Fill { size: (fill.input as f64 * stored_per_input) as u64, ..fill }))
    }

    /// Ends every route, handing those that waited to a writer, one after another.
    pub async fn drain(mut self, writers: &mut Writers) -> Result<()> {
        for id in &self.streamed {
            writers.finish(&self.lanes[*id as usize].route).await?;
        }
        let (runs, page) = (self.runs().await?, writers.budget().page);
        let last = self.sorted(writers.pool()).await?;
        let (sender, mut merged) = mpsc::channel(2);
        let merging = spawn_blocking(move || {
            for page in runs.merge(last, PIECE.min(8 * page))? {
                if sender.blocking_send(page?).is_err() {
                    break;
                }
            }
            Ok(())
        });
        let mut open = None;
        while let Some(page) = merged.recv().await {
            for (id, chunk) in page.pieces() {
                let Lane { route, fill, .. } = &mut self.lanes[id as usize];
                let pass = match open.take() {
                    Some(pass) => pass,
                    None => writers.budget().admit_object(fill.input).await,
                };
                fill.rows -= chunk.rows() as u64;
                writers.send(route.clone(), chunk).await?;
                match fill.rows {
                    0 => writers.finish_with(route, pass)?,
                    _ => open = Some(pass),
                }
            }
        }
        joined(merging.await)?.map_err(failed)
    }

    /// Makes the routes `ids` stream from now on, starting with their records so far.
    async fn stream(&mut self, ids: Vec<u32>, writers: &mut Writers) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        ids.iter().for_each(|id| self.lanes[*id as usize].way = Way::Streamed);
        self.streamed.extend(ids);
        let waiting = (0..).zip(&self.lanes).filter(|(_, lane)| lane.way != Way::Streamed);
        self.fullest = waiting.max_by_key(|(_, lane)| lane.fill.input).map(|(id, _)| id);
        for held in self.take_held() {
            self.place(held, writers).await?;
        }
        Ok(())
    }

    /// Sends the records of routes that stream, and holds the others.
    async fn place(&mut self, held: Held, writers: &mut Writers) -> Result<()> {
        let rest = if held.ids.iter().any(|id| self.lanes[*id as usize].way == Way::Streamed) {
            let streamed = self.streamed.clone();
            let (found, rest) = blocking(move || held.split(&streamed).map_err(failed)).await?;
            for (id, chunk) in found {
                writers.send(self.lanes[id as usize].route.clone(), chunk).await?;
            }
            rest
        } else {
            Some(held)
        };
        self.held_bytes += rest.as_ref().map_or(0, Held::memory_size);
        self.held.extend(rest);
        Ok(())
    }

    /// Empties the buffer, and starts to sort its records.
    fn sorted(&mut self, pool: &Pool) -> impl Future<Output = Result<Option<Page>>> + use<> {
        let held = self.take_held();
        pool.run(move || sort(held).map_err(failed))
    }

    fn take_held(&mut self) -> Vec<Held> {
        self.held_bytes = 0;
        mem::take(&mut self.held)
    }

    async fn runs(&mut self) -> Result<Runs> {
        match self.runs.take() {
            Some(writing) => joined(writing.await)?,
            None => Ok(Runs::default()),
        }
    }
}

//! The run loop.

use std::{pin::pin, time::Duration};

use bucketline_core::{Error, Result};
use bucketline_layout::{Id, is_manifest_key, manifest_key, partial_manifest_key};
use bucketline_sink::{Layout, Mode, Written};
use bucketline_store::Place;
use futures::FutureExt;
use tokio::time::Instant;

use crate::{
    Settings, Shards, Source, Summary,
    job::{Job, Saved},
    publish::Pending,
    rejects::Score,
    shards,
    sweep::sweep,
    write::{Reason, Write},
};

/// A job that falls quiet after a commit notes that it finished it after this long.
const SETTLE: Duration = Duration::from_secs(2);

/// Moves the records of `source` to `destination` and commits them.
///
/// When `stop` resolves, a continuous run commits what it has and ends, and a bounded one fails
/// with nothing committed.
pub async fn run<S: Source>(
    source: &mut S,
    destination: &Place,
    settings: &Settings,
    stop: impl Future<Output = ()>,
) -> Result<Summary> {
    source.shard().map_or(Ok(()), |_| settings.check_sharded())?;
    settings.check(destination)?;
    let Some(state) = &settings.state else {
        return without_state(source, destination, settings, stop).await;
    };
    let bounded = settings.sink.run.as_ref().filter(|_| settings.continuous.is_none());
    let (state, shards) = Shards::enter(source, state, bounded).await?;
    let (mut job, saved) = Job::acquire(&state).await?;
    let summary = Summary { shard: source.shard().map(|it| it.to_string()), ..Summary::default() };
    let run = Run { job: &mut job, source, destination, settings, shards, id: None, summary };
    let outcome = run.go(saved, stop).await;
    job.release(outcome).await
}

async fn without_state<S: Source>(
    source: &mut S,
    destination: &Place,
    settings: &Settings,
    stop: impl Future<Output = ()>,
) -> Result<Summary> {
    let mut write = Write::new(destination, settings, settings.sink.clone(), Score::default())?;
    let filled = write.fill(source, None, pin!(stop.map(|()| Err(stopped())))).await;
    let (score, pending) = write.prepare(filled).await?;
    source.position();
    let mut summary = Summary { reached_end: true, ..Summary::default() };
    summary.add(score, pending.publish(destination, settings).await?);
    source.acknowledge().await?;
    Ok(summary)
}

pub(crate) fn stopped() -> Error {
    Error::unavailable("the run was stopped, and nothing was committed")
}

/// A run with state.
struct Run<'a, S: Source> {
    job: &'a mut Job<S>,
    source: &'a mut S,
    destination: &'a Place,
    settings: &'a Settings,
    shards: Option<Shards>,
    /// The id of the job's continuous run, once it has one.
    id: Option<Id>,
    summary: Summary,
}

impl<'a, S: Source> Run<'a, S> {
    async fn go(
        mut self,
        saved: Option<Saved<S::Position>>,
        stop: impl Future<Output = ()>,
    ) -> Result<Summary> {
        self.recover(saved).await?;
        let is_continuous = self.settings.continuous.is_some();
        if !is_continuous && self.is_committed().await? {
            if self.summary.manifests.is_empty() {
                self.complete_own().await?;
            }
            return Ok(self.summary);
        }
        let lost = self.job.lost();
        let mut stop = pin!(async {
            tokio::select! {
                () = stop => if is_continuous { Ok(()) } else { Err(stopped()) },
                error = lost => Err(error),
            }
        });
        loop {
            let mut write = self.begin()?;
            let quiet_until = (!self.job.is_saved()).then(|| Instant::now() + SETTLE);
            let filled = write.fill(self.source, quiet_until, stop.as_mut()).await;
            let reason = filled.clone().ok();
            match reason {
                Some(Reason::Quiet) => self.job.save_settled().await?,
                Some(Reason::Boundary) if write.is_empty() => {
                    self.commit(Score::default(), None).await?
                }
                Some(_) if write.is_empty() && is_continuous => {}
                _ => {
                    let (score, pending) = write.prepare(filled).await?;
                    self.commit(score, Some(pending)).await?;
                }
            }
            if matches!(reason, Some(Reason::End | Reason::Stopped)) {
                self.summary.reached_end = reason == Some(Reason::End);
                if self.summary.rows_read + self.summary.objects_rejected > 0 {
                    self.sweep().await?;
                }
                return Ok(self.summary);
            }
        }
    }

    /// In a shard of a bounded run, puts the run's manifest, if any, in the place of its own part.
    async fn complete_own(&mut self) -> Result<()> {
        if let (Some(_), Some(run)) = (self.bounded_shard(), &self.settings.sink.run) {
            self.summary.manifests = self.complete(run).await?.into_iter().collect();
            if self.summary.manifests.is_empty() {
                tracing::info!("the run {run} gets its manifest once its other shards commit too");
            }
        }
        Ok(())
    }

    /// Which shard this is, and of how many, if the run is bounded.
    fn bounded_shard(&self) -> Option<(u32, u32)> {
        let shard = self.shards.as_ref().filter(|_| self.settings.continuous.is_none())?.shard();
        Some((shard.index(), shard.count()))
    }

    /// Gives the manifest of the sharded bounded `run`, if this was the last shard to commit.
    async fn complete(&mut self, run: &Id) -> Result<Option<String>> {
        let Some((_, count)) = self.bounded_shard() else { return Ok(None) };
        let rejects = self.settings.rejects.as_ref().map(|rejecting| &rejecting.place);
        shards::complete(self.destination, rejects, run, count).await
    }

    /// Finishes what the last owner committed, and clears away what it did not.
    async fn recover(&mut self, saved: Option<Saved<S::Position>>) -> Result<()> {
        let inherited = self.job.resume(self.source, saved).await?;
        let shards = self.shards.as_ref().filter(|_| self.settings.continuous.is_some());
        self.id = shards.map(|shards| shards.run().clone()).or(inherited.run);
        if let Some(pending) = inherited.pending {
            let run = pending.write.as_ref().map(|write| write.run().parse::<Id>()).transpose()?;
            let published = pending.recover(self.destination, self.settings).await?;
            self.summary.recovered = published.written.and_then(|written| written.manifest);
            if let Some(run) = run.filter(|run| self.settings.sink.run.as_ref() != Some(run)) {
                self.complete(&run).await?;
            }
        }
        if inherited.unfinished {
            self.job.settle(self.source, self.id.clone()).await?;
        }
        self.sweep().await
    }

    async fn sweep(&mut self) -> Result<()> {
        let (job, epoch) = self.job.owner()?;
        if let Some(rejecting) = &self.settings.rejects {
            sweep(&rejecting.place, &job, epoch).await?;
        }
        sweep(self.destination, &job, epoch).await
    }

    /// Whether the id that the user gave to a bounded run has its manifest, or this shard's part.
    async fn is_committed(&mut self) -> Result<bool> {
        let Some(id) = &self.settings.sink.run else { return Ok(false) };
        let own = self.bounded_shard().map(|(index, count)| partial_manifest_key(id, index, count));
        for key in [manifest_key(id, None)].into_iter().chain(own) {
            let name = self.destination.folder() + &key;
            if self.destination.store.head(&name).await?.is_some() {
                self.summary.run = id.to_string();
                self.summary.already_committed = true;
                if is_manifest_key(&key) {
                    self.summary.manifests.push(self.destination.store.uri(&name));
                }
                break;
            }
        }
        Ok(self.summary.already_committed)
    }

    fn begin(&mut self) -> Result<Write<'a>> {
        let (job, epoch) = self.job.owner()?;
        let mut settings = self.settings.sink.clone();
        let layout = match (self.settings.continuous, self.bounded_shard()) {
            (Some(_), _) => Layout::Continuous,
            (None, Some((index, count))) => {
                settings.started =
                    settings.started.or(self.shards.as_ref().and_then(Shards::started));
                Layout::Shard { index, count }
            }
            (None, None) => Layout::Bounded,
        };
        settings.mode = Mode::Staged { job, epoch, layout };
        if layout == Layout::Continuous {
            settings.run = settings.run.or_else(|| self.id.clone());
        }
        let write = Write::new(self.destination, self.settings, settings, self.summary.score())?;
        if layout == Layout::Continuous {
            self.id = Some(write.run().clone());
        }
        self.summary.run = write.run().to_string();
        Ok(write)
    }

    async fn commit(&mut self, score: Score, pending: Option<Pending>) -> Result<()> {
        if let Some(pending) = self.job.commit(self.source, self.id.clone(), pending).await? {
            let published = pending.publish(self.destination, self.settings).await?;
            if let Some(Written { rows, manifest: Some(manifest), .. }) = &published.written
                && self.settings.continuous.is_some()
            {
                tracing::info!(rows, "committed {manifest}");
            }
            self.summary.add(score, published);
            self.complete_own().await?;
        }
        self.job.settle(self.source, self.id.clone()).await
    }
}

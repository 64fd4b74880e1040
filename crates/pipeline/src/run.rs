//! The run loop.

use std::{pin::pin, time::Duration};

use bucketline_core::{Error, Result};
use bucketline_layout::{Id, manifest_key};
use bucketline_sink::{Layout, Mode, Prepared, Sink};
use bucketline_store::Place;
use futures::FutureExt;
use tokio::time::Instant;

use crate::{
    Settings, Source, Summary,
    job::{Job, Saved},
    publish::{Pending, sweep},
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
    settings.check(destination)?;
    let Some(state) = &settings.state else {
        return without_state(source, destination, settings, stop).await;
    };
    let (mut job, saved) = Job::acquire(state).await?;
    let run =
        Run { job: &mut job, source, destination, settings, id: None, summary: Summary::default() };
    let outcome = run.go(saved, stop).await;
    job.release(outcome).await
}

async fn without_state<S: Source>(
    source: &mut S,
    destination: &Place,
    settings: &Settings,
    stop: impl Future<Output = ()>,
) -> Result<Summary> {
    let mut write = Write::new(Sink::new(destination.clone(), settings.sink.clone())?, None);
    let filled = write.fill(source, None, pin!(stop.map(|()| Err(stopped())))).await;
    let (rows, prepared) = prepare(write, filled).await?;
    source.position();
    let mut summary = Summary { reached_end: true, ..Summary::default() };
    summary.add(rows, Pending { write: prepared }.publish(destination).await?);
    source.acknowledge().await?;
    Ok(summary)
}

fn stopped() -> Error {
    Error::unavailable("the run was stopped, and nothing was committed")
}

/// Completes a write that was filled well, and discards any other.
async fn prepare(write: Write, filled: Result<Reason>) -> Result<(u64, Prepared)> {
    match filled {
        Ok(_) => Ok((write.rows, write.sink.prepare().await?)),
        Err(error) => {
            if let Err(left) = write.sink.abort().await {
                tracing::warn!("the failed write could not be cleared away: {left}");
            }
            Err(error)
        }
    }
}

/// A run with state.
struct Run<'a, S: Source> {
    job: &'a mut Job<S>,
    source: &'a mut S,
    destination: &'a Place,
    settings: &'a Settings,
    /// The id of the job's continuous run, once it has one.
    id: Option<Id>,
    summary: Summary,
}

impl<S: Source> Run<'_, S> {
    async fn go(
        mut self,
        saved: Option<Saved<S::Position>>,
        stop: impl Future<Output = ()>,
    ) -> Result<Summary> {
        self.recover(saved).await?;
        let is_continuous = self.settings.continuous.is_some();
        if !is_continuous && self.is_committed().await? {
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
            let mut write = Write::new(self.sink()?, self.settings.continuous);
            let quiet_until = (!self.job.is_saved()).then(|| Instant::now() + SETTLE);
            let filled = write.fill(self.source, quiet_until, stop.as_mut()).await;
            let reason = filled.clone().ok();
            match reason {
                Some(Reason::Quiet) => self.job.save_settled().await?,
                Some(Reason::Boundary) if write.rows == 0 => self.commit(0, None).await?,
                Some(_) if write.rows == 0 && is_continuous => {}
                _ => {
                    let (rows, prepared) = prepare(write, filled).await?;
                    self.commit(rows, Some(Pending { write: prepared })).await?;
                }
            }
            if matches!(reason, Some(Reason::End | Reason::Stopped)) {
                self.summary.reached_end = reason == Some(Reason::End);
                if self.summary.objects_written > 0 {
                    self.sweep().await?;
                }
                return Ok(self.summary);
            }
        }
    }

    /// Finishes what the last owner committed, and clears away what it did not.
    async fn recover(&mut self, saved: Option<Saved<S::Position>>) -> Result<()> {
        let unfinished = saved.as_ref().is_some_and(|saved| !saved.finished);
        let inherited = self.job.resume(self.source, saved).await?;
        self.id = inherited.run;
        if let Some(pending) = inherited.pending {
            self.summary.recovered = pending.recover(self.destination).await?;
        }
        if unfinished {
            self.job.settle(self.source, self.id.clone()).await?;
        }
        self.sweep().await
    }

    async fn sweep(&mut self) -> Result<()> {
        let (job, epoch) = self.job.owner()?;
        sweep(self.destination, &job, epoch).await
    }

    /// Whether the id that the user gave to a bounded run has its manifest.
    async fn is_committed(&mut self) -> Result<bool> {
        let Some(id) = &self.settings.sink.run else { return Ok(false) };
        let name = self.destination.folder() + &manifest_key(id, None);
        if self.destination.store.head(&name).await?.is_some() {
            self.summary.run = id.to_string();
            self.summary.manifests.push(self.destination.store.uri(&name));
            self.summary.already_committed = true;
        }
        Ok(self.summary.already_committed)
    }

    fn sink(&mut self) -> Result<Sink> {
        let (job, epoch) = self.job.owner()?;
        let mut settings = self.settings.sink.clone();
        let layout = match self.settings.continuous {
            Some(_) => Layout::Continuous,
            None => Layout::Bounded,
        };
        settings.mode = Mode::Staged { job, epoch, layout };
        if layout == Layout::Continuous {
            settings.run = settings.run.or_else(|| self.id.clone());
        }
        let sink = Sink::new(self.destination.clone(), settings)?;
        if layout == Layout::Continuous {
            self.id = Some(sink.run().clone());
        }
        self.summary.run = sink.run().to_string();
        Ok(sink)
    }

    async fn commit(&mut self, rows: u64, pending: Option<Pending>) -> Result<()> {
        if let Some(pending) = self.job.commit(self.source, self.id.clone(), pending).await? {
            let written = pending.publish(self.destination).await?;
            if self.settings.continuous.is_some() {
                tracing::info!(
                    "committed {} records: {}",
                    written.rows,
                    written.manifest.as_deref().unwrap_or_default()
                );
            }
            self.summary.add(rows, written);
        }
        self.job.settle(self.source, self.id.clone()).await
    }
}

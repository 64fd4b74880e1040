//! Fills one write from a source, up to a boundary.

use std::{future::pending, pin::Pin};

use bucketline_core::{Error, ErrorKind, Result};
use bucketline_layout::Id;
use bucketline_schema::Chunk;
use bucketline_sink::{Closed, Sink};
use bucketline_store::Place;
use tokio::time::{Instant, sleep_until};

use crate::{
    Boundaries, Rejected, Settings, Source, Step,
    publish::Pending,
    rejects::{Rejects, Score},
};

/// Once for the types and once for a late `dt` column; more only if the source changes under us.
const MOST_REDOS: usize = 4;

/// Why a write takes no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    Boundary,
    /// It has no records, and the time that it was given for that is up.
    Quiet,
    End,
    Stopped,
}

pub(crate) struct Write<'a> {
    destination: &'a Place,
    settings: &'a Settings,
    sink: Sink,
    rejects: Rejects,
    /// When the first and the last record came.
    span: Option<(Instant, Instant)>,
    redos: usize,
}

impl<'a> Write<'a> {
    /// Begins a write with the settings `sink`, after writes that came to `earlier`.
    pub fn new(
        destination: &'a Place,
        settings: &'a Settings,
        mut sink: bucketline_sink::Settings,
        earlier: Score,
    ) -> Result<Self> {
        let main = Sink::new(destination.clone(), sink.clone())?;
        sink.run = Some(main.run().clone());
        let rejects = Rejects::new(settings.rejects.as_ref(), &sink, earlier);
        Ok(Self { destination, settings, sink: main, rejects, span: None, redos: 0 })
    }

    pub fn run(&self) -> &Id {
        self.sink.run()
    }

    pub fn is_empty(&self) -> bool {
        self.span.is_none()
    }

    /// Completes a write that was `filled` well, and discards any other.
    pub async fn prepare(mut self, filled: Result<Reason>) -> Result<(Score, Pending)> {
        let score = self.rejects.score;
        if let Err(error) = filled.and_then(|_| self.rejects.check_budget()) {
            warn_if_left(self.rejects.abort().await.and(self.sink.abort().await));
            return Err(error);
        }
        let is_wanted = score.good_rows > 0 || self.settings.continuous.is_none();
        let write = if is_wanted { self.sink.prepare().await.map(Some) } else { Ok(None) };
        let rejects = self.rejects.prepare().await;
        let prepared = write.clone().and_then(|write| Ok((write, rejects.clone()?)));
        let planned = prepared.and_then(|(write, rejects)| {
            Pending::plan(write, rejects, self.destination, self.settings)
        });
        if planned.is_err() {
            let places = [Some(self.destination), self.settings.rejects.as_ref().map(|r| &r.place)];
            for (prepared, place) in [write, rejects].into_iter().zip(places) {
                if let (Ok(Some(prepared)), Some(place)) = (prepared, place) {
                    warn_if_left(prepared.abort(place).await);
                }
            }
        }
        Ok((score, planned?))
    }

    /// Moves records from `source` to the sink, in columns that any other shards agree to. `stop`
    /// must not be polled once it has resolved.
    pub async fn fill<S: Source>(
        &mut self,
        source: &mut S,
        quiet_until: Option<Instant>,
        mut stop: Pin<&mut impl Future<Output = Result<()>>>,
    ) -> Result<Reason> {
        loop {
            let reason = self.fill_once(source, quiet_until, stop.as_mut()).await?;
            if self.is_empty() || source.agree().await? {
                return Ok(reason);
            }
            let cause = Error::drift("another shard has published other columns");
            if reason == Reason::Stopped {
                tracing::info!("{cause}, so the next run reads the last records again");
                return self.clear().await.map(|()| reason);
            }
            self.redo(source, cause).await?;
        }
    }

    async fn fill_once<S: Source>(
        &mut self,
        source: &mut S,
        quiet_until: Option<Instant>,
        mut stop: Pin<&mut impl Future<Output = Result<()>>>,
    ) -> Result<Reason> {
        loop {
            let room = self.room().await?;
            if room == 0 {
                return Ok(self.end(Reason::Boundary, self.boundary(Closed::Size)));
            }
            let (deadline, reason) = match (self.settings.continuous, self.span) {
                (Some(roll), Some((first, last))) => {
                    let ends = [first.checked_add(roll.age), last.checked_add(roll.idle)];
                    (ends.into_iter().flatten().min(), Reason::Boundary)
                }
                (_, None) => (quiet_until, Reason::Quiet),
                (None, Some(_)) => (None, Reason::Boundary),
            };
            let step = tokio::select! {
                biased;
                stopped = &mut stop => return stopped.map(|()| self.end(Reason::Stopped, Closed::Shutdown)),
                step = source.next(room) => step?,
                () = until(deadline) => return Ok(self.end(reason, self.boundary(Closed::Idle))),
            };
            match step {
                Step::Records(resource, chunk) => {
                    self.add(source, &resource, Some(chunk), &[]).await?
                }
                Step::Sifted(resource, chunk, rejected) => {
                    self.add(source, &resource, chunk, &rejected).await?
                }
                Step::Complete(resource) => self.sink.close_resource(&resource).await?,
                Step::Commit if self.settings.continuous.is_some() => {
                    return Ok(self.end(Reason::Boundary, Closed::Source));
                }
                Step::Commit => {}
                Step::End => return Ok(Reason::End),
            }
        }
    }

    async fn add<S: Source>(
        &mut self,
        source: &mut S,
        resource: &str,
        chunk: Option<Chunk>,
        rejected: &[Rejected],
    ) -> Result<()> {
        let chunk = chunk.filter(|chunk| chunk.rows() > 0);
        if chunk.is_some() || !rejected.is_empty() {
            let now = Instant::now();
            self.span = Some((self.span.map_or(now, |(first, _)| first), now));
        }
        self.rejects.score.good_rows += chunk.as_ref().map_or(0, Chunk::rows) as u64;
        self.rejects.add(rejected).await?;
        let Some(chunk) = chunk else { return Ok(()) };
        match self.sink.write(resource, chunk).await {
            Err(cause) if cause.kind() == ErrorKind::Drift => self.redo(source, cause).await,
            outcome => outcome,
        }
    }

    fn end(&mut self, reason: Reason, closed: Closed) -> Reason {
        self.sink.end_for(closed);
        reason
    }

    /// The boundary of count or of age if the write has reached one, or else `other`.
    fn boundary(&self, other: Closed) -> Closed {
        let (Some(roll), Some((first, _))) = (self.settings.continuous, self.span) else {
            return other;
        };
        if roll.records.is_some_and(|limit| self.rejects.score.good_rows >= limit) {
            return Closed::Records;
        }
        if first.elapsed() >= roll.age { Closed::Age } else { other }
    }

    /// How many more records the write takes.
    async fn room(&mut self) -> Result<usize> {
        let Some(Boundaries { size, records, age, .. }) = self.settings.continuous else {
            return Ok(usize::MAX);
        };
        // A source that always has records ready must not put off the boundary of age.
        if self.span.is_some_and(|(first, _)| first.elapsed() >= age) {
            return Ok(0);
        }
        let by_count =
            records.map_or(u64::MAX, |limit| limit.saturating_sub(self.rejects.score.good_rows));
        Ok(self.sink.room(size).await?.min(by_count.try_into().unwrap_or(usize::MAX)))
    }

    async fn redo<S: Source>(&mut self, source: &mut S, cause: Error) -> Result<()> {
        if self.redos == MOST_REDOS {
            return Err(cause);
        }
        tracing::info!("{cause}; learning the types of all records, then writing them afresh");
        self.clear().await?;
        for (resource, schema) in source.rewind(cause).await? {
            self.sink.declare(&resource, schema)?;
        }
        self.redos += 1;
        Ok(())
    }

    async fn clear(&mut self) -> Result<()> {
        self.span = None;
        self.sink.restart().await?;
        self.rejects.abort().await
    }
}

async fn until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => sleep_until(deadline).await,
        None => pending().await,
    }
}

fn warn_if_left(outcome: Result<()>) {
    if let Err(left) = outcome {
        tracing::warn!("the failed write could not be cleared away: {left}");
    }
}

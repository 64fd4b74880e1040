//! Fills one write from a source, up to a boundary.

use std::{future::pending, pin::Pin};

use bucketline_core::{Error, ErrorKind, Result};
use bucketline_sink::Sink;
use tokio::time::{Instant, sleep_until};

use crate::{Boundaries, Source, Step};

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

pub(crate) struct Write {
    pub sink: Sink,
    pub rows: u64,
    boundaries: Option<Boundaries>,
    /// When the first and the last record came.
    span: Option<(Instant, Instant)>,
    redos: usize,
}

impl Write {
    pub fn new(sink: Sink, boundaries: Option<Boundaries>) -> Self {
        Self { sink, rows: 0, boundaries, span: None, redos: 0 }
    }

    /// Moves records from `source` to the sink. `stop` must not be polled once it has resolved.
    pub async fn fill<S: Source>(
        &mut self,
        source: &mut S,
        quiet_until: Option<Instant>,
        mut stop: Pin<&mut impl Future<Output = Result<()>>>,
    ) -> Result<Reason> {
        loop {
            let room = self.room().await?;
            if room == 0 {
                return Ok(Reason::Boundary);
            }
            let (deadline, reason) = match (self.boundaries, self.span) {
                (Some(roll), Some((first, last))) => {
                    let ends = [first.checked_add(roll.age), last.checked_add(roll.idle)];
                    (ends.into_iter().flatten().min(), Reason::Boundary)
                }
                (_, None) => (quiet_until, Reason::Quiet),
                (None, Some(_)) => (None, Reason::Boundary),
            };
            let step = tokio::select! {
                biased;
                stopped = &mut stop => return stopped.map(|()| Reason::Stopped),
                step = source.next(room) => step?,
                () = until(deadline) => return Ok(reason),
            };
            match step {
                Step::Records(resource, chunk) => {
                    let now = Instant::now();
                    self.span = Some((self.span.map_or(now, |(first, _)| first), now));
                    self.rows += chunk.rows() as u64;
                    match self.sink.write(&resource, chunk).await {
                        Err(cause) if cause.kind() == ErrorKind::Drift => {
                            self.redo(source, cause).await?
                        }
                        outcome => outcome?,
                    }
                }
                Step::Complete(resource) => self.sink.close_resource(&resource).await?,
                Step::Commit if self.boundaries.is_some() => return Ok(Reason::Boundary),
                Step::Commit => {}
                Step::End => return Ok(Reason::End),
            }
        }
    }

    /// How many more records the write takes.
    async fn room(&mut self) -> Result<usize> {
        let Some(Boundaries { size, records, age, .. }) = self.boundaries else {
            return Ok(usize::MAX);
        };
        // A source that always has records ready must not put off the boundary of age.
        if self.span.is_some_and(|(first, _)| first.elapsed() >= age) {
            return Ok(0);
        }
        let by_count = records.map_or(u64::MAX, |limit| limit.saturating_sub(self.rows));
        Ok(self.sink.room(size).await?.min(by_count.try_into().unwrap_or(usize::MAX)))
    }

    async fn redo<S: Source>(&mut self, source: &mut S, cause: Error) -> Result<()> {
        if self.redos == MOST_REDOS {
            return Err(cause);
        }
        tracing::info!("{cause}; learning the types of all records, then writing them afresh");
        self.sink.restart().await?;
        for (resource, schema) in source.rewind(cause).await? {
            self.sink.declare(&resource, schema)?;
        }
        (self.rows, self.span, self.redos) = (0, None, self.redos + 1);
        Ok(())
    }
}

async fn until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => sleep_until(deadline).await,
        None => pending().await,
    }
}

//! Where unreadable records and objects go.

mod budget;
mod rejected;

use bucketline_core::{Error, Result};
use bucketline_sink::{Mode, Prepared, Settings, Sink};
use bucketline_store::Place;

pub(crate) use self::budget::Score;
pub use self::{
    budget::Budget,
    rejected::{RejectKind, Rejected},
};

/// Keeps what cannot be read, rather than stopping at it.
#[derive(Clone, Debug)]
pub struct Rejecting {
    /// A destination of its own, laid out like any other, or one file.
    pub place: Place,
    /// Stops the run past this many, before it commits them.
    pub budget: Option<Budget>,
}

/// The rejects of one write.
pub(crate) struct Rejects {
    rejecting: Option<Rejecting>,
    settings: Settings,
    sink: Option<Sink>,
    /// That of the run's earlier writes.
    earlier: Score,
    pub score: Score,
    last: String,
}

impl Rejects {
    /// They are named and staged like the write that has the settings `main`.
    pub fn new(rejecting: Option<&Rejecting>, main: &Settings, earlier: Score) -> Self {
        let mut settings = rejecting.map(|r| Settings::for_place(&r.place)).unwrap_or_default();
        if let Mode::Staged { .. } = main.mode {
            (settings.mode, settings.run) = (main.mode.clone(), main.run.clone());
        }
        settings.memory = main.memory;
        let (score, last) = Default::default();
        Self { rejecting: rejecting.cloned(), settings, sink: None, earlier, score, last }
    }

    pub async fn add(&mut self, rejected: &[Rejected]) -> Result<()> {
        let Some(last) = rejected.last() else { return Ok(()) };
        self.last = match last.kind {
            RejectKind::Record => format!("{}: line {}: {}", last.uri, last.line, last.reason),
            RejectKind::Object => last.reason.clone(),
        };
        let Some(Rejecting { place, budget }) = &self.rejecting else {
            return Err(Error::data(&self.last));
        };
        let objects = rejected.iter().filter(|it| it.kind == RejectKind::Object).count();
        self.score.bad_objects += objects as u64;
        self.score.bad_rows += (rejected.len() - objects) as u64;
        if let Some(Budget::Count(_)) = budget {
            self.check_budget()?;
        }
        let sink = match &mut self.sink {
            Some(sink) => sink,
            None => self.sink.insert(Sink::new(place.clone(), self.settings.clone())?),
        };
        sink.write_rows(&last.resource, rejected).await.map_err(|error| error.context("--rejects"))
    }

    pub fn check_budget(&self) -> Result<()> {
        let total = self.earlier + self.score;
        let budget = self.rejecting.as_ref().and_then(|rejecting| rejecting.budget);
        if self.score.bad() > 0 && budget.is_some_and(|budget| budget.is_exceeded_by(total)) {
            let (bad, all, last) = (total.bad(), total.all(), &self.last);
            return Err(Error::data(format!(
                "{bad} of {all} are rejected, past --max-rejects; the last: {last}"
            )));
        }
        Ok(())
    }

    /// Completes the rejects so far, and counts on from there.
    pub async fn prepare(&mut self) -> Result<Option<Prepared>> {
        self.earlier = self.earlier + std::mem::take(&mut self.score);
        match self.sink.take() {
            Some(sink) => {
                sink.prepare().await.map(Some).map_err(|error| error.context("--rejects"))
            }
            None => Ok(None),
        }
    }

    /// Discards the rejects so far.
    pub async fn abort(&mut self) -> Result<()> {
        self.score = Score::default();
        match self.sink.take() {
            Some(sink) => sink.abort().await,
            None => Ok(()),
        }
    }
}

//! Where unreadable records and objects go, and how many a run may have.

use std::{str::FromStr, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use bucketline_core::{Error, Generation, Result};
use bucketline_decode::Reject;
use bucketline_reader::{Cursor, Object};
use bucketline_sink::{Mode, Prepared, Settings, Sink};
use bucketline_store::Place;
use serde::Serialize;

/// A record, or the rest of an object, that could not be read. It is stored as a line of JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Rejected {
    /// The resource that it would have belonged to.
    #[serde(skip)]
    pub resource: Arc<str>,
    /// What was rejected.
    pub kind: RejectKind,
    /// Where it came from.
    pub uri: String,
    /// The generation of that object.
    pub generation: Generation,
    /// Its first line, or its row in a format that is not text.
    pub line: u64,
    /// The bytes of decompressed text before it.
    pub offset: u64,
    /// What is wrong with it.
    pub reason: String,
    /// The record, with U+FFFD for bytes that are not UTF-8.
    pub raw: Option<String>,
    /// The record's exact bytes, if `raw` cannot hold them.
    pub raw_base64: Option<String>,
}

/// What a [`Rejected`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RejectKind {
    /// One record.
    Record,
    /// All of an object from this place on.
    Object,
}

impl Rejected {
    pub(crate) fn record(object: &Object, reject: Reject) -> Self {
        let Reject { line, offset, raw, reason, .. } = reject;
        Self::of(object, RejectKind::Record, line, offset, reason).with_raw(&raw)
    }

    pub(crate) fn rest(object: &Object, Cursor { position, .. }: Cursor, cause: &Error) -> Self {
        let line = position.lines.max(position.records) + 1;
        Self::of(object, RejectKind::Object, line, position.offset, cause.to_string())
    }

    fn of(object: &Object, kind: RejectKind, line: u64, offset: u64, reason: String) -> Self {
        let (resource, uri, generation) =
            (object.resource.clone(), object.uri(), object.info.generation);
        Self { resource, kind, uri, generation, line, offset, reason, raw: None, raw_base64: None }
    }

    /// Sets the record's bytes.
    #[must_use]
    pub fn with_raw(self, raw: &[u8]) -> Self {
        let raw_base64 = str::from_utf8(raw).is_err().then(|| BASE64_STANDARD.encode(raw));
        Self { raw: Some(String::from_utf8_lossy(raw).into()), raw_base64, ..self }
    }
}

/// Keeps what cannot be read, rather than stopping at it.
#[derive(Clone, Debug)]
pub struct Rejecting {
    /// A destination of its own, laid out like any other, or one file.
    pub place: Place,
    /// Stops the run past this many, before it commits them.
    pub budget: Option<Budget>,
}

/// The most rejects of a run. It parses from `100` or `0.5%`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Budget {
    /// This many.
    Count(u64),
    /// This many in a hundred of what was read.
    Percent(f64),
}

impl FromStr for Budget {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let budget = match text.strip_suffix('%') {
            Some(number) => {
                number.parse().ok().filter(|p| (0. ..=100.).contains(p)).map(Self::Percent)
            }
            None => text.parse().ok().map(Self::Count),
        };
        budget.ok_or_else(|| {
            Error::config("a budget is a count such as 100, or a share such as 0.5%")
        })
    }
}

/// Records and objects, read and rejected.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Score {
    pub good_rows: u64,
    pub bad_rows: u64,
    pub bad_objects: u64,
}

impl std::ops::Add for Score {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            good_rows: self.good_rows + other.good_rows,
            bad_rows: self.bad_rows + other.bad_rows,
            bad_objects: self.bad_objects + other.bad_objects,
        }
    }
}

impl Score {
    pub fn bad(self) -> u64 {
        self.bad_rows + self.bad_objects
    }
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
        let (bad, all) = (total.bad(), total.bad() + total.good_rows);
        let is_over = match self.rejecting.as_ref().and_then(|rejecting| rejecting.budget) {
            Some(Budget::Count(most)) => bad > most,
            Some(Budget::Percent(most)) => bad as f64 * 100. > most * all as f64,
            None => false,
        };
        if is_over && self.score.bad() > 0 {
            let last = &self.last;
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

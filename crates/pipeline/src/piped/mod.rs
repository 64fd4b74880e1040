//! A pipe or a command, made replayable by a spool.

mod ending;
mod progress;
mod source;
mod view;

use std::{collections::VecDeque, future::pending, sync::Arc};

use bucketline_core::{Error, ErrorKind, Result};
use bucketline_decode::Encoding;
use bucketline_layout::STAGING_FOLDER;
use bucketline_reader::{Object, Records, Types};
use bucketline_spool::{Producer, Segment, Spool};
use bucketline_store::{Outbox, Place};

pub(crate) use self::progress::Progress;
use crate::{Counts, ObjectsPosition, Reading, Settings, Summary, Tally};

/// Blocks stay in the spool until they are committed to their end, so it holds at least this many.
const LEAST_BLOCKS: u64 = 16;

/// The records of a [`Producer`], by way of a [`Spool`].
///
/// A continuous run first delivers what earlier processes left there, frees space after each commit,
/// and commits early when half of the space holds records that it has read. A bounded run must fit
/// in the spool, and keeps nothing there.
pub struct Piped {
    spool: Spool,
    /// Until it is started, which is when all that came before it has been read.
    producer: Option<Producer>,
    /// What all segments have in common.
    object: Object,
    reading: Reading,
    /// That of the producer's text. The spool holds UTF-8.
    encoding: Option<Encoding>,
    is_continuous: bool,
    /// Those not yet read to their end.
    segments: VecDeque<Segment>,
    /// Those that are, and are still in the spool.
    finished: Vec<Segment>,
    /// That of the first segment.
    progress: Progress,
    /// The end of the read under way, if it does not follow the producer.
    until: Option<u64>,
    records: Records,
    position: ObjectsPosition,
    tally: Tally,
    committed: Counts,
    /// How often the write in hand was redone.
    redos: usize,
    /// The progress and the segment's size when the spool was last found full.
    stalled: Option<(Progress, u64)>,
    /// Encoded objects, and how many bytes of them earlier writes had.
    outbox: Option<(Arc<Outbox>, u64)>,
    /// What ended the producer's segment early.
    failure: Option<Error>,
}

impl Piped {
    /// Reads `producer` as `resource`. Without one, it reads only what `spool` holds.
    pub fn new(
        spool: Spool,
        producer: Option<Producer>,
        resource: &str,
        mut reading: Reading,
    ) -> Self {
        let block_size = &mut reading.records.decode.block_size;
        *block_size = (*block_size as u64).min(spool.limit() / LEAST_BLOCKS) as usize;
        let types = Types::new(reading.overrides.clone());
        Self {
            spool,
            producer,
            object: Object { resource: resource.into(), ..Object::stdin() },
            encoding: reading.records.decode.encoding.take(),
            records: Records::new(Vec::new(), types, reading.records.clone()),
            reading,
            is_continuous: false,
            segments: VecDeque::new(),
            finished: Vec::new(),
            progress: Progress::default(),
            until: None,
            position: ObjectsPosition::default(),
            tally: Tally::default(),
            committed: Counts::default(),
            redos: 0,
            stalled: None,
            outbox: None,
            failure: None,
        }
    }

    /// A live view of what has been read.
    pub fn tally(&self) -> Tally {
        self.tally.clone()
    }

    /// The columns that the user gave a type and that no record has had.
    pub fn unused_types(&self) -> Vec<&str> {
        self.tally.unused(self.records.types())
    }

    /// Does what [`run`](crate::run) does, once. When `stop` resolves, a continuous run takes what
    /// waits in the pipe and commits all that the spool holds, and a bounded one fails.
    ///
    /// On the way to a bucket, a continuous run keeps its encoded objects in the spool too, in half
    /// of its space, so that a later process resumes an upload that was cut off.
    pub async fn run(
        &mut self,
        destination: &Place,
        settings: &Settings,
        stop: impl Future<Output = ()>,
    ) -> Result<Summary> {
        self.is_continuous = settings.continuous.is_some();
        let stopper = self.spool.stopper();
        let stop = async move {
            stop.await;
            stopper.drain();
        };
        if self.is_continuous {
            let destination = self.route(destination)?;
            let mut feed = source::Feed(self);
            let outcome = tokio::select! {
                outcome = crate::run(&mut feed, &destination, settings, pending()) => outcome,
                never = async { stop.await; pending().await } => never,
            };
            self.spool.close();
            let summary = outcome.map_err(|error| self.advise(error))?;
            return self.failure.take().map_or(Ok(summary), |failure| {
                Err(failure.context("what came before this is committed"))
            });
        }
        self.spool.left().iter().try_for_each(Segment::remove)?;
        let outcome = crate::run(&mut source::Feed(self), destination, settings, stop).await;
        self.spool.close();
        self.segments.iter().chain(&self.finished).try_for_each(Segment::remove).and(outcome)
    }

    /// The destination, with its staging folder in the spool if it is in a bucket.
    fn route(&mut self, destination: &Place) -> Result<Place> {
        if destination.store.bucket().is_none() {
            return Ok(destination.clone());
        }
        let staging = Place { name: destination.folder() + STAGING_FOLDER, ..destination.clone() };
        let outbox = Arc::new(Outbox::new(&staging, &self.spool.folder().join("outbox"))?);
        self.spool.set_limit(self.spool.limit() / 2);
        self.outbox = Some((outbox.clone(), 0));
        Ok(Place { store: outbox, name: destination.name.clone() })
    }

    /// Says where the records are that `error` kept from their commit, and how to go on.
    fn advise(&self, error: Error) -> Error {
        let waiting = self.finished.iter().chain(&self.segments).find(|it| it.size() > 0);
        let Some(folder) = waiting.map(|segment| segment.folder().display()) else { return error };
        let advice = match error.kind() {
            ErrorKind::Data | ErrorKind::Drift => {
                "meets this again: pass it --rejects LOCATION to set bad records aside, or move \
                 that folder away to go on without it"
            }
            _ => "delivers it",
        };
        let message =
            format!("{error}; what was read stays in {folder}, and the next start {advice}");
        Error::new(error.kind(), message)
    }
}

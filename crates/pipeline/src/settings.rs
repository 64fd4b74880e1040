use std::time::Duration;

use bucketline_core::{Error, Location, Result, refuse_faults};
use bucketline_executor::Action;
use bucketline_sink::{Encoding, Mode};
use bucketline_store::{Connection, Connector, Place};

use crate::{Rejecting, State};

/// What a run writes, and when it commits.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The format, the partition, the run's id and the size of objects.
    pub sink: bucketline_sink::Settings,
    /// Where the job keeps its state. Without it, a run needs only permission to create objects,
    /// and a second run writes the records again.
    pub state: Option<State>,
    /// Commits a write at each of these boundaries, rather than once at the end. It needs state.
    pub continuous: Option<Boundaries>,
    /// Keeps what the source could not read. Without it, that stops the run.
    pub rejects: Option<Rejecting>,
    /// Done to each object before the manifest is written, which names it where it ends up.
    pub after_write: Option<Action>,
    /// Gets a `gcs-object-written` event for each committed object: a folder, a file or `-`.
    pub events: Option<Location>,
    /// Opens the locations that actions and events name. By default, one with default settings.
    pub connector: Option<Connector>,
}

/// A continuous run commits as soon as one of these is reached.
#[derive(Clone, Copy, Debug)]
pub struct Boundaries {
    /// The stored bytes of the write's largest object: 1000 MB by default.
    pub size: u64,
    /// The time since its first record: 300 seconds by default.
    pub age: Duration,
    /// The time since its last record: 60 seconds by default.
    pub idle: Duration,
    /// The number of its records: none by default.
    pub records: Option<u64>,
}

impl Default for Boundaries {
    fn default() -> Self {
        let (age, idle) = (Duration::from_secs(300), Duration::from_secs(60));
        Self { size: 1_000_000_000, age, idle, records: None }
    }
}

impl Settings {
    /// Finds what is wrong with writing to `destination` like this. It sends no request.
    pub fn check(&self, destination: &Place) -> Result<()> {
        self.sink.check(destination)?;
        let roll = self.continuous.unwrap_or_default();
        if let Some(action) = &self.after_write {
            action.check(&*destination.store).map_err(|error| error.context("--after-write"))?;
        }
        let rejects = self.rejects.as_ref().map(|rejecting| &rejecting.place);
        let rejects_file = rejects.and_then(|place| Encoding::from_name(&place.name));
        let events_object = matches!(&self.events, Some(Location::Gcs { name, .. }) if Encoding::from_name(name).is_some());
        let faults = [
            (
                self.after_write.as_ref().is_some_and(Action::is_delete),
                "--after-write cannot be rm: that would delete what the run delivers",
            ),
            (
                rejects.is_some_and(|place| place.folder_uri() == destination.folder_uri()),
                "--rejects needs a folder of its own, not the destination",
            ),
            (
                rejects_file.is_some() && self.state.is_some(),
                "with state, --rejects needs a folder",
            ),
            (
                rejects_file.is_some_and(|file| !file.format().writes_json()),
                "--rejects are written as JSON",
            ),
            (
                events_object && self.state.is_some(),
                "with state, --events in a bucket needs a folder",
            ),
            (self.continuous.is_some() && self.state.is_none(), "a continuous run needs --state"),
            (
                self.state.is_some() && self.sink.mode == Mode::OneFile,
                "one file is written once, with no state: --state and --run-id need a folder",
            ),
            (roll.size == 0 || roll.size > 5_000_000_000_000, "--roll-size is from 1 byte to 5TB"),
            (roll.age.is_zero(), "--roll-age must be more than zero"),
            (roll.idle.is_zero(), "--roll-idle must be more than zero"),
            (roll.records == Some(0), "--roll-records must be more than zero"),
        ];
        refuse_faults(faults)
    }

    /// Finds what keeps several shards from writing like this.
    pub fn check_sharded(&self) -> Result<()> {
        let fault = if self.sink.mode == Mode::OneFile {
            "shards cannot share one file: with --shard, the destination is a folder"
        } else if self.continuous.is_none() && self.sink.run.is_none() {
            "the shards of a bounded run need a --run-id, the same for all of them"
        } else if self.state.is_none() {
            "shards need a --state, the same for all of them"
        } else {
            return Ok(());
        };
        Err(Error::config(fault))
    }

    pub(crate) fn connector(&self) -> Result<Connector> {
        self.connector.clone().map_or_else(|| Connector::new(Connection::default()), Ok)
    }

    /// Opens the folder `uri`, which the rejects of this run or of an earlier one go to.
    pub(crate) fn open(&self, uri: &str) -> Result<Place> {
        match &self.rejects {
            Some(Rejecting { place, .. }) if place.folder_uri() == uri => Ok(place.clone()),
            _ => self.connector()?.open(&uri.parse()?),
        }
    }
}

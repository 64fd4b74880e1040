use std::time::Duration;

use bucketline_core::{Error, Result};
use bucketline_sink::Mode;
use bucketline_store::Place;

use crate::State;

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
        let faults = [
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
        faults.into_iter().find(|(found, _)| *found).map_or(Ok(()), |(_, f)| Err(Error::config(f)))
    }
}

use std::time::Duration;

use jiff::Timestamp;

/// The server's time: the real one or a frozen one, plus what tests have added.
#[derive(Default)]
pub(crate) struct Clock {
    pub frozen: Option<Timestamp>,
    pub ahead: Duration,
}

impl Clock {
    /// The time in whole milliseconds, as GCS keeps it.
    pub fn now(&self) -> Timestamp {
        let now = later(self.frozen.unwrap_or_else(Timestamp::now), self.ahead);
        Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now)
    }
}

pub(crate) const WEEK: Duration = Duration::from_secs(7 * 24 * 3600);

pub(crate) fn later(time: Timestamp, by: Duration) -> Timestamp {
    time.checked_add(by).unwrap_or(Timestamp::MAX)
}

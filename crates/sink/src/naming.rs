//! What names draw on besides the records: the time, and the flat layout's counter.

use std::{
    fmt,
    sync::{Arc, Mutex},
};

use bucketline_layout::Id;
use jiff::Timestamp;

use crate::shared::lock;

/// Tells a sink the time. The default is the system's.
#[derive(Clone)]
pub struct Clock(Arc<dyn Fn() -> Timestamp + Send + Sync>);

impl Clock {
    /// A clock that asks `now`.
    pub fn new(now: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self(Arc::new(now))
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.0()
    }
}

impl Default for Clock {
    fn default() -> Self {
        Self::new(Timestamp::now)
    }
}

impl fmt::Debug for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Clock")
    }
}

/// The UUID and the counter in the names of the flat layout: `<stem>_part-<uuid>-<n>.json`.
///
/// The writes of a continuous run, which follow one another, count on through clones of one
/// series. Any other write has a UUID of its own, and counts from zero.
#[derive(Clone, Debug, Default)]
pub struct Series(Arc<Mutex<Option<(Id, u64)>>>);

impl Series {
    /// The id of the first write, and the number of the next object.
    pub(crate) fn next(&self) -> Option<(Id, u64)> {
        lock(&self.0).clone()
    }

    pub(crate) fn advance(&self, start: Id, next: u64) {
        *lock(&self.0) = Some((start, next));
    }
}

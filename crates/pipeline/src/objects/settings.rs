use std::time::Duration;

use bucketline_reader::{Order, Settings, Shard};
use bucketline_schema::{OnDrift, Overrides};

use super::{AfterRead, Following, OnChange};

/// How [`Objects`](super::Objects) reads.
#[derive(Clone, Debug)]
pub struct Reading {
    /// How objects are fetched and decoded.
    pub records: Settings,
    /// The types that the user asked for.
    pub overrides: Overrides,
    /// The order of the objects.
    pub order: Order,
    /// Ends after this many records.
    pub limit: Option<u64>,
    /// Ends after this many objects.
    pub max_objects: Option<u64>,
    /// Where there is state, reads only what it does not have as read. On by default.
    pub incremental: bool,
    /// What a new generation of such an object means.
    pub on_change: OnChange,
    /// Never ends, and looks for new objects this often. While none come, the wait grows by a
    /// tenth of the quiet time, to at most twelve times this.
    pub watch: Option<Duration>,
    /// In a continuous job, what becomes of values that depart from the published types. With
    /// `None`, each write has types of its own.
    pub on_drift: Option<OnDrift>,
    /// What to do with each object once all its records are committed.
    pub after_read: Option<AfterRead>,
    /// Fails if there is no object to read.
    pub fail_if_empty: bool,
    /// Asks a feed for new objects, rather than listing.
    pub following: Option<Following>,
    /// Reads only this share of the objects. With `on_drift`, all shards keep to one schema.
    pub shard: Option<Shard>,
}

impl Default for Reading {
    fn default() -> Self {
        Self {
            records: Settings::default(),
            overrides: Overrides::default(),
            order: Order::default(),
            limit: None,
            max_objects: None,
            incremental: true,
            on_change: OnChange::default(),
            watch: None,
            on_drift: None,
            after_read: None,
            fail_if_empty: false,
            following: None,
            shard: None,
        }
    }
}

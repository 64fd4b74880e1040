use std::{path::Path, time::Duration};

use bucketline_core::{Error, Result};
use bucketline_layout::resource_of;
use bucketline_reader::{Finder, Order, Settings, Shard};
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

impl Reading {
    /// A source with no name under it is an empty folder, unless it can only be a slip.
    pub(super) fn judge_empty(&self, finder: &Finder, has_state: bool) -> Result<()> {
        let place = finder.place();
        let uri = place.uri();
        let names_file =
            !place.name.is_empty() && resource_of(&uri) != resource_of(&format!("{uri}/"));
        let no_folder = place.store.bucket().is_none() && !Path::new(&uri).exists();
        // A job that remembers may have archived its file, or may be waiting for it.
        let is_slip = if names_file { !has_state } else { no_folder };
        if is_slip && self.watch.is_none() {
            return Err(Error::not_found(format!(
                "{uri} does not exist{}",
                if uri.contains('*') {
                    ": names are literal, and patterns go in --glob"
                } else {
                    ""
                }
            )));
        }
        if self.watch.is_none() && !has_state {
            tracing::warn!("there is nothing in {uri}");
        }
        Ok(())
    }
}

use std::{num::NonZeroU64, time::Duration};

use super::Control;

/// Things that GCS may do, but does not always. All start off.
impl Control {
    /// Delays every request by this long.
    pub fn set_latency(&self, latency: Duration) {
        self.state().settings.latency = latency;
    }

    /// Caps each connection at this many bytes a second, in each direction. Zero lifts the cap.
    pub fn set_bandwidth(&self, bytes_per_second: u64) {
        self.state().settings.bandwidth = NonZeroU64::new(bytes_per_second);
    }

    /// Gives at most this many objects, log entries or messages at once, whatever the client asks.
    pub fn short_pages(&self, entries: usize) {
        self.state().settings.page_limit = Some(entries.max(1));
    }

    /// Sends an empty page, with a token, before each page of objects or log entries.
    pub fn empty_pages(&self, on: bool) {
        self.state().settings.empty_pages = on;
    }

    /// Answers 429 to a second change of one name within a second.
    pub fn throttle_writes(&self, on: bool) {
        self.state().settings.throttle_writes = on;
    }

    /// Checks a resumable upload's preconditions only when it is finalized, not also at its start.
    pub fn late_preconditions(&self, on: bool) {
        self.state().settings.late_preconditions = on;
    }

    /// Makes each call of a rewrite copy this many bytes, and hand out a token for the rest.
    pub fn set_rewrite_step(&self, bytes: u64) {
        self.state().settings.rewrite_step = Some(bytes.max(1));
    }
}

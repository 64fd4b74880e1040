use std::{num::NonZeroU64, time::Duration};

use jiff::Timestamp;

use super::Control;
use crate::access::Binding;

/// The clock. It dates objects and decides expiry, throttling and quotas, but not latency.
impl Control {
    /// The server's time.
    pub fn now(&self) -> Timestamp {
        self.state().clock.now()
    }

    /// Moves the clock forward.
    pub fn advance_clock(&self, by: Duration) {
        self.state().clock.ahead += by;
    }

    /// Stops the clock at `time`. From then on only [`Control::advance_clock`] moves it.
    pub fn freeze_clock(&self, time: Timestamp) {
        let clock = &mut self.state().clock;
        (clock.frozen, clock.ahead) = (Some(time), Duration::ZERO);
    }
}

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

/// Permissions, by their IAM names such as `storage.objects.list`, or `*` for all. Everything
/// starts allowed, and a later call overrides an earlier one.
impl Control {
    /// Denies a permission everywhere.
    pub fn deny(&self, permission: &str) {
        self.bind(permission, None, false);
    }

    /// Grants a permission everywhere.
    pub fn allow(&self, permission: &str) {
        self.bind(permission, None, true);
    }

    /// Denies all permissions but these.
    pub fn allow_only(&self, permissions: &[&str]) {
        self.deny("*");
        permissions.iter().for_each(|permission| self.allow(permission));
    }

    /// Denies a permission on the names that start with `prefix`. An empty one means the bucket.
    pub fn deny_under(&self, permission: &str, bucket: &str, prefix: &str) {
        self.bind(permission, Some((bucket.into(), prefix.into())), false);
    }

    /// Grants a permission on the names that start with `prefix`. As with an IAM condition, a
    /// prefix that is not empty grants no listing and does not show in `testIamPermissions`.
    pub fn allow_under(&self, permission: &str, bucket: &str, prefix: &str) {
        self.bind(permission, Some((bucket.into(), prefix.into())), true);
    }

    fn bind(&self, permission: &str, scope: Option<(String, String)>, allowed: bool) {
        let binding = Binding { permission: permission.into(), scope, allowed };
        self.state().access.bindings.push(binding);
    }
}

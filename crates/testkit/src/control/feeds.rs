use std::time::Duration;

use super::{Control, must};
use crate::{PROJECT, feeds::pubsub::Subscription};

/// Change feeds. They report every later change of an object, also one made through `Control`.
impl Control {
    /// Switches on a bucket's Data Access audit log, in [`PROJECT`].
    #[track_caller]
    pub fn enable_audit_log(&self, bucket: &str) {
        let mut state = self.state();
        must(state.bucket(bucket));
        state.audit_log.buckets.insert(bucket.into());
    }

    /// Makes the entries written from now on appear this long after their timestamp.
    pub fn delay_log_entries(&self, delay: Duration) {
        self.state().audit_log.delay = delay;
    }

    /// Sets how many calls of `entries:list` a minute allows. The default is Google's 60.
    pub fn set_log_quota(&self, calls_per_minute: usize) {
        self.state().audit_log.quota = calls_per_minute;
    }

    /// Subscribes to a bucket's notifications, and gives the subscription's full name,
    /// `projects/test-project/subscriptions/<id>`.
    #[track_caller]
    pub fn create_subscription(&self, id: &str, bucket: &str) -> String {
        let mut state = self.state();
        must(state.bucket(bucket));
        let name = format!("projects/{PROJECT}/subscriptions/{id}");
        state.pubsub.subscriptions.insert(name.clone(), Subscription::new(bucket));
        name
    }

    /// How many messages of a subscription, given by its full name, are not yet acknowledged.
    #[track_caller]
    pub fn unacknowledged(&self, subscription: &str) -> usize {
        must(self.state().pubsub.subscription(subscription)).unacknowledged()
    }

    /// Ends the deadline of all pulled messages, so that the next pull gives them again.
    #[track_caller]
    pub fn redeliver(&self, subscription: &str) {
        must(self.state().pubsub.subscription(subscription)).reclaim(jiff::Timestamp::MAX);
    }

    /// Publishes each notification twice, with different message ids.
    pub fn duplicate_notifications(&self, on: bool) {
        self.state().pubsub.duplicates = on;
    }
}

use std::time::Duration;

use jiff::Timestamp;

use super::Control;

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

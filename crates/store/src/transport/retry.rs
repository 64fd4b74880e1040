//! How often, and how soon, to try again.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use bucketline_core::{Error, ErrorKind, Result};

const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// The retries that one operation has left.
#[derive(Clone, Debug)]
pub(crate) struct Retries {
    limit: u32,
    interval: Duration,
    used: u32,
    /// Counts the retries of all operations.
    total: Arc<AtomicU64>,
}

impl Retries {
    pub fn new(limit: u32, interval: Duration, total: Arc<AtomicU64>) -> Self {
        Self { limit, interval, used: 0, total }
    }

    /// Waits before the next attempt, or gives `error` back if it is final or no retry is left.
    pub async fn after(&mut self, error: Error) -> Result<()> {
        if error.kind() != ErrorKind::Unavailable {
            return Err(error);
        }
        if self.used >= self.limit {
            let message = format!("{error} (retries: {}; see --max-retries)", self.used);
            return Err(Error::unavailable(message));
        }
        let wait = self.wait(fastrand::f64());
        tracing::debug!("retrying in {wait:.1?}: {error}");
        self.used += 1;
        self.total.fetch_add(1, Ordering::Relaxed);
        tokio::time::sleep(wait).await;
        Ok(())
    }

    /// Restores all retries, because bytes have moved.
    pub fn renew(&mut self) {
        self.used = 0;
    }

    /// Between half and all of the doubled interval, as `jitter` goes from 0 to 1.
    fn wait(&self, jitter: f64) -> Duration {
        let doubled = self.interval.saturating_mul(2u32.saturating_pow(self.used));
        let half = doubled.min(LONGEST_WAIT.max(self.interval)) / 2;
        half.saturating_add(half.mul_f64(jitter))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_a_ceiling() {
        let cases = [
            (100, 0, 0.0, 50),
            (100, 0, 1.0, 100),
            (100, 3, 0.5, 600),
            (100, 900, 1.0, 10_000),
            (60_000, 4, 1.0, 60_000),
        ];
        for (interval, used, jitter, expected) in cases {
            let fresh = Retries::new(10, Duration::from_millis(interval), Arc::default());
            assert_eq!(Retries { used, ..fresh }.wait(jitter).as_millis(), expected);
        }
    }
}

use std::time::Duration;

/// How long requests took, from their first byte to the head of the answer or to their failure.
/// Each retry counts as a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Latencies {
    /// For each of [`Self::BOUNDS`], the requests that took no longer.
    pub within: [u64; Self::BOUNDS.len()],
    /// All requests.
    pub count: u64,
    /// The time that they took together.
    pub sum: Duration,
}

impl Latencies {
    /// The times by which requests are counted.
    pub const BOUNDS: [Duration; 10] = {
        const fn ms(count: u64) -> Duration {
            Duration::from_millis(count)
        }
        [
            ms(10),
            ms(25),
            ms(50),
            ms(100),
            ms(250),
            ms(500),
            ms(1000),
            ms(2500),
            ms(10_000),
            ms(60_000),
        ]
    };

    #[cfg(feature = "gcs")]
    pub(crate) fn add(&mut self, time: Duration) {
        for (count, bound) in self.within.iter_mut().zip(Self::BOUNDS) {
            *count += u64::from(time <= bound);
        }
        self.count += 1;
        self.sum += time;
    }
}

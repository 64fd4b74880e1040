//! When to compress the bytes that wait, and what they will come to.

/// The first waves are small, so that the compression ratio is known early.
const FIRST: u64 = 16 << 10;
/// The most that waits for each core.
const SHARE: u64 = 512 << 10;

/// What the bytes that were compressed so far tell of the next.
pub(crate) struct Waves {
    consumed: u64,
    /// Stored bytes for each plain one, in the latest wave.
    ratio: f64,
}

impl Waves {
    /// Assumes `ratio` until one is measured.
    pub(crate) fn new(ratio: f64) -> Self {
        Self { consumed: 0, ratio }
    }

    /// The plain bytes of all waves.
    pub(crate) fn consumed(&self) -> u64 {
        self.consumed
    }

    pub(crate) fn is_due(&self, waiting: usize) -> bool {
        waiting as u64 >= self.consumed.clamp(FIRST, SHARE * rayon::current_num_threads() as u64)
    }

    /// Takes note of a wave that turned `plain` bytes into `stored` ones.
    pub(crate) fn note(&mut self, plain: usize, stored: u64) {
        if plain as u64 >= FIRST {
            self.ratio = stored as f64 / plain as f64;
        }
        self.consumed += plain as u64;
    }

    pub(crate) fn stored_size(&self, waiting: usize) -> u64 {
        (waiting as f64 * self.ratio) as u64
    }
}

//! Whether a dictionary pays, judged while it grows.

use crate::parquet::packing::width_of;

/// The values that are looked up between two judgements.
pub(super) const STEP: usize = 256;
/// Fewer values of a long column may have no repeat by chance.
const TELLING_VALUES: usize = 768;
/// The most values and bytes of a dictionary.
const MOST_VALUES: f64 = 131_072.0;
const MOST_BYTES: usize = 2 << 20;
/// The values that a column is expected to have at least, if it has more than one page.
const EXPECTED_VALUES: usize = 16_384;

/// A dictionary after some look-ups.
pub(super) struct Growth {
    pub seen: usize,
    pub distinct: usize,
    pub bytes: usize,
    /// All the values of the column, if they are known.
    pub total: Option<usize>,
}

impl Growth {
    /// Against plain values. A few repeats at the start of a long column mean many later, so it
    /// has only to grow no faster than it would with random draws from the most values.
    pub(super) fn pays(&self) -> bool {
        let most = match self.total {
            Some(total) => total as f64 * 0.6,
            None => MOST_VALUES,
        };
        let expected = most * (1.0 - (-(self.seen as f64) / most).exp());
        let is_early = self.total.is_none() && self.seen < TELLING_VALUES;
        (is_early || self.distinct as f64 <= expected) && self.bytes <= MOST_BYTES
    }

    /// Against deltas of `bits` a value, which are faster and so may take a fifth more.
    pub(super) fn beats(&self, bits: f64) -> bool {
        let values = self.total.unwrap_or(self.seen.max(EXPECTED_VALUES));
        let own = width_of(self.distinct as u64) as f64 + (8 * self.bytes) as f64 / values as f64;
        own * 1.2 < bits
    }
}

//! The least and the greatest of strings or binary values.

use parquet::{data_type::ByteArray, file::statistics::ValueStatistics};

use super::plain::{Plain, Text};

/// Longer bounds are shortened to this.
const BOUND_BYTES: usize = 64;

#[derive(Default)]
pub(super) struct Bounds(Option<[Bound; 2]>);

struct Bound {
    /// A number that is no less than that of any value that sorts before.
    rank: u128,
    /// Up to one byte more than is stored.
    start: Vec<u8>,
}

fn start(text: Text<'_>) -> &[u8] {
    &text.from[..text.length.min(BOUND_BYTES + 1)]
}

impl Bounds {
    pub(super) fn widen(&mut self, values: &Plain) {
        let bound =
            |text: Text| Bound { rank: text.start().swap_bytes(), start: start(text).into() };
        let Some(first) = values.iter().next() else { return };
        let [least, most] = self.0.get_or_insert_with(|| [bound(first), bound(first)]);
        for text in values.iter() {
            let rank = text.start().swap_bytes();
            if rank <= least.rank && start(text) < &least.start[..] {
                *least = bound(text);
            }
            if rank >= most.rank && start(text) > &most.start[..] {
                *most = bound(text);
            }
        }
    }

    pub(super) fn statistics(&self, is_utf8: bool, nulls: u64) -> ValueStatistics<ByteArray> {
        let new = |least, most| ValueStatistics::new(least, most, None, Some(nulls), false);
        let is_exact = |bound: &Bound| bound.start.len() <= BOUND_BYTES;
        let bounded = self.0.as_ref().and_then(|[least, most]| {
            let [lower, upper] = [least, most].map(|bound| shortened(&bound.start, is_utf8));
            let upper = if is_exact(most) { upper.to_vec() } else { above(upper, is_utf8)? };
            let bounds = new(Some(lower.to_vec().into()), Some(upper.into()));
            Some(bounds.with_min_is_exact(is_exact(least)).with_max_is_exact(is_exact(most)))
        });
        bounded.unwrap_or(new(None, None))
    }
}

/// The part of a bound that is stored, in whole characters.
fn shortened(bound: &[u8], is_utf8: bool) -> &[u8] {
    let short = &bound[..bound.len().min(BOUND_BYTES)];
    match str::from_utf8(short) {
        Err(error) if is_utf8 => &short[..error.valid_up_to()],
        _ => short,
    }
}

/// A short value above all that start with `short`, if there is one.
fn above(short: &[u8], is_utf8: bool) -> Option<Vec<u8>> {
    if let (true, Ok(text)) = (is_utf8, str::from_utf8(short)) {
        let mut letters = text.char_indices().rev();
        let (at, next) = letters.find_map(|(at, it)| Some((at, (it..=char::MAX).nth(1)?)))?;
        return Some(format!("{}{next}", &text[..at]).into_bytes());
    }
    let at = short.iter().rposition(|&byte| byte < u8::MAX)?;
    Some([&short[..at], &[short[at] + 1]].concat())
}

//! The records that every way writes.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch, StringArray};
use serde::Serialize;

#[derive(Serialize)]
pub struct Event {
    id: i64,
    user_id: i64,
    session: String,
    event: &'static str,
    path: String,
    amount: Option<f64>,
    duration_ms: i64,
    ok: bool,
}

pub fn generate(rows: u32, seed: u64) -> Vec<Event> {
    const KINDS: [&str; 6] = ["page_view", "click", "scroll", "search", "login", "checkout"];
    let mut random = fastrand::Rng::with_seed(seed);
    let event = |id| {
        let mut skewed = |limit: usize| (limit as f64 * random.f64().powi(3)) as usize;
        Event {
            id,
            user_id: skewed(1_000_000) as i64,
            event: KINDS[skewed(KINDS.len())],
            path: format!("/products/item-{}", skewed(50_000)),
            duration_ms: skewed(3000) as i64,
            amount: Some(skewed(50_000) as f64 / 100.0).filter(|_| random.u8(..10) > 0),
            session: format!("s{:028x}", random.u128(..1 << 112)),
            ok: random.u8(..20) > 0,
        }
    };
    (0..i64::from(rows)).map(event).collect()
}

/// What a program without Bucketline writes by hand for each of its types.
pub fn to_batch(events: &[Event]) -> Result<RecordBatch> {
    let numbers =
        |of: fn(&Event) -> i64| Arc::new(Int64Array::from_iter_values(events.iter().map(of)));
    let texts =
        |of: fn(&Event) -> &str| Arc::new(StringArray::from_iter_values(events.iter().map(of)));
    let columns: [(_, ArrayRef); _] = [
        ("id", numbers(|it| it.id)),
        ("user_id", numbers(|it| it.user_id)),
        ("session", texts(|it| &it.session)),
        ("event", texts(|it| it.event)),
        ("path", texts(|it| &it.path)),
        ("amount", Arc::new(events.iter().map(|it| it.amount).collect::<Float64Array>())),
        ("duration_ms", numbers(|it| it.duration_ms)),
        ("ok", Arc::new(events.iter().map(|it| Some(it.ok)).collect::<BooleanArray>())),
    ];
    Ok(RecordBatch::try_from_iter_with_nullable(columns.map(|(name, it)| (name, it, true)))?)
}

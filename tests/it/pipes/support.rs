use std::ops::Range;

use serde_json::Value;

use crate::{
    harness::{Process, World, eventually},
    support::{self, records},
};

/// A record for each id, about 100 bytes long.
pub fn lines(ids: Range<u64>) -> String {
    ids.map(|id| format!("{{\"id\":{id},\"pad\":\"{id:080}\"}}\n")).collect()
}

/// The records of each NDJSON object that a plain glob finds below `location`, oldest first.
pub fn objects(world: &World, location: &str) -> Vec<Vec<Value>> {
    let names = world.names(location).into_iter().filter(|name| name.ends_with(".ndjson"));
    names.map(|name| records(world, &format!("{location}/{name}"))).collect()
}

/// The `id` of each of those records, sorted.
pub fn ids(world: &World, location: &str) -> Vec<u64> {
    let mut ids = support::ids(&objects(world, location).concat());
    ids.sort_unstable();
    ids
}

#[track_caller]
pub fn assert_ids(world: &World, location: &str, expected: Range<u64>) {
    let ids = ids(world, location);
    assert!(ids.iter().copied().eq(expected.clone()), "{} ids, not {expected:?}", ids.len());
}

/// The size and the end of each piece of input in the spools below `folder`.
pub fn pieces(world: &World, folder: &str) -> Vec<(u64, u64)> {
    let piece = |name: String| {
        let start: u64 = name.rsplit('/').next().filter(|it| it.len() == 20)?.parse().ok()?;
        let size = world.path(&format!("{folder}/{name}")).metadata().ok()?.len();
        Some((size, start + size))
    };
    world.names(folder).into_iter().filter_map(piece).collect()
}

/// Waits until a spool below `folder` has recorded `size` bytes, and ends the process there.
pub fn kill_at(world: &World, process: Process, folder: &str, size: usize) {
    eventually(|| pieces(world, folder).iter().any(|&(_, end)| end == size as u64));
    process.kill();
}

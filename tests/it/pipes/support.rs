use std::ops::Range;

use rustix::process::Signal;
use serde_json::Value;

use crate::harness::{Process, World, eventually};

/// A record for each id, about 100 bytes long.
pub fn lines(ids: Range<u64>) -> String {
    ids.map(|id| format!("{{\"id\":{id},\"pad\":\"{id:080}\"}}\n")).collect()
}

/// The records of each NDJSON object that a plain glob finds below `location`, oldest first.
pub fn objects(world: &World, location: &str) -> Vec<Vec<Value>> {
    let names = world.names(location).into_iter().filter(|name| name.ends_with(".ndjson"));
    let parse = |line: &str| serde_json::from_str(line).unwrap();
    names
        .map(|name| world.text(&format!("{location}/{name}")).lines().map(parse).collect())
        .collect()
}

/// The `id` of each of those records, sorted.
pub fn ids(world: &World, location: &str) -> Vec<u64> {
    let records = objects(world, location).into_iter().flatten();
    let mut ids: Vec<_> = records.map(|record| record["id"].as_u64().unwrap()).collect();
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
pub fn kill_at(world: &World, mut process: Process, folder: &str, size: usize) {
    eventually(|| pieces(world, folder).iter().any(|&(_, end)| end == size as u64));
    process.signal(Signal::KILL);
    process.child().wait().unwrap();
}

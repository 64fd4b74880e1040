//! Partitions from records, the flat layout, rollover, and the library's appender.

mod appender;
mod flat;
mod keys;
mod rollover;
mod spill;

use serde_json::Value;

use crate::{
    harness::World,
    support::{entries, ndjson},
};

/// The folder of each data object under `root`, in name order.
fn folders(world: &World, root: &str) -> Vec<String> {
    let data = world.names(root).into_iter().filter(|name| !name.starts_with('_'));
    data.map(|name| name.rsplit_once('/').unwrap().0.to_owned()).collect()
}

fn lines(rows: impl IntoIterator<Item = Value>) -> String {
    ndjson(&Vec::from_iter(rows))
}

/// The lines that `cat` prints, sorted.
fn cat(world: &World, source: &str) -> Vec<String> {
    let output = world.run(&format!("cat {source}")).ok();
    let mut lines: Vec<_> = output.stdout.lines().map(String::from).collect();
    lines.sort();
    lines
}

//! Partitions from records, the flat layout, rollover, and the library's appender.

mod appender;
mod flat;
mod keys;
mod rollover;
mod spill;

use std::time::Duration;

use bucketline::{
    pipeline::{Boundaries, Claim, Place, Settings, State},
    sink,
};

use crate::{harness::World, support::entries};

/// The folder of each data object under `root`, in name order.
fn folders(world: &World, root: &str) -> Vec<String> {
    let data = world.names(root).into_iter().filter(|name| !name.starts_with('_'));
    data.map(|name| name.rsplit_once('/').unwrap().0.to_owned()).collect()
}

/// The lines that `cat` prints, sorted.
fn cat(world: &World, source: &str) -> Vec<String> {
    let output = world.run(&format!("cat {source}")).ok();
    let mut lines: Vec<_> = output.stdout.lines().map(String::from).collect();
    lines.sort();
    lines
}

fn open(world: &World, path: &str) -> Place {
    Place::open(world.path(path).to_str().unwrap()).unwrap()
}

fn continuous(world: &World, sink: sink::Settings, boundaries: Boundaries) -> Settings {
    let claim = Claim { purpose: "test".into(), lease: Duration::from_secs(15) };
    let state = Some(State { place: open(world, "state"), claim });
    Settings { sink, state, continuous: Some(boundaries), ..Settings::default() }
}

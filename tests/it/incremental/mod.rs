//! Jobs with state: each record lands once, whatever happens to the process or its sources.

mod cat;
mod changes;
mod feeds;
mod gc;
mod kills;
mod positions;
mod rolling;
mod state;
mod types;

use std::{ops::Range, thread};

use bucketline_testkit::{Gate, Kind};
use serde_json::Value;

use crate::{
    harness::{Invocation, Output, Process, World, eventually},
    support::{committed, ids},
};

const LAKE: &str = "gs://lake/out";
/// From bucket to bucket, with state in a folder, which never has to wait for a lease.
const JOB: &str = "run gs://raw/in gs://lake/out --state state --json";
/// The same job with state in a bucket.
const BUCKET_JOB: &str = "run gs://raw/in gs://lake/out --state gs://raw/state --lease 2s --json";

fn csv(ids: Range<u64>) -> String {
    ids.fold("id,label\n".into(), |text, id| text + &format!("{id},row {id}\n"))
}

/// Stores a CSV file of these records in the job's source.
fn add(world: &World, name: &str, ids: Range<u64>) {
    world.put(&format!("gs://raw/in/{name}"), csv(ids));
}

/// The binary, with `args` split at the spaces outside single quotes.
fn command(world: &World, args: &str) -> Invocation {
    let words = args.split('\'').enumerate().flat_map(|(at, part)| match at % 2 {
        0 => part.split_whitespace().collect(),
        _ => vec![part],
    });
    words.fold(world.command(""), Invocation::arg)
}

fn job(world: &World, flags: &str) -> Output {
    command(world, &format!("{JOB} {flags}")).run()
}

/// Runs the job, which must succeed, and gives the number of records that it wrote.
#[track_caller]
fn written(world: &World, flags: &str) -> u64 {
    job(world, flags).ok().json()["rows_written"].as_u64().unwrap()
}

fn watch(world: &World, flags: &str) -> Process {
    world.command(&format!("{JOB} --watch --poll 50ms {flags}")).spawn()
}

/// How often the job's source has been listed.
fn listings(world: &World) -> usize {
    world.server.requests_of(Kind::List).iter().filter(|request| request.name == "in/").count()
}

/// Kills the process once a request waits at `gate`. It says whether one did before its end.
fn kill_at(world: &World, args: &str, gate: &Gate) -> bool {
    let mut process = command(world, args).spawn();
    eventually(|| gate.held() > 0 || process.child().try_wait().unwrap().is_some());
    process.kill();
    world.server.clear_faults();
    gate.held() > 0
}

/// Checks that the manifests and the objects both hold just these records, in this order, and that
/// nothing else is there.
#[track_caller]
fn assert_landed(world: &World, destination: &str, expected: impl IntoIterator<Item = u64>) {
    assert_eq!(ids(&committed(world, destination)), Vec::from_iter(expected));
}

/// The records of each committed write, oldest first.
fn writes(world: &World, destination: &str) -> Vec<u64> {
    let rows = |manifest: &Value| {
        let entries = manifest["resources"].as_array().unwrap();
        entries.iter().map(|entry| entry["rows"].as_u64().unwrap()).sum()
    };
    world.manifests(destination).iter().map(rows).collect()
}

/// Runs all cases at once, since they mostly wait. A failure names its case as its thread.
fn at_once<C: std::fmt::Debug + Send, T: Send>(
    cases: impl IntoIterator<Item = C>,
    test: impl Fn(C) -> T + Sync,
) -> Vec<T> {
    thread::scope(|scope| {
        let start = |case| {
            let named = thread::Builder::new().name(format!("{case:?}"));
            named.spawn_scoped(scope, || test(case)).unwrap()
        };
        let threads: Vec<_> = cases.into_iter().map(start).collect();
        threads.into_iter().map(|thread| thread.join().expect("a case failed")).collect()
    })
}

//! Jobs with state: each record lands once, whatever happens to the process or its sources.

mod cat;
mod changes;
mod feeds;
mod gc;
mod kills;
mod positions;
mod repairs;
mod retries;
mod rolling;
mod state;
mod state_commands;
mod types;

use std::{ops::Range, thread};

use bucketline_testkit::Gate;

use crate::{
    harness::{Invocation, Output, Process, World},
    support::{committed, ids, writes},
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

/// [`Invocation::kill_at`], after which the server has no faults left for the next start.
fn kill_at(world: &World, args: &str, gate: &Gate) -> bool {
    let was_reached = command(world, args).kill_at(gate);
    world.server.clear_faults();
    was_reached
}

/// Checks that the manifests and the objects both hold just these records, in this order, and that
/// nothing else is there.
#[track_caller]
fn assert_landed(world: &World, destination: &str, expected: impl IntoIterator<Item = u64>) {
    assert_eq!(ids(&committed(world, destination)), Vec::from_iter(expected));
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

//! What tests in several files need.

mod checks;
mod inputs;
mod outputs;

use std::{fs::File, time::UNIX_EPOCH};

use bucketline_testkit::{Kind, Request};

pub use self::{checks::*, inputs::*, outputs::*};
use crate::harness::{Output, World, eventually, split};

/// Keeps the waits between retries short.
pub const QUICK: &str = "--retry-interval 1ms";

pub const KMS_KEY: &str = "projects/p/locations/eu/keyRings/r/cryptoKeys/k";

/// Runs `test` with a source and a destination folder: first local ones, then ones in buckets.
pub fn everywhere(test: impl Fn(&World, &str, &str)) {
    for (source, destination) in [("in", "out"), ("gs://raw/in", "gs://lake/out")] {
        println!("from {source} to {destination}");
        test(&World::new(), source, destination);
    }
}

/// Runs `args`, and checks that a late value made the run start again. With more threads it would
/// read further ahead, and might see that value in time.
#[track_caller]
pub fn run_with_redo(world: &World, args: &str) -> Output {
    world.command(args).env("RAYON_NUM_THREADS", "1").run().ok().says("afresh")
}

/// How the product names `location`.
pub fn uri(world: &World, location: &str) -> String {
    match location.starts_with("gs://") {
        true => location.into(),
        false => world.path("").canonicalize().unwrap().join(location).display().to_string(),
    }
}

pub fn remove(world: &World, location: &str) {
    match split(location) {
        Some((bucket, name)) => world.server.delete(bucket, name),
        None => std::fs::remove_file(world.path(location)).unwrap(),
    }
}

/// Makes a local file as old as can be.
pub fn backdate(world: &World, path: &str) {
    File::open(world.path(path)).unwrap().set_modified(UNIX_EPOCH).unwrap();
}

/// The requests that have listed the source `in/`.
pub fn listings(world: &World) -> Vec<Request> {
    world.server.requests_of(Kind::List).into_iter().filter(|it| it.name == "in/").collect()
}

/// Waits until a watch has read all that is there, which it has once it lists again.
pub fn await_reading(world: &World) {
    let before = listings(world).len();
    eventually(|| listings(world).len() > before + 2);
}

//! What tests in several files need.

mod checks;
mod inputs;
mod outputs;

pub use self::{checks::*, inputs::*, outputs::*};
use crate::harness::{Output, World, split};

/// Keeps the waits between retries short.
pub const QUICK: &str = "--retry-interval 1ms";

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

//! Overlapping owners of one job, on a paused clock, with faults drawn from a seed.
//!
//! `BUCKETLINE_SEEDS=0..10000` chooses the seeds. A seed fixes all draws, but not the timing of the
//! decoding threads, so a failure also prints the requests that led to it.

mod bucket;
mod process;
mod sources;
mod world;

use std::{ops::Range, time::Duration};

use bucketline_core::{ErrorKind, Result};
use bucketline_pipeline::{Boundaries, Claim, Settings, State, leftovers, run};
use jiff::Timestamp;
use tokio::{
    task::JoinSet,
    time::{sleep, timeout},
};

use self::{
    process::{LONGEST, Process},
    sources::{Files, Queue, Simulated},
    world::World,
};

const SOURCE: &str = "in/";
const DESTINATION: &str = "out/";
const OWNERS: usize = 8;

/// One start of the job. It watches for `lifetime`, or else ends with its input.
async fn own<S: Simulated>(world: World, name: String, lifetime: Option<Duration>) -> Result<()> {
    let process = Process::new(&world, name.clone());
    let claim = Claim { purpose: "simulate".into(), lease: Duration::from_secs(2) };
    let (age, idle) = (world.up_to(12), world.up_to(6));
    let records = Some(world.lock().random.u64(1..16));
    let settings = Settings {
        state: Some(State { place: process.place("state"), claim }),
        continuous: Some(Boundaries { records, age, idle, ..Boundaries::default() }),
        ..Settings::default()
    };
    let (mut source, lake) =
        (S::open(&world, &process, lifetime.is_some()), process.place(DESTINATION));
    let stop = sleep(lifetime.unwrap_or(Duration::MAX));
    let outcome = process.run(run(&mut source, &lake, &settings, stop)).await;
    let outcome = outcome.map(|outcome| outcome.map(drop));
    world.lock().note(format!("{name} ended: {outcome:?}"));
    outcome.unwrap_or(Ok(()))
}

/// Deletes all that `gc` would if every object were old.
async fn collect_garbage(process: Process) -> Result<()> {
    let lake = process.place(DESTINATION);
    for object in leftovers(&lake, Timestamp::MAX).await? {
        lake.store.delete(&object.name, object.generation).await?;
    }
    Ok(())
}

async fn live<S: Simulated>(world: &World) -> Result<(), String> {
    let mut tasks = JoinSet::new();
    for number in 0..OWNERS {
        S::produce(&mut world.lock());
        let lifetime = Some(world.up_to(20)).filter(|_| world.lock().random.bool());
        tasks.spawn_local(own::<S>(world.clone(), format!("owner {number}"), lifetime));
        let gc = Process::new(world, format!("gc {number}"));
        for step in 0..4 {
            sleep(world.up_to(4)).await;
            S::produce(&mut world.lock());
            if let Some(gc) = (step == number % 4).then(|| gc.clone()) {
                let work = async move { gc.run(collect_garbage(gc.clone())).await };
                tasks.spawn_local(async { work.await.unwrap_or(Ok(())) });
            }
        }
    }
    let mut errors: Vec<_> = tasks.join_all().await.into_iter().filter_map(Result::err).collect();
    errors.retain(|error| !matches!(error.kind(), ErrorKind::Unavailable | ErrorKind::Busy));

    world.lock().fault_rate = 0.0;
    sleep(3 * LONGEST).await;
    errors.extend(own::<S>(world.clone(), "the last owner".into(), None).await.err());
    let verdict = world.lock().judge().err();
    let faults: Vec<_> = verdict.into_iter().chain(errors.iter().map(|e| e.to_string())).collect();
    if faults.is_empty() { Ok(()) } else { Err(faults.join("; ")) }
}

/// What went wrong with this seed, if anything, and the requests that led to it.
fn simulate<S: Simulated>(seed: u64, fenced: bool) -> Option<(String, String)> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    tokio::task::LocalSet::new().block_on(&runtime.unwrap(), async {
        let world = World::new(seed, fenced);
        let outcome = timeout(Duration::from_secs(3600), live::<S>(&world)).await;
        let fault = outcome.unwrap_or_else(|_| Err("the job never ended".into())).err()?;
        Some((fault, world.lock().trace.join("\n")))
    })
}

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("BUCKETLINE_SEEDS") else { return 0..150 };
    let (first, end) = text.split_once("..").expect("BUCKETLINE_SEEDS is written 0..10000");
    first.parse().unwrap()..end.parse().unwrap()
}

fn check<S: Simulated>() {
    for seed in seeds() {
        let outcome = std::panic::catch_unwind(|| simulate::<S>(seed, true));
        if let Some((fault, trace)) = outcome.unwrap_or(Some(("a panic".into(), String::new()))) {
            panic!("{trace}\n\nBUCKETLINE_SEEDS={seed}..{}: {fault}", seed + 1);
        }
    }
}

#[test]
fn each_record_of_a_queue_lands_once() {
    check::<Queue>();
}

#[test]
fn each_record_of_changing_objects_lands_once() {
    check::<Files>();
}

#[test]
fn without_the_fence_records_land_twice() {
    for simulate in [simulate::<Queue>, simulate::<Files>] {
        let mut faults = (0..150).filter_map(|seed| simulate(seed, false));
        assert!(faults.any(|(fault, _)| fault.contains("landed twice")));
    }
}

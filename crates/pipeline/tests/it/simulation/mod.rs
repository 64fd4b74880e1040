//! Overlapping owners of one job, on a paused clock, with faults drawn from a seed.
//!
//! `BUCKETLINE_SEEDS=0..10000` chooses the seeds. A seed fixes all draws, but not the timing of the
//! decoding threads, so a failure also prints the requests that led to it.

mod bucket;
mod process;
mod sources;

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use bucketline_core::{ErrorKind, Result};
use bucketline_pipeline::{Boundaries, Claim, Settings, State, leftovers, run};
use bucketline_store::Depth;
use fastrand::Rng;
use jiff::Timestamp;
use serde_json::Value;
use tokio::{
    task::JoinSet,
    time::{Instant, sleep, timeout},
};

use self::{
    bucket::Bucket,
    process::{Fate, LONGEST, Process},
    sources::{Files, Queue, Simulated},
};

const SOURCE: &str = "in/";
const DESTINATION: &str = "out/";
const OWNERS: usize = 8;

#[derive(Clone, Debug)]
struct World(Arc<Mutex<Shared>>);

#[derive(Debug)]
struct Shared {
    bucket: Bucket,
    random: Rng,
    /// The share of requests that meet a fault.
    fault_rate: f64,
    /// The ids in each version of each input, oldest first.
    inputs: BTreeMap<String, Vec<Vec<String>>>,
    began: Instant,
    trace: Vec<String>,
}

impl World {
    fn new(seed: u64, fenced: bool) -> Self {
        let mut random = Rng::with_seed(seed);
        // With the bucket's clock far behind, every lease looks over and live owners are displaced.
        let created = Timestamp::from_second(if random.u8(..4) == 0 { 0 } else { 1 << 36 });
        Self(Arc::new(Mutex::new(Shared {
            bucket: Bucket::new(created.unwrap(), fenced),
            fault_rate: [0.01, 0.04, 0.1][random.usize(..3)],
            random,
            inputs: BTreeMap::new(),
            began: Instant::now(),
            trace: Vec::new(),
        })))
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap()
    }

    fn apply<T>(&self, what: &str, request: &impl Fn(&mut Bucket) -> Result<T>) -> Result<T> {
        let mut shared = self.lock();
        let outcome = request(&mut shared.bucket);
        shared.note(format!("{what}: {:?}", outcome.as_ref().map(drop).map_err(|e| e.kind())));
        outcome
    }

    fn up_to(&self, seconds: u64) -> Duration {
        Duration::from_millis(self.lock().random.u64(1..seconds * 1000))
    }
}

impl Shared {
    fn note(&mut self, line: String) {
        self.trace.push(format!("{:>8.3} {line}", self.began.elapsed().as_secs_f64()));
    }

    /// The fate of a request, its latency, and the length of a pause or a delay.
    fn draw(&mut self) -> (Fate, Duration, Duration) {
        let fault =
            self.random.choice(Fate::FAULTS).filter(|_| self.random.f64() < self.fault_rate);
        let latency = Duration::from_millis(self.random.u64(1..200));
        (fault.unwrap_or(Fate::Served), latency, LONGEST.mul_f64(self.random.f64()))
    }

    fn names(&self, folder: &str) -> BTreeSet<String> {
        let prefix = format!("{DESTINATION}{folder}");
        self.bucket.list(&prefix, Depth::Recursive).into_iter().map(|info| info.name).collect()
    }

    /// The JSON values in an object, or none if it is gone.
    fn values(&self, name: &str) -> Vec<Value> {
        let bytes = self.bucket.head(name).map(|info| self.bucket.read(&info).unwrap());
        let bytes = bytes.unwrap_or_default();
        serde_json::Deserializer::from_slice(&bytes).into_iter().map(Result::unwrap).collect()
    }

    /// The names that the manifests list.
    fn listed(&self) -> impl DoubleEndedIterator<Item = String> {
        let manifests = self.names("_runs/").into_iter().flat_map(|name| self.values(&name));
        let entries =
            manifests.flat_map(|manifest| manifest["resources"].as_array().unwrap().clone());
        entries.map(|entry| entry["key"].as_str().unwrap().to_owned())
    }

    fn ids_in(&self, names: impl IntoIterator<Item = String>) -> Vec<String> {
        let records = names.into_iter().flat_map(|name| self.values(&name));
        records.map(|record| record["id"].as_str().unwrap().to_owned()).collect()
    }

    /// An input's last version must be there whole. Of a replaced one, any first part may be.
    fn judge(&self) -> Result<(), String> {
        let visible = &self.names("") - &self.names("_");
        let mut found = BTreeSet::new();
        if let Some(id) =
            self.ids_in(visible.clone()).iter().find(|id| !found.insert((*id).clone()))
        {
            return Err(format!("{id} landed twice"));
        }
        for versions in self.inputs.values() {
            for (version, ids) in versions.iter().enumerate() {
                let landed = ids.iter().filter(|id| found.contains(*id)).count();
                let owed = if version + 1 == versions.len() { ids.len() } else { landed };
                if let Some(id) = ids[..owed].iter().find(|id| !found.contains(*id)) {
                    return Err(format!("{id} was lost"));
                }
            }
        }
        let mut listed: Vec<_> = self.listed().collect();
        listed.sort();
        if !listed.iter().eq(&visible) {
            return Err(format!("the manifests list {listed:?}, but there are {visible:?}"));
        }
        self.names("_tmp/").first().map_or(Ok(()), |name| Err(format!("{name} was left behind")))
    }
}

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

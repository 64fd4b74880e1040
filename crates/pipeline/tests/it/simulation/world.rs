//! What all processes share: the bucket, the draws, the input that was made, and the verdict on it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use bucketline_core::Result;
use bucketline_store::Depth;
use fastrand::Rng;
use jiff::Timestamp;
use serde_json::Value;
use tokio::time::Instant;

use super::{
    DESTINATION,
    bucket::Bucket,
    process::{Fate, LONGEST},
};

#[derive(Clone, Debug)]
pub struct World(Arc<Mutex<Shared>>);

#[derive(Debug)]
pub struct Shared {
    pub bucket: Bucket,
    pub random: Rng,
    /// The share of requests that meet a fault.
    pub fault_rate: f64,
    /// The ids in each version of each input, oldest first.
    pub inputs: BTreeMap<String, Vec<Vec<String>>>,
    began: Instant,
    pub trace: Vec<String>,
}

impl World {
    pub fn new(seed: u64, fenced: bool) -> Self {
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

    pub fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap()
    }

    pub fn apply<T>(&self, what: &str, request: &impl Fn(&mut Bucket) -> Result<T>) -> Result<T> {
        let mut shared = self.lock();
        let outcome = request(&mut shared.bucket);
        shared.note(format!("{what}: {:?}", outcome.as_ref().map(drop).map_err(|e| e.kind())));
        outcome
    }

    pub fn up_to(&self, seconds: u64) -> Duration {
        Duration::from_millis(self.lock().random.u64(1..seconds * 1000))
    }
}

impl Shared {
    pub fn note(&mut self, line: String) {
        self.trace.push(format!("{:>8.3} {line}", self.began.elapsed().as_secs_f64()));
    }

    /// The fate of a request, its latency, and the length of a pause or a delay.
    pub fn draw(&mut self) -> (Fate, Duration, Duration) {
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
    pub fn listed(&self) -> impl DoubleEndedIterator<Item = String> {
        let manifests = self.names("_runs/").into_iter().flat_map(|name| self.values(&name));
        let entries =
            manifests.flat_map(|manifest| manifest["resources"].as_array().unwrap().clone());
        entries.map(|entry| entry["key"].as_str().unwrap().to_owned())
    }

    pub fn ids_in(&self, names: impl IntoIterator<Item = String>) -> Vec<String> {
        let records = names.into_iter().flat_map(|name| self.values(&name));
        records.map(|record| record["id"].as_str().unwrap().to_owned()).collect()
    }

    /// An input's last version must be there whole. Of a replaced one, any first part may be.
    pub fn judge(&self) -> Result<(), String> {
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

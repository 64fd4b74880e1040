use std::{
    collections::{BTreeMap, HashMap},
    num::NonZeroU64,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use jiff::Timestamp;

use crate::{
    Object, Request,
    access::{self, Access},
    auth::tokens::Tokens,
    clock::{Clock, later},
    fault::Faults,
    feeds::{self, Change, logging::AuditLog, pubsub::PubSub},
    storage::{bucket::Bucket, conditions::Conditions, copy::Rewrite, resumable::Uploads},
    wire::{Outcome, Refusal},
};

/// Locks a mutex even if a failing test panicked while holding it.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The behaviours that tests switch on.
#[derive(Default)]
pub(crate) struct Settings {
    pub latency: Duration,
    pub bandwidth: Option<NonZeroU64>,
    pub log_off: bool,
    pub page_limit: Option<usize>,
    pub empty_pages: bool,
    pub throttle_writes: bool,
    pub late_preconditions: bool,
    pub rewrite_step: Option<u64>,
}

impl Settings {
    pub fn page_size(&self, wanted: usize) -> usize {
        self.page_limit.map_or(wanted, |limit| limit.min(wanted))
    }
}

/// All that the server knows. One lock guards it, so each request is atomic.
#[derive(Default)]
pub(crate) struct State {
    pub url: String,
    pub settings: Settings,
    pub clock: Clock,
    pub access: Access,
    pub tokens: Tokens,
    pub faults: Faults,
    pub log: Vec<Request>,
    pub in_flight: usize,
    pub most_in_flight: usize,
    pub buckets: BTreeMap<String, Bucket>,
    pub uploads: Uploads,
    pub rewrites: HashMap<String, Rewrite>,
    pub audit_log: AuditLog,
    pub pubsub: PubSub,
    last_writes: HashMap<(String, String), Timestamp>,
    ids: u64,
}

impl State {
    pub fn record(&mut self, request: &Request) {
        if !self.settings.log_off {
            self.log.push(request.clone());
        }
    }

    /// A number of 16 digits that is unique, but as often below the last one as above it.
    pub fn next_id(&mut self) -> u64 {
        const SPAN: u64 = 1 << 49;
        const ODD_STEP: u64 = SPAN / 1000 * 618 + 1;
        self.ids = (self.ids + ODD_STEP) % SPAN;
        1_000_000_000_000_000 + self.ids
    }

    pub fn bucket(&self, name: &str) -> Outcome<&Bucket> {
        self.buckets.get(name).ok_or_else(Refusal::no_bucket)
    }

    pub fn bucket_mut(&mut self, name: &str) -> Outcome<&mut Bucket> {
        self.buckets.get_mut(name).ok_or_else(Refusal::no_bucket)
    }

    /// The given generation of an object, or else its live one.
    pub fn object(&self, bucket: &str, name: &str, generation: Option<u64>) -> Outcome<&Object> {
        self.bucket(bucket)?.find(name, generation).ok_or_else(|| no_object(bucket, name))
    }

    /// Checks that a client may write `object` over what stands under its name.
    pub fn check_write(&self, object: &Object, conditions: &Conditions) -> Outcome<()> {
        let existing = self.bucket(&object.bucket)?.find(&object.name, None);
        conditions.check_write(existing)?;
        match existing {
            Some(_) => self.access.require(access::DELETE, &object.bucket, &object.name),
            None => Ok(()),
        }
    }

    /// Counts a client's change against the limit of one a second for each name.
    pub fn throttle(&mut self, bucket: &str, name: &str) -> Outcome<()> {
        if !self.settings.throttle_writes {
            return Ok(());
        }
        let (now, key) = (self.clock.now(), (bucket.to_owned(), name.to_owned()));
        if self.last_writes.get(&key).is_some_and(|last| now < later(*last, Duration::from_secs(1)))
        {
            let message = format!(
                "The object {bucket}/{name} exceeded the rate limit for object mutation operations."
            );
            return Err(Refusal::new(429, "rateLimitExceeded", message));
        }
        self.last_writes.insert(key, now);
        Ok(())
    }

    /// A client's write: checked, throttled, then stored.
    pub fn write(&mut self, object: Object, conditions: &Conditions) -> Outcome<Object> {
        self.check_write(&object, conditions)?;
        self.throttle(&object.bucket, &object.name)?;
        self.store(object, self.clock.now())
    }

    /// Makes `object` the live generation of its name.
    pub fn store(&mut self, mut object: Object, created: Timestamp) -> Outcome<Object> {
        object.generation = self.next_id();
        object.metageneration = 1;
        (object.created, object.updated, object.deleted) = (created, created, None);
        let now = self.clock.now();
        let bucket = self.bucket_mut(&object.bucket)?;
        bucket.apply_defaults(&mut object);
        let replaced = bucket.remove(&object.name, None, now);
        bucket.insert(object.clone());
        let overwrote = replaced.as_ref().map(|replaced| replaced.generation);
        feeds::announce(self, &object, Change::Created { overwrote });
        if let Some(replaced) = replaced {
            let overwritten_by = Some(object.generation);
            feeds::announce(self, &replaced, Change::Removed { overwritten_by });
        }
        Ok(object)
    }

    /// Deletes the given generation for good, or else retires the live one.
    pub fn remove(&mut self, bucket: &str, name: &str, generation: Option<u64>) -> Outcome<()> {
        let now = self.clock.now();
        let removed = self.bucket_mut(bucket)?.remove(name, generation, now);
        let removed = removed.ok_or_else(|| no_object(bucket, name))?;
        feeds::announce(self, &removed, Change::Removed { overwritten_by: None });
        Ok(())
    }

    /// Replaces a generation's metadata with that of `object`.
    pub fn update(&mut self, mut object: Object) -> Outcome<Object> {
        object.metageneration += 1;
        object.updated = self.clock.now();
        self.bucket_mut(&object.bucket)?.insert(object.clone());
        feeds::announce(self, &object, Change::Updated);
        Ok(object)
    }
}

fn no_object(bucket: &str, name: &str) -> Refusal {
    Refusal::not_found(format!("No such object: {bucket}/{name}"))
}

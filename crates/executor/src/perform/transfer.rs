//! Steps that write a target: `put`, `cp` and `mv`.

use std::{
    fs,
    time::{Duration, Instant},
};

use bucketline_core::{Crc32c, Error, Generation, ObjectInfo, Result};
use bucketline_store::{Condition, CopyOptions, Place, WriteOptions};

use super::{
    ATTEMPTS, Executor, LARGE, Outcome,
    change::pinned,
    landing::{Landing, Spot},
};
use crate::{
    Event, EventType,
    task::{Destination, Source},
};

/// How long the look that a copy takes at its source also serves the delete that follows.
const FRESH_LOOK: Duration = Duration::from_secs(1);

impl Executor {
    pub(super) async fn put(&self, text: &str, to: &Destination) -> Result<Outcome> {
        let place = &self.open(&to.uri)?;
        let (size, crc32c) = (text.len() as u64, Some(Crc32c::of(text.as_bytes())));
        let content = &ObjectInfo { size, crc32c, ..ObjectInfo::default() };
        let options = &WriteOptions {
            content_type: Some("text/plain; charset=utf-8".into()),
            storage_class: to.storage_class.map(|class| class.name().into()),
            metadata: to.metadata.clone(),
            ..WriteOptions::default()
        };
        let landing = Landing { place, to, content, origin: None };
        let event = |object| Event::about(EventType::Created, &*place.store, &object);
        let mut attempt = 1;
        loop {
            let written = match landing.find(!to.is_first_attempt || attempt > 1).await? {
                Spot::Taken => return Err(landing.conflict()),
                Spot::Holds(object) => return Ok(Outcome::AlreadyDone(event(object))),
                Spot::Open(name, _) if self.is_dry_run => Ok(imagined(name, size)),
                Spot::Open(name, condition) => {
                    place.store.put(&name, text.to_owned().into(), condition, options).await
                }
            };
            match written {
                Err(error) if error.is_race() && attempt < ATTEMPTS => attempt += 1,
                written => return written.map(event).map(Outcome::Done),
            }
        }
    }

    pub(super) async fn transfer(
        &self,
        kind: EventType,
        source: &Source,
        to: &Destination,
    ) -> Result<Outcome> {
        let (from, place) = (self.open(&source.uri)?, self.open(&to.uri)?);
        let transfer = Transfer { executor: self, kind, source, to, from, place };
        if transfer.is_onto_itself() {
            return Err(Error::conflict(format!(
                "{} and {} are the same object",
                source.uri, to.uri
            )));
        }
        let mut is_known_vacant = self.is_known_vacant(to) && transfer.is_between_buckets();
        let mut attempt = 1;
        loop {
            let tried = match std::mem::take(&mut is_known_vacant) {
                true => transfer.without_looking().await,
                false => transfer.after_looking(attempt).await?,
            };
            match tried {
                Err(error) if error.is_race() && attempt < ATTEMPTS => attempt += 1,
                tried => return tried,
            }
        }
    }
}

struct Transfer<'a> {
    executor: &'a Executor,
    kind: EventType,
    source: &'a Source,
    to: &'a Destination,
    from: Place,
    place: Place,
}

impl Transfer<'_> {
    /// Copies at once: a listing has shown the target to be free, and the store checks the source.
    async fn without_looking(&self) -> Result<Outcome> {
        let (started, object) = (Instant::now(), self.source.info(&self.from.name));
        let copy = self.copy(&object, self.place.name.clone(), Condition::Absent).await?;
        self.finish(&copy, started.elapsed() > FRESH_LOOK).await
    }

    /// Looks at both ends, then acts. Only the inner error, that of acting, may come of a race.
    async fn after_looking(&self, attempt: usize) -> Result<Result<Outcome>> {
        let Self { source, to, from, place, .. } = self;
        let object = match pinned(from, source).await? {
            Ok(object) => object,
            Err(Outcome::Missing) => return self.without_source().await.map(Ok),
            Err(outcome) => return Ok(Ok(outcome)),
        };
        let landing = Landing { place, to, content: &object, origin: Some(&*from.store) };
        Ok(match landing.find(!to.is_first_attempt || attempt > 1).await? {
            Spot::Taken => return Err(landing.conflict()),
            Spot::Holds(copy) if self.kind == EventType::Copied => {
                Ok(Outcome::AlreadyDone(self.event(&copy)))
            }
            Spot::Holds(copy) => self.finish(&copy, true).await,
            Spot::Open(name, Condition::Absent) if self.is_local_move() => {
                let moved = place.store.rename(&object, &name).await;
                moved.map(|moved| Outcome::Done(self.event(&moved)))
            }
            Spot::Open(name, condition) => match self.copy(&object, name, condition).await {
                Ok(copy) => self.finish(&copy, true).await,
                Err(error) => Err(error),
            },
        })
    }

    /// Looks for what an earlier attempt made of a source that has gone.
    async fn without_source(&self) -> Result<Outcome> {
        let content = &self.source.info(&self.from.name);
        let landing = Landing { place: &self.place, to: self.to, content, origin: None };
        Ok(match landing.find(true).await? {
            Spot::Holds(copy) => Outcome::AlreadyDone(self.event(&copy)),
            _ => Outcome::Missing,
        })
    }

    async fn copy(&self, object: &ObjectInfo, name: String, when: Condition) -> Result<ObjectInfo> {
        if self.executor.is_dry_run {
            return Ok(imagined(name, object.size));
        }
        let _turn = match object.size > LARGE && !self.is_between_buckets() {
            true => Some(self.executor.large_transfers.acquire().await),
            false => None,
        };
        let options = CopyOptions {
            metadata: self.to.metadata.clone(),
            storage_class: self.to.storage_class.map(|class| class.name().into()),
        };
        self.place.store.copy(&*self.from.store, object, &name, when, &options).await
    }

    /// Deletes the source of a move, now that `copy` stands.
    async fn finish(&self, copy: &ObjectInfo, look_first: bool) -> Result<Outcome> {
        let Self { executor, source, from, .. } = self;
        let hindrance = match self.kind {
            EventType::Moved if look_first && let Err(gone) = pinned(from, source).await? => {
                Some(gone)
            }
            EventType::Moved => executor.remove(from, source).await?,
            _ => None,
        };
        Ok(match hindrance {
            Some(Outcome::Replaced) => Outcome::Replaced,
            _ => Outcome::Done(self.event(copy)),
        })
    }

    fn event(&self, copy: &ObjectInfo) -> Event {
        Event::between(self.kind, &self.from, &*self.place.store, copy)
    }

    fn buckets(&self) -> [Option<&str>; 2] {
        [self.from.store.bucket(), self.place.store.bucket()]
    }

    fn is_between_buckets(&self) -> bool {
        self.buckets().iter().all(Option::is_some)
    }

    fn is_local_move(&self) -> bool {
        self.kind == EventType::Moved && self.buckets() == [None, None] && !self.executor.is_dry_run
    }

    /// Links can give one file two names.
    fn is_onto_itself(&self) -> bool {
        let (source, target) = (&self.source.uri, &self.to.uri);
        let real = |path| fs::canonicalize(path).ok();
        source == target
            || self.buckets() == [None, None]
                && real(source).is_some_and(|file| Some(file) == real(target))
    }
}

/// What a dry run would have written.
fn imagined(name: String, size: u64) -> ObjectInfo {
    ObjectInfo { name, size, generation: Generation::default(), ..ObjectInfo::default() }
}

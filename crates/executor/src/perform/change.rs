//! Steps that act on an object where it is.

use bucketline_core::{ObjectInfo, Result};
use bucketline_store::{Condition, CopyOptions, Metadata, Place};

use super::{ATTEMPTS, Executor, Outcome};
use crate::{Event, EventType, StorageClass, subject::live, task::Source};

impl Executor {
    pub(super) async fn delete(&self, source: &Source) -> Result<Outcome> {
        let place = self.open(&source.uri)?;
        let object = match pinned(&place, source).await? {
            Ok(object) => object,
            Err(outcome) => return Ok(outcome),
        };
        let done = Outcome::Done(Event::about(EventType::Deleted, &*place.store, &object));
        Ok(self.remove(&place, source).await?.unwrap_or(done))
    }

    /// Deletes the source's generation. An outcome says why that was not possible.
    pub(super) async fn remove(&self, place: &Place, source: &Source) -> Result<Option<Outcome>> {
        if self.is_dry_run {
            return Ok(None);
        }
        match place.store.delete(&place.name, source.generation).await {
            Ok(()) => Ok(None),
            // GCS also answers with a failed precondition when no generation is live.
            Err(error) if error.is_race() => {
                pinned(place, source).await?.err().map(Some).ok_or(error)
            }
            Err(error) => Err(error),
        }
    }

    pub(super) async fn tag(&self, source: &Source, metadata: &Metadata) -> Result<Outcome> {
        let place = &self.open(&source.uri)?;
        let is_done = |object: &ObjectInfo| {
            object.generation == source.generation && object.has_metadata(metadata)
        };
        let write = |object| async move { place.store.tag(&object, metadata).await };
        self.change(place, source, is_done, write).await
    }

    pub(super) async fn set_class(&self, source: &Source, class: StorageClass) -> Result<Outcome> {
        let place = &self.open(&source.uri)?;
        // A change of class writes a new generation, so a repeat knows its work by the content.
        let is_done = |object: &ObjectInfo| {
            StorageClass::of(object) == Some(class)
                && object.size == source.size
                && source.crc32c.is_none_or(|crc32c| object.crc32c == Some(crc32c))
        };
        let write = |object: ObjectInfo| async move {
            let options =
                CopyOptions { storage_class: Some(class.name().into()), ..<_>::default() };
            let itself = Condition::Matches(object.generation);
            place.store.copy(&*place.store, &object, &object.name, itself, &options).await
        };
        self.change(place, source, is_done, write).await
    }

    /// Reads the object and writes it back, afresh if its metadata changed in between.
    async fn change<Written: Future<Output = Result<ObjectInfo>>>(
        &self,
        place: &Place,
        source: &Source,
        is_done: impl Fn(&ObjectInfo) -> bool,
        write: impl Fn(ObjectInfo) -> Written,
    ) -> Result<Outcome> {
        let event = |object| Event::about(EventType::Changed, &*place.store, &object);
        let mut attempts = 1..ATTEMPTS;
        loop {
            return match live(place).await? {
                None => Ok(Outcome::Missing),
                Some(object) if is_done(&object) => Ok(Outcome::AlreadyDone(event(object))),
                Some(object) if object.generation != source.generation => Ok(Outcome::Replaced),
                Some(object) if self.is_dry_run => Ok(Outcome::Done(event(object))),
                Some(object) => match write(object).await {
                    Err(error) if error.is_race() && attempts.next().is_some() => continue,
                    written => written.map(event).map(Outcome::Done),
                },
            };
        }
    }
}

/// The source as it is now, or the outcome if its generation is no longer live.
pub(super) async fn pinned(place: &Place, source: &Source) -> Result<Result<ObjectInfo, Outcome>> {
    Ok(match live(place).await? {
        Some(object) if object.generation == source.generation => Ok(object),
        Some(_) => Err(Outcome::Replaced),
        None => Err(Outcome::Missing),
    })
}

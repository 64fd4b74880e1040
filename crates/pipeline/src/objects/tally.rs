use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard},
};

use bucketline_core::Generation;
use bucketline_decode::Reject;
use bucketline_reader::{Cursor, Object, Skip, Types};
use bucketline_schema::Chunk;
use jiff::Timestamp;
use serde::Serialize;

use super::discover::Batch;
use crate::{RejectKind, Rejected, Step};

/// What a source has found and read.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Counts {
    /// The objects that were found to read.
    pub objects_found: u64,
    /// Their stored bytes.
    pub bytes_found: u64,
    /// The objects that were read to their end.
    pub objects_read: u64,
    /// Their stored bytes.
    pub bytes_read: u64,
    /// A guess at the stored bytes read of the object after them.
    #[serde(skip)]
    pub bytes_begun: u64,
    /// The records that were read.
    #[serde(skip)]
    pub rows: u64,
    /// The rows among them that have a value in `_rescued`.
    pub rows_rescued: u64,
    /// The last records of pipes that were cut off inside them.
    pub rows_torn: u64,
    /// The records and objects that were rejected.
    #[serde(skip)]
    pub rejected: u64,
    /// The records among those.
    #[serde(skip)]
    pub rejected_rows: u64,
    /// The after-read actions that found their target taken.
    pub after_read_conflicts: u64,
    /// The objects that were left alone since the last full listing began, by reason.
    pub skipped: BTreeMap<Skip, u64>,
    /// The URIs of the objects that vanished before their end was read.
    pub missing: Vec<String>,
}

/// A live view of [`Counts`].
#[derive(Clone, Debug, Default)]
pub struct Tally {
    counts: Arc<Mutex<Counts>>,
    /// For each object in line, last first: the earliest creation time from that object on.
    unread: Arc<Mutex<Vec<Timestamp>>>,
}

impl Tally {
    /// The counts now.
    pub fn counts(&self) -> Counts {
        self.lock().clone()
    }

    fn lock(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().expect("counting does not panic")
    }

    /// When the oldest object was created that has been found, and not yet read to its end.
    pub fn oldest_unread(&self) -> Option<Timestamp> {
        self.unread().last().copied().filter(|created| *created != Timestamp::UNIX_EPOCH)
    }

    fn unread(&self) -> MutexGuard<'_, Vec<Timestamp>> {
        self.unread.lock().expect("counting does not panic")
    }

    pub(super) fn line_up(&self, objects: &[Arc<Object>]) {
        let earliest = objects.iter().rev().scan(Timestamp::MAX, |earliest, object| {
            *earliest = object.info.created.min(*earliest);
            Some(*earliest)
        });
        *self.unread() = earliest.collect();
    }

    /// The first object in line has ended, in whatever way.
    pub(super) fn move_up(&self) {
        self.unread().pop();
    }

    /// The columns that the user gave a type and that no record has had.
    pub(crate) fn unused<'a>(&self, types: &'a Types) -> Vec<&'a str> {
        if self.rows() == 0 { Vec::new() } else { types.unused() }
    }

    pub(crate) fn rows(&self) -> u64 {
        self.lock().rows
    }

    pub(super) fn found(&self, batch: &Batch) {
        let mut counts = self.lock();
        counts.objects_found += batch.objects.len() as u64;
        counts.bytes_found += batch.objects.iter().map(|object| object.info.size).sum::<u64>();
        if batch.begins_listing {
            counts.skipped.clear();
        }
        for (skip, count) in &batch.skipped {
            *counts.skipped.entry(*skip).or_default() += count;
        }
    }

    /// Counts records that were read, and gives the step that hands them on.
    pub(crate) fn sift(
        &self,
        object: &Object,
        chunk: Chunk,
        rejects: Vec<Reject>,
        rescued: u64,
        next: Cursor,
    ) -> Step {
        let mut counts = self.lock();
        counts.rows += chunk.rows() as u64;
        counts.rejected += rejects.len() as u64;
        counts.rejected_rows += rejects.len() as u64;
        counts.rows_rescued += rescued;
        counts.bytes_begun = next.position.offset.min(object.info.size);
        let rejected = rejects.into_iter().map(|it| Rejected::record(object, it)).collect();
        Step::Sifted(object.resource.clone(), Some(chunk), rejected)
    }

    pub(crate) fn torn(&self) {
        self.lock().rows_torn += 1;
    }

    pub(crate) fn rejected(&self, kind: RejectKind) {
        let mut counts = self.lock();
        counts.rejected += 1;
        counts.rejected_rows += u64::from(kind == RejectKind::Record);
    }

    pub(super) fn conflicts(&self, count: u64) {
        self.lock().after_read_conflicts += count;
    }

    pub(crate) fn finished(&self, size: u64) {
        let mut counts = self.lock();
        counts.objects_read += 1;
        counts.bytes_read += size;
        counts.bytes_begun = 0;
    }

    /// Gives the number of missing objects.
    pub(super) fn missing(&self, uri: String, generation: Generation) -> usize {
        tracing::warn!(
            "{uri} (generation {generation}) was deleted or replaced before its end was read"
        );
        let mut counts = self.lock();
        counts.missing.push(uri);
        counts.missing.len()
    }

    /// Takes back what was read since `earlier`, but not what was found.
    pub(crate) fn rewind(&self, earlier: &Counts) {
        let mut counts = self.lock();
        let Counts { objects_found, bytes_found, after_read_conflicts, .. } = *counts;
        let skipped = std::mem::take(&mut counts.skipped);
        *counts =
            Counts { objects_found, bytes_found, after_read_conflicts, skipped, ..earlier.clone() };
    }
}

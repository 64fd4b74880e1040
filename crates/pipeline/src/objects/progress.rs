//! Keeps the backlog and the counts in step with what reading brings.

use bucketline_checkpoint::Ledger;
use bucketline_core::{Error, ObjectInfo, Result};
use bucketline_reader::{Cursor, Event, Object};

use super::{Counts, Entry, Objects, OnChange, backlog::Ending, discover::BATCH, hint};
use crate::{Rejected, Step};

/// A source that keeps replacing its objects must not keep a run from ending.
const MOST_RETRIED: usize = 1000;

impl Objects {
    /// Whether nothing has been handed out since the last commit.
    pub(super) fn is_quiet(&self) -> bool {
        let Counts { rows, rejected, .. } = self.tally.counts();
        (rows, rejected) == (self.committed.rows, self.committed.rejected)
    }

    pub(super) fn on_event(&mut self, event: Event) -> Result<Option<Step>> {
        if !matches!(event, Event::Records { .. }) {
            self.tally.move_up();
        }
        let object = match event {
            Event::Records { object, chunk, rejects, rescued, next } => {
                self.backlog.move_to(next, chunk.rows() > 0);
                return Ok(Some(self.tally.sift(&object, chunk, rejects, rescued, next)));
            }
            Event::Broken(object, cause) => {
                let at = self.backlog.reached().at;
                self.backlog.end(Ending::Broken(at, object.info.crc32c));
                self.tally.rejected(crate::RejectKind::Object);
                self.left.entry(object.resource.clone()).and_modify(|left| *left -= 1);
                let rejected = vec![Rejected::rest(&object, at, &cause)];
                return Ok(Some(Step::Sifted(object.resource.clone(), None, rejected)));
            }
            Event::Finished { object, crc32c } => {
                let after = self.reading.after_read.as_ref();
                let info = ObjectInfo { crc32c, ..object.info.clone() };
                let owed =
                    after.map(|after| after.plan(&self.finders, &hint(&object), info)).transpose();
                let owed = owed.map_err(|error| error.context("--after-read"))?.map(Box::new);
                let consumed = after.is_some_and(|after| after.action.removes_source());
                let torn = self.backlog.reached().torn;
                self.backlog.end(Ending::Finished { crc32c, owed, consumed, torn });
                self.tally.finished(object.info.size);
                object
            }
            Event::Missing(object) => {
                self.on_missing(&object)?;
                object
            }
        };
        let left = self.left.get_mut(&object.resource).map(|left| {
            *left -= 1;
            *left
        });
        Ok(if left == Some(0) {
            Some(Step::Complete(object.resource.clone()))
        } else {
            self.backlog.ended().is_multiple_of(BATCH).then_some(Step::Commit)
        })
    }

    fn on_missing(&mut self, object: &Object) -> Result<()> {
        let (uri, at) = (object.uri(), self.backlog.reached().at);
        if at != Cursor::default() && self.ledger.is_none() {
            return Err(Error::conflict(format!(
                "{uri} was deleted or replaced while it was being read: run again"
            )));
        }
        self.backlog.end(Ending::Missing(at));
        let missing = self.tally.missing(uri, object.info.generation);
        // A new generation is read in its stead, so the resource is not complete yet.
        if missing <= MOST_RETRIED {
            self.urgent.insert(hint(object));
            self.left.remove(&object.resource);
        }
        Ok(())
    }

    /// Reports the half-read generations that vanished while the job was down, and has the others
    /// read first.
    pub(super) async fn check_half_read(&mut self, ledger: &Ledger) -> Result<()> {
        for hint in std::mem::take(&mut self.position.half_read) {
            let mut stores = self.finders.iter().map(|finder| &*finder.place().store);
            let Some(store) = stores.find(|store| store.bucket() == hint.bucket.as_deref()) else {
                continue;
            };
            let uri = store.uri(&hint.name);
            let Some(entry) = ledger.get::<Entry>(&uri).await? else { continue };
            let goes_on = match store.head(&hint.name).await? {
                Some(info) if entry.has_content_of(store, &info).await? => true,
                Some(info) if self.reading.on_change == OnChange::Reread => {
                    entry.place_in(store, &info).await?.is_some()
                }
                _ => false,
            };
            if goes_on {
                self.backlog.recall(uri, &entry);
                self.position.half_read.insert(hint.clone());
                self.urgent.insert(hint);
            } else {
                self.tally.missing(uri, entry.generation);
                self.backlog.note_news();
            }
        }
        self.committed = self.tally.counts();
        Ok(())
    }
}

//! The ways in which reading a segment comes to a halt.

use bucketline_core::{Error, Result};
use bucketline_spool::Ending;

use super::{Piped, view::Rest};
use crate::{RejectKind, Rejected, Step};

impl Piped {
    /// Notes that the first segment has no more records.
    pub(super) fn finish(&mut self) {
        self.progress.is_done = true;
        self.until = None;
        self.tally.finished(self.segments[0].size());
    }

    /// A continuous run commits the end of a segment even without records, so as to free it.
    pub(super) fn after_segment(&self) -> Step {
        if self.is_continuous { Step::Commit } else { Step::End }
    }

    /// All that the spool holds has been read, and it takes no more. Only a commit can help.
    pub(super) fn on_full(&mut self) -> Result<Step> {
        let now = Some((self.progress.clone(), self.segments[0].size()));
        if !self.is_continuous || self.stalled == now {
            return Err(self.too_small());
        }
        self.stalled = now;
        Ok(Step::Commit)
    }

    pub(super) fn too_small(&self) -> Error {
        Error::unavailable(if self.is_continuous {
            "the spool is full and holds no whole record (Parquet counts as one): raise --spool-limit"
        } else {
            "the spool is full, and a bounded run frees it only at its end, so nothing was \
             committed: raise --spool-limit to the size of the whole input, uncompressed"
        })
    }

    /// The segment ends short of its producer's end, so what follows its last boundary is torn.
    pub(super) fn on_cut(&mut self) -> Result<Step> {
        if let Some(Ending::Failed(failure)) = self.segments[0].ending() {
            self.failure = Some(failure);
        }
        if !self.is_continuous {
            return Err(self.failure.take().unwrap_or_else(crate::run::stopped));
        }
        let offset = self.progress.offset();
        let rest = Rest::of(&self.segments[0], offset)?;
        if rest.has_no_record(offset, &self.reading.records.decode) {
            self.finish();
            return Ok(Step::Commit);
        }
        self.tally.torn();
        let cause = Error::data("the last record is torn: the job was stopped before its end came");
        self.set_aside(&rest, &cause, RejectKind::Record)
    }

    /// Nothing past this place can be read, so a producer that still runs is given up.
    pub(super) fn on_broken(&mut self, cause: Error) -> Result<Step> {
        if !self.is_continuous {
            return Err(cause);
        }
        if self.segments[0].ending().is_none() {
            self.spool.close();
        }
        let is_ours = !self.spool.left().iter().any(|it| it.name() == self.segments[0].name());
        if is_ours && self.segments[0].ending() != Some(Ending::Whole) {
            self.failure = Some(cause.clone());
        }
        let rest = Rest::of(&self.segments[0], self.progress.offset())?;
        self.set_aside(&rest, &cause, RejectKind::Object)
    }

    /// Keeps `rest` as a reject, or in a file if it cannot be one, and finishes the segment.
    fn set_aside(&mut self, rest: &Rest, cause: &Error, kind: RejectKind) -> Result<Step> {
        let is_rejected = self.reading.records.decode.rejects;
        if is_rejected && rest.is_complete() {
            tracing::warn!("{cause}");
        } else {
            let path = self.segments[0].set_aside(self.progress.offset())?;
            tracing::warn!("{cause}; the {} bytes are kept in {}", rest.size, path.display());
        }
        self.finish();
        if !is_rejected {
            return Ok(Step::Commit);
        }
        self.tally.rejected(kind);
        let rejected = Rejected::rest(&self.object, self.progress.cursor, cause);
        let rejected = Rejected { kind, ..rejected.with_raw(&rest.start) };
        Ok(Step::Sifted(self.object.resource.clone(), None, vec![rejected]))
    }
}

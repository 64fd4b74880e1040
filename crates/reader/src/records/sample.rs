//! Learns the columns of a resource from the blocks in the window.

use bucketline_core::Result;
use bucketline_schema::Shape;

use super::{Records, Slot, Stage};

impl Records {
    /// One step towards the first columns of the resource in front.
    pub(super) async fn sample(&mut self) {
        let first = self.front().object.clone();
        let is_other =
            |slot: &Slot| matches!(slot, Slot::Block(w) if w.object.resource != first.resource);
        let complete = self.pieces.is_none()
            || first.store.is_none() // A pipe may be slow: use what has come.
            || self.weight >= self.settings.sample
            || self.window.back().is_some_and(is_other);
        if !complete {
            return self.receive().await;
        }
        let mut room = self.settings.sample.max(1);
        let sampled = self.window.iter().take_while(|slot| {
            let fits = room > 0 && !is_other(slot);
            room = room.saturating_sub(slot.weight());
            fits
        });
        let blocks = sampled.filter_map(|slot| match slot {
            Slot::Block(work) => Some(work.block.clone()),
            Slot::End(_) => None,
        });
        let typed = blocks.filter(|block| self.types.is_typed(block, &self.settings)).collect();
        self.front().stage = Stage::Observing(self.types.observe(typed));
    }

    pub(super) fn observed(&mut self, shape: Result<Shape>) -> Result<()> {
        let work = self.front();
        (work.stage, work.is_observed) = (Stage::Waiting, true);
        let resource = work.object.resource.clone();
        match shape {
            Ok(shape) => self.types.widen(&resource, shape).map(|()| self.decode_afresh(&resource)),
            Err(error) => self.fail(error),
        }
    }
}

//! An owner's writes of the head: paced, and each on the condition that the last still stands.

use std::time::Duration;

use bucketline_core::{Error, ErrorKind, Result};
use bucketline_store::{Condition, Place};
use tokio::time::{Instant, sleep_until};

use super::busy;
use crate::head::{self, Head};

#[derive(Debug)]
pub(super) struct Writer {
    pub place: Place,
    pub head: Head,
    pub token: String,
    pub writes: u64,
    pub condition: Condition,
    pub gap: Duration,
    pub next_write: Instant,
}

impl Writer {
    pub async fn write(&mut self, head: Head) -> Result<()> {
        loop {
            if self.next_write > Instant::now() {
                sleep_until(self.next_write).await;
            }
            self.writes += 1;
            let write_id = format!("{}-{}", self.token, self.writes);
            let outcome = head::swap(&self.place, head.encode(), self.condition, write_id).await;
            self.next_write = Instant::now() + self.gap;
            match outcome {
                Ok(object) => {
                    self.condition = Condition::Matches(object.generation);
                    self.head = head;
                    return Ok(());
                }
                Err(error) if error.kind() == ErrorKind::Conflict => self.catch_up(error).await?,
                Err(error) => return Err(error),
            }
        }
    }

    /// After a conflict: carries on only if it was a write of ours that had seemed to fail.
    async fn catch_up(&mut self, conflict: Error) -> Result<()> {
        let stored = head::load(&self.place).await?;
        let now =
            stored.as_ref().map_or(Condition::Absent, |s| Condition::Matches(s.object.generation));
        if now == self.condition {
            return Err(conflict); // The bucket refused for a reason of its own.
        }
        match stored.map(|stored| stored.head) {
            Some(Ok(Head { owner: Some(owner), .. })) if owner.token == self.token => {
                self.condition = now;
                Ok(())
            }
            _ => Err(busy()),
        }
    }
}

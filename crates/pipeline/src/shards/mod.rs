//! What the shards of a job agree on: their number, their run and their columns.

mod manifest;
mod overview;

use std::hash::{BuildHasher, RandomState};

use bucketline_checkpoint::{Claim, Shared};
use bucketline_core::{Error, Result};
use bucketline_layout::Id;
use bucketline_reader::{Published, Shard, Types};
use bucketline_schema::Columns;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(crate) use self::manifest::complete;
pub use self::overview::{ShardsOverview, checkpoints};
use crate::{Source, State};

/// The value that all shards share.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Record {
    shards: u32,
    purpose: String,
    /// The id of the continuous run.
    run: Id,
    /// The latest bounded run, and when its first shard began.
    bounded: Option<(Id, Timestamp)>,
    /// These only ever grow at their ends. Each committed object has a prefix of them.
    published: Published,
}

/// One shard's link to the others of its job.
#[derive(Clone, Debug)]
pub struct Shards {
    shard: Shard,
    shared: Shared,
    /// As it was last seen.
    record: Record,
}

impl Shards {
    /// If `source` is a shard, enters it in the job at `state`, as a part of the run `bounded` if
    /// there is one. Gives the state that this process is to own.
    pub(crate) async fn enter(
        source: &mut impl Source,
        state: &State,
        bounded: Option<&Id>,
    ) -> Result<(State, Option<Self>)> {
        let Some(shard) = source.shard() else { return Ok((state.clone(), None)) };
        let (shared, now) = (Shared::new(&state.place), Timestamp::now());
        let fresh = Record {
            shards: shard.count(),
            purpose: state.claim.purpose.clone(),
            run: Id::staged(now, RandomState::new().hash_one(())),
            bounded: bounded.map(|run| (run.clone(), now)),
            published: Published::new(),
        };
        let admit = |found: Option<Record>| found.unwrap_or_else(|| fresh.clone()).admit(&fresh);
        let record = shared.update(admit).await?;
        let claim =
            Claim { purpose: format!("{}, shard {shard}", record.purpose), ..state.claim.clone() };
        let own = State { place: shared.member(shard.index()), claim };
        let shards = Self { shard, shared, record };
        source.join(shards.clone());
        Ok((own, Some(shards)))
    }

    pub(crate) fn shard(&self) -> Shard {
        self.shard
    }

    /// The id of the continuous run.
    pub(crate) fn run(&self) -> &Id {
        &self.record.run
    }

    /// When the bounded run began, which all its shards show in their names.
    pub(crate) fn started(&self) -> Option<Timestamp> {
        self.record.bounded.as_ref().map(|(_, started)| *started)
    }

    /// The columns that the shards had agreed on when this one last looked.
    pub fn published(&self) -> &Published {
        &self.record.published
    }

    /// Says whether records may be committed with these `columns`: for each resource, they or the
    /// agreed ones are a prefix of the other. If so, the longer ones are agreed from now on.
    pub async fn agree(&mut self, columns: &Published) -> Result<bool> {
        if !self.record.covers(columns) {
            let was = &self.record;
            let extend = |found: Option<Record>| {
                let reset = || Error::conflict("the state was reset while this shard was running");
                Ok(found.filter(|it| it.run == was.run).ok_or_else(reset)?.extended(columns))
            };
            self.record = self.shared.update(extend).await?;
        }
        Ok(self.record.covers(columns))
    }

    /// Fits `types` to the agreed columns and has the result agreed, before a write is redone with
    /// them. So no other shard can cause a second redo.
    pub(crate) async fn settle(&mut self, types: &mut Types) -> Result<()> {
        loop {
            let all = types.all().map(|(name, columns)| (name.clone(), columns.clone())).collect();
            let is_agreed = self.agree(&all).await?;
            types.adopt(self.published())?;
            if is_agreed {
                return Ok(());
            }
        }
    }
}

impl Record {
    /// Lets in a shard that would have made the record `fresh`.
    fn admit(mut self, fresh: &Self) -> Result<Self> {
        if self.purpose != fresh.purpose {
            return Err(Error::config(format!(
                "this state belongs to the shards of another job ({}), not to this one ({}): give \
                 each job a --state of its own",
                self.purpose, fresh.purpose
            )));
        }
        if self.shards != fresh.shards {
            return Err(Error::config(format!(
                "this job has {0} shards, not {1}, and another split would read objects again: \
                 pass --shard I/{0}",
                self.shards, fresh.shards
            )));
        }
        if let Some((run, _)) = &fresh.bounded
            && self.bounded.as_ref().is_none_or(|(last, _)| last != run)
        {
            self.bounded.clone_from(&fresh.bounded);
        }
        Ok(self)
    }

    fn covers(&self, columns: &Published) -> bool {
        columns.iter().all(|(resource, ours)| {
            self.published.get(resource).is_some_and(|agreed| is_prefix(ours, agreed))
        })
    }

    /// Takes those of `columns` that carry on from the agreed ones.
    fn extended(mut self, columns: &Published) -> Self {
        for (resource, ours) in columns {
            if self.published.get(resource).is_none_or(|agreed| is_prefix(agreed, ours)) {
                self.published.insert(resource.clone(), ours.clone());
            }
        }
        self
    }
}

/// Types are compared as they are stored, since that is all that other shards know of them.
fn is_prefix(short: &Columns, long: &Columns) -> bool {
    let (short, long) = (short.as_slice(), long.as_slice());
    short.len() <= long.len()
        && short.iter().zip(long).all(|(a, b)| {
            a.name == b.name && a.kind.settled().to_string() == b.kind.settled().to_string()
        })
}

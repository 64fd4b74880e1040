//! Looks into sharded state from outside.

use bucketline_checkpoint::Shared;
use bucketline_core::{Error, Result};
use bucketline_layout::Id;
use bucketline_reader::Shard;
use bucketline_store::Place;
use serde::Serialize;

use super::Record;

/// What the shards of a job have in common.
#[derive(Debug, Serialize)]
pub struct ShardsOverview {
    /// How many there are.
    pub shards: u32,
    /// What the job does.
    pub purpose: String,
    /// The id of its latest bounded run, or else of its continuous one.
    pub run: Id,
    /// The agreed columns, each as `resource: name: type`.
    pub columns: Vec<String>,
}

impl ShardsOverview {
    /// Reads the state at `place`, if it is sharded.
    pub async fn read(place: &Place) -> Result<Option<Self>> {
        let Some(record) = Shared::new(place).read::<Record>().await? else { return Ok(None) };
        let Record { shards, purpose, run, bounded, published } = record;
        let mut columns = Vec::new();
        for (resource, agreed) in published {
            columns.extend(agreed.to_text().lines().map(|line| format!("{resource}: {line}")));
        }
        Ok(Some(Self { shards, purpose, run: bounded.map_or(run, |(run, _)| run), columns }))
    }
}

/// Where the job at `place` has its checkpoints: there, or one for each shard that has started.
/// With an `object`, it gives just the one that answers for it.
pub async fn checkpoints(place: &Place, object: Option<&Place>) -> Result<Vec<Place>> {
    let shared = Shared::new(place);
    let Some(Record { shards, .. }) = shared.read().await? else { return Ok(vec![place.clone()]) };
    let mut members = shared.members().await?;
    members.retain(|&index| {
        Shard::new(index, shards).is_ok_and(|shard| object.is_none_or(|it| shard.owns(&it.name)))
    });
    if let Some(object) = object.filter(|_| members.is_empty()) {
        let uri = object.uri();
        return Err(Error::not_found(format!("the shard that reads {uri} has never started")));
    }
    Ok(members.into_iter().map(|index| shared.member(index)).collect())
}

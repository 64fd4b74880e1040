//! State that several checkpoints have in common.

use bucketline_core::{Error, ErrorKind, Result};
use bucketline_store::{Condition, Depth, Place};
use futures::TryStreamExt;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    head::{self, Head, Stored},
    lease::random_id,
    snapshot::load_head,
};

const MEMBERS: &str = "_shards/";

/// A small value that the shards of a job replace by compare-and-swap, with a checkpoint for each
/// below it. It takes the name of a checkpoint's head, so a place is never used in both ways.
#[derive(Clone, Debug)]
pub struct Shared {
    place: Place,
}

impl Shared {
    /// The state at `place`. This sends no request.
    pub fn new(place: &Place) -> Self {
        Self { place: place.clone() }
    }

    /// Where shard `index` has its checkpoint.
    pub fn member(&self, index: u32) -> Place {
        Place { name: format!("{}{MEMBERS}{index}", self.place.folder()), ..self.place.clone() }
    }

    /// The shards that have a checkpoint, in order.
    pub async fn members(&self) -> Result<Vec<u32>> {
        let folder = self.place.folder() + MEMBERS;
        let mut objects = self.place.store.list(&folder, Depth::Recursive);
        let mut members = Vec::new();
        while let Some(object) = objects.try_next().await? {
            let index = object.name[folder.len()..].split('/').next().and_then(|i| i.parse().ok());
            members.extend(index.filter(|&index| head::name(&self.member(index)) == object.name));
        }
        members.sort_unstable();
        Ok(members)
    }

    /// The value, or `None` if the place holds no state or that of a single checkpoint.
    pub async fn read<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let stored = head::load(&self.place).await?.filter(Stored::is_shared);
        let value = stored.map(|stored| head::open(&stored.bytes)).transpose();
        value.map_err(|error| error.context(self.place.uri()))
    }

    /// Stores what `change` makes of the value, unless that is the same, and gives it. `change` is
    /// called again whenever another process was quicker, and may then meet its own result.
    pub async fn update<T: Serialize + DeserializeOwned>(
        &self,
        mut change: impl FnMut(Option<T>) -> Result<T>,
    ) -> Result<T> {
        let context = |error: Error| error.context(self.place.uri());
        let mut refused = None;
        loop {
            let stored = self.load().await.map_err(context)?;
            let value = value_of(stored.as_ref()).and_then(&mut change).map_err(context)?;
            let bytes = head::seal(&value, true);
            let condition = match stored {
                Some(stored) if stored.bytes == bytes => return Ok(value),
                Some(stored) => Condition::Matches(stored.object.generation),
                None => Condition::Absent,
            };
            match head::swap(&self.place, bytes, condition, random_id()).await {
                Ok(_) => return Ok(value),
                // Twice on one condition, it is the bucket that refuses.
                Err(error) if error.kind() == ErrorKind::Conflict && refused != Some(condition) => {
                    refused = Some(condition);
                }
                Err(error) => return Err(context(error)),
            }
        }
    }

    async fn load(&self) -> Result<Option<Stored>> {
        let stored = load_head(&self.place).await?;
        if stored.is_some() || self.members().await?.is_empty() {
            return Ok(stored);
        }
        head::load_again(&self.place).await.map(Some)
    }
}

fn value_of<T: DeserializeOwned>(stored: Option<&Stored>) -> Result<Option<T>> {
    let Some(stored) = stored else { return Ok(None) };
    if stored.is_shared() {
        return head::open(&stored.bytes).map(Some);
    }
    match stored.head.clone()? {
        Head { owner: None, body: None, .. } => Ok(None),
        _ => Err(Error::config(
            "this state belongs to a job without shards: leave out --shard, or give the shards a \
             --state of their own",
        )),
    }
}

//! One listing in place of a look at each target.

use std::collections::HashSet;

use bucketline_core::{ErrorKind, Result};
use bucketline_store::{Depth, Place};
use futures::{StreamExt, TryStreamExt};

use super::Executor;
use crate::task::Destination;

/// A listing is given up once it has this many names for each task, or this many in all.
const NAMES_PER_TASK: usize = 20;
const MOST_NAMES: usize = 200_000;

/// All the URIs that were taken under a prefix.
#[derive(Debug)]
pub(super) struct Survey {
    prefix: String,
    taken: HashSet<String>,
}

impl Executor {
    /// Lists the names that start with `prefix`, where about `tasks` copies or moves are bound.
    /// One between buckets to a free name then takes two requests, and a third to delete. A listing
    /// that is refused, or is too long to pay off, changes nothing.
    pub async fn surveyed(self, prefix: &Place, tasks: usize) -> Result<Self> {
        let most = tasks.saturating_mul(NAMES_PER_TASK).min(MOST_NAMES);
        let objects = prefix.store.list(&prefix.name, Depth::Recursive).take(most);
        let uris = objects.map_ok(|object| prefix.store.uri(&object.name));
        match uris.try_collect::<HashSet<_>>().await {
            Ok(taken) if taken.len() < most => {
                Ok(Self { survey: Some(Survey { prefix: prefix.uri(), taken }.into()), ..self })
            }
            Err(error) if error.kind() != ErrorKind::Denied => Err(error),
            _ => Ok(self),
        }
    }

    pub(super) fn is_known_vacant(&self, to: &Destination) -> bool {
        self.survey.as_ref().is_some_and(|survey| {
            to.skip == 0 && to.uri.starts_with(&survey.prefix) && !survey.taken.contains(&to.uri)
        })
    }
}

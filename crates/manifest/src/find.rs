use std::{future::ready, str::FromStr};

use bucketline_core::{Error, ErrorKind, Result};
use bucketline_layout::{Id, RUNS_FOLDER, is_manifest_key, run_folder};
use bucketline_store::{Depth, Place};
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use crate::{CONCURRENCY, Committed};

/// Which runs of a root to look at. It parses from `latest` or an id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Runs {
    /// Every run.
    #[default]
    All,
    /// All writes of the run that committed last.
    Latest,
    /// All writes of this run.
    One(Id),
}

impl FromStr for Runs {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.eq_ignore_ascii_case("latest") {
            Ok(Self::Latest)
        } else {
            text.parse().map(Self::One)
        }
    }
}

/// The committed writes of `runs` under `root`, oldest first. An unknown run has none.
pub async fn list(root: &Place, runs: &Runs) -> Result<Vec<Committed>> {
    let folder = root.folder();
    let below = match runs {
        Runs::One(run) => run_folder(run),
        Runs::All | Runs::Latest => RUNS_FOLDER.into(),
    };
    let mut writes: Vec<Committed> = root
        .store
        .list(&format!("{folder}{below}"), Depth::Recursive)
        .try_filter(|object| ready(object.name.strip_prefix(&folder).is_some_and(is_manifest_key)))
        .map_ok(|object| Committed::load(root, object))
        .try_buffer_unordered(CONCURRENCY)
        .try_collect()
        .await?;
    writes.sort_by(|a, b| (a.time, &a.uri).cmp(&(b.time, &b.uri)));
    if let (Runs::Latest, Some(last)) = (runs, writes.last()) {
        let run = last.manifest.run.clone();
        writes.retain(|write| write.manifest.run == run);
    }
    Ok(writes)
}

/// The nearest of the folder `source` and its parents that has anything under `_runs/`.
///
/// It sends one listing for each level, all at once. A level that we may not list has nothing.
pub async fn find_root(source: &Place) -> Result<Option<Place>> {
    let folder = source.folder();
    let ends = folder.rmatch_indices('/').map(|(at, _)| at + 1).chain([0]);
    let levels: Vec<_> =
        ends.map(|end| Place { store: source.store.clone(), name: folder[..end].into() }).collect();
    let probes = stream::iter(levels).map(keep_if_root).buffered(CONCURRENCY);
    probes.try_filter_map(|root| ready(Ok(root))).try_next().await
}

async fn keep_if_root(level: Place) -> Result<Option<Place>> {
    let mut runs = level.store.list(&(level.folder() + RUNS_FOLDER), Depth::Recursive);
    match runs.try_next().await {
        Ok(first) => Ok(first.map(|_| level)),
        Err(error) if error.kind() == ErrorKind::Denied => Ok(None),
        Err(error) => Err(error),
    }
}

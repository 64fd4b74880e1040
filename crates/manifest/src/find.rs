use std::{
    collections::HashMap,
    future::ready,
    str::FromStr,
    sync::{Arc, Mutex, MutexGuard},
};

use bucketline_core::{Error, ErrorKind, Generation, ObjectInfo, Result};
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
    let writes = Catalog::default().list(root, runs).await?;
    Ok(writes.into_iter().map(Arc::unwrap_or_clone).collect())
}

/// Manifests by name and generation.
type Loaded = HashMap<(String, Generation), Arc<Committed>>;

/// Keeps the manifests of each root's last listing, so that the next reads only new ones. Clones
/// share them.
#[derive(Clone, Debug, Default)]
pub struct Catalog(Arc<Mutex<HashMap<String, Loaded>>>);

impl Catalog {
    /// Gives what [`list`] gives.
    pub async fn list(&self, root: &Place, runs: &Runs) -> Result<Vec<Arc<Committed>>> {
        let folder = root.folder();
        let below = match runs {
            Runs::One(run) => run_folder(run),
            Runs::All | Runs::Latest => RUNS_FOLDER.into(),
        };
        let known = &self.lock().remove(&root.uri()).unwrap_or_default();
        let load = |object: ObjectInfo| async move {
            let key = (object.name.clone(), object.generation);
            let write = match known.get(&key) {
                Some(write) => write.clone(),
                None => Arc::new(Committed::load(root, object).await?),
            };
            Ok((key, write))
        };
        let loaded: Loaded = root
            .store
            .list(&format!("{folder}{below}"), Depth::Recursive)
            .try_filter(|it| ready(it.name.strip_prefix(&folder).is_some_and(is_manifest_key)))
            .map_ok(load)
            .try_buffer_unordered(CONCURRENCY)
            .try_collect()
            .await?;
        let mut writes: Vec<_> = loaded.values().cloned().collect();
        self.lock().insert(root.uri(), loaded);
        writes.sort_by(|a, b| (a.time, &a.uri).cmp(&(b.time, &b.uri)));
        if let (Runs::Latest, Some(last)) = (runs, writes.last()) {
            let run = last.manifest.run.clone();
            writes.retain(|write| write.manifest.run == run);
        }
        Ok(writes)
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Loaded>> {
        self.0.lock().expect("a map does not panic")
    }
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

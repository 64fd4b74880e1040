use std::collections::HashSet;

use bucketline_core::{Error, ObjectInfo, Result};
use bucketline_layout::{Id, is_write_name};
use bucketline_manifest::{Runs, find_root, list, unlisted};
use bucketline_sink::DESTINATION_KEY;
use bucketline_store::{Place, WRITE_ID_KEY};
use jiff::{SignedDuration, Timestamp};

/// A younger object may belong to a run that is committing right now.
const LEAST_AGE: SignedDuration = SignedDuration::from_hours(24);

/// What runs without state left under `root` when they failed, as far as it is a day old at `now`.
///
/// That is objects whose run has no manifest, and in a local folder the hidden files of uploads
/// that were cut off. A job with state cleans up after itself, and its objects never count.
pub async fn leftovers(root: &Place, now: Timestamp) -> Result<Vec<ObjectInfo>> {
    let mut found = unlisted(root).await?;
    if let Some(above) = find_root(root).await?.filter(|above| above.folder() != root.folder())
        && root.store.bucket().is_none()
        && !found.is_empty()
    {
        return Err(Error::config(format!(
            "{} has no manifests of its own, and lies inside the destination {}: give that",
            root.uri(),
            above.uri()
        )));
    }
    // A run that has a manifest did not fail, wherever its objects have been moved since.
    let committed: HashSet<_> =
        list(root, &Runs::All).await?.into_iter().map(|w| w.manifest.run).collect();
    found.retain(|object| {
        stateless_run(root, object).is_some_and(|run| !committed.contains(run.as_str()))
    });
    found.extend(root.store.drafts(&root.folder()).await?);
    found.retain(|object| now.duration_since(object.created) >= LEAST_AGE);
    Ok(found)
}

/// The run without state that wrote `object` to this very destination, if there is one.
fn stateless_run(root: &Place, object: &ObjectInfo) -> Option<Id> {
    let run = is_write_name(&object.name).filter(|id| !id.is_staged())?;
    let says = |key, value: &str| object.metadata.get(key).is_some_and(|found| found == value);
    let is_ours = root.store.bucket().is_none()
        || (says(WRITE_ID_KEY, run.as_str()) && says(DESTINATION_KEY, &root.folder_uri()));
    is_ours.then_some(run)
}

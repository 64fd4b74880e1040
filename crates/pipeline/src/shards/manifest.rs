//! Joins the partial manifests of a sharded bounded run.

use std::collections::HashMap;

use bucketline_core::{ErrorKind, Result};
use bucketline_layout::{Id, manifest_key, partial_manifest_key, run_folder};
use bucketline_manifest::Manifest;
use bucketline_store::{Depth, Place, read_all};
use futures::{StreamExt, TryStreamExt, stream};

const READS_AT_ONCE: usize = 32;

/// Writes the manifest of `run` if all its `count` shards have committed, and then gives its URI.
///
/// Each shard calls this after writing its own part, so the last one sees them all. Any number may
/// get that far, since all write the same bytes.
pub(crate) async fn complete(
    destination: &Place,
    rejects: Option<&Place>,
    run: &Id,
    count: u32,
) -> Result<Option<String>> {
    let Some(parts) = load(destination, run, count, count as usize).await? else {
        return Ok(None);
    };
    // Only a shard with rejects has a part there, which it writes before its other one.
    if let Some(rejects) = rejects
        && let Some(parts) = load(rejects, run, count, 1).await?
    {
        write(rejects, run, parts).await?;
    }
    write(destination, run, parts).await.map(Some)
}

/// The partial manifests in the order of their shards, if there are at `least` that many.
async fn load(root: &Place, run: &Id, count: u32, least: usize) -> Result<Option<Vec<Manifest>>> {
    let listing = root.store.list(&(root.folder() + &run_folder(run)), Depth::Shallow);
    let mut listed: HashMap<_, _> =
        listing.map_ok(|object| (object.name.clone(), object)).try_collect().await?;
    let names = (0..count).map(|index| root.folder() + &partial_manifest_key(run, index, count));
    let objects: Vec<_> = names.filter_map(|name| listed.remove(&name)).collect();
    if objects.len() < least {
        return Ok(None);
    }
    let parts = stream::iter(objects)
        .map(|object| async move { Manifest::read(&*root.store, &object).await });
    parts.buffered(READS_AT_ONCE).try_collect().await.map(Some)
}

async fn write(root: &Place, run: &Id, parts: Vec<Manifest>) -> Result<String> {
    let (whole, key) = (join(Manifest::new(root, run), parts), manifest_key(run, None));
    match whole.write(root, &key, false).await {
        Err(conflict) if conflict.kind() == ErrorKind::Conflict => {
            let name = root.folder() + &key;
            let Some(object) = root.store.head(&name).await? else { return Err(conflict) };
            let is_same = read_all(&*root.store, &object).await? == whole.to_bytes()?;
            if is_same { Ok(root.store.uri(&name)) } else { Err(conflict) }
        }
        outcome => outcome,
    }
}

/// It draws on nothing but `parts`, and not on the clock.
fn join(mut whole: Manifest, parts: Vec<Manifest>) -> Manifest {
    let mut untyped = Vec::new();
    for part in parts {
        let names = part.resources.iter().map(|entry| &entry.name);
        untyped.extend(names.filter(|name| !part.schemas.contains_key(*name)).cloned());
        whole.created = whole.created.max(part.created);
        whole.resources.extend(part.resources);
        for (resource, columns) in part.schemas {
            let longest = whole.schemas.entry(resource).or_default();
            if columns.len() > longest.len() {
                *longest = columns;
            }
        }
        for (resource, keys) in part.partitions {
            let known = whole.partitions.entry(resource).or_insert_with(|| keys.clone());
            for (known, _) in known.iter_mut().zip(&keys).filter(|(known, key)| *known != *key) {
                known.type_name = "json".into();
            }
        }
    }
    untyped.iter().for_each(|resource| drop(whole.schemas.remove(resource)));
    whole
}

use std::collections::{HashMap, HashSet};

use bucketline_core::{ErrorKind, ObjectInfo, Result};
use bucketline_layout::{Id, RUNS_FOLDER, is_hidden, is_write_name};
use bucketline_store::{Depth, Place, checksum};
use futures::{StreamExt, TryStreamExt, stream};
use serde::Serialize;

use crate::{CONCURRENCY, Committed, Entry, Runs, list};

/// What [`verify`] found. Objects are named by URI, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Report {
    /// The manifests that were checked.
    pub manifests: u64,
    /// The objects that they list.
    pub objects: u64,
    /// The records that they list.
    pub rows: u64,
    /// The bytes that they list.
    pub bytes: u64,
    /// Listed objects that do not exist.
    pub missing: Vec<String>,
    /// Listed objects with other content.
    pub altered: Vec<Altered>,
    /// Objects named like a write that no manifest lists. A write that is committing right now,
    /// or that failed while it did, leaves these.
    pub unlisted: Vec<String>,
    /// Listed objects that were moved to another bucket or store, and so were not checked.
    pub unchecked: Vec<String>,
}

/// An object that differs from its entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Altered {
    /// The object.
    pub uri: String,
    /// How it differs, in words.
    pub reason: String,
}

impl Report {
    /// Whether nothing is missing, altered or unlisted.
    pub fn is_clean(&self) -> bool {
        self.missing.is_empty() && self.altered.is_empty() && self.unlisted.is_empty()
    }
}

/// Compares the objects under `root` with the manifests of `runs`, by size and CRC32C.
///
/// An object is read only if its store lists no checksum for it. Unless all runs are checked, an
/// unlisted object is reported only if it is named after the chosen run.
pub async fn verify(root: &Place, runs: &Runs) -> Result<Report> {
    let writes = list(root, runs).await?;
    let mut report = Report::default();
    for Committed { manifest, .. } in &writes {
        report.manifests += 1;
        report.objects += manifest.resources.len() as u64;
        report.rows = report.rows.saturating_add(manifest.rows());
        report.bytes = report.bytes.saturating_add(manifest.bytes());
    }
    let is_chosen = |id: Id| match runs {
        Runs::All => true,
        Runs::Latest => writes.last().is_some_and(|write| write.manifest.run == id.as_str()),
        Runs::One(run) => *run == id,
    };
    let Survey { mut found, mut missing, mut unlisted } = Survey::take(root, &writes).await?;
    unlisted.retain(|object| is_write_name(&object.name).is_some_and(is_chosen));
    for entry in writes.iter().flat_map(|write| &write.manifest.resources).filter(|e| e.elsewhere) {
        if entry.uri != root.store.uri(&entry.key) {
            report.unchecked.push(entry.uri.clone());
        } else if let Some(object) = root.store.head(&entry.key).await? {
            found.push((object, entry));
        } else {
            missing.push(entry.key.clone());
        }
    }
    report.missing = missing.iter().map(|name| root.store.uri(name)).collect();
    report.unlisted = unlisted.iter().map(|object| root.store.uri(&object.name)).collect();
    compare_all(root, &found, &mut report).await?;
    report.missing.sort();
    Ok(report)
}

/// The objects under `root` that are named like a write and that no manifest lists.
pub async fn unlisted(root: &Place) -> Result<Vec<ObjectInfo>> {
    Ok(Survey::take(root, &list(root, &Runs::All).await?).await?.unlisted)
}

/// A listing of a root, set against its manifests.
struct Survey<'a> {
    found: Vec<(ObjectInfo, &'a Entry)>,
    missing: Vec<String>,
    unlisted: Vec<ObjectInfo>,
}

impl<'a> Survey<'a> {
    async fn take(root: &Place, writes: &'a [Committed]) -> Result<Self> {
        let mut expected: HashMap<String, Vec<&Entry>> = HashMap::new();
        for (name, entry) in writes.iter().flat_map(Committed::objects) {
            expected.entry(name).or_default().push(entry);
        }
        let (mut found, mut unlisted) = (Vec::new(), Vec::new());
        // Folders with manifests of their own answer for the objects in them.
        let mut inner_roots = HashSet::new();
        let folder = root.folder();
        let mut objects = root.store.list(&folder, Depth::Recursive);
        while let Some(object) = objects.try_next().await? {
            let path = &object.name[folder.len()..];
            if let Some(entries) = expected.remove(&object.name) {
                found.extend(entries.into_iter().map(|entry| (object.clone(), entry)));
            } else if let Some((inner, _)) = path.split_once(&format!("/{RUNS_FOLDER}")) {
                inner_roots.insert(format!("{folder}{inner}"));
            } else if !is_hidden(path) && is_write_name(path).is_some() {
                unlisted.push(object);
            }
        }
        unlisted.retain(|ObjectInfo { name, .. }| {
            !name.match_indices('/').any(|(at, _)| inner_roots.contains(&name[..at]))
        });
        Ok(Self { found, missing: expected.into_keys().collect(), unlisted })
    }
}

async fn compare_all(
    root: &Place,
    found: &[(ObjectInfo, &Entry)],
    report: &mut Report,
) -> Result<()> {
    let checks: Vec<_> = found.iter().map(|(object, e)| difference(root, object, e)).collect();
    let mut outcomes = stream::iter(checks).buffered(CONCURRENCY);
    for (_, entry) in found {
        let uri = entry.uri.clone();
        match outcomes.try_next().await.map(Option::flatten) {
            Ok(None) => {}
            Ok(Some(reason)) => report.altered.push(Altered { uri, reason }),
            Err(error) if error.kind() == ErrorKind::NotFound => report.missing.push(uri),
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

async fn difference(root: &Place, object: &ObjectInfo, entry: &Entry) -> Result<Option<String>> {
    if object.size != entry.bytes {
        return Ok(Some(format!("it has {} bytes, not {}", object.size, entry.bytes)));
    }
    let actual = checksum(&*root.store, object).await?;
    Ok((actual != entry.crc32c).then(|| format!("its CRC32C is {actual}, not {}", entry.crc32c)))
}

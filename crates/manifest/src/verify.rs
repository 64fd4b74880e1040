use std::collections::{HashMap, HashSet};

use bucketline_core::{ErrorKind, ObjectInfo, Result};
use bucketline_layout::{Id, RUNS_FOLDER, is_hidden, is_write_name};
use bucketline_store::{Depth, Place};
use futures::{StreamExt, TryStreamExt, stream};
use serde::Serialize;

use crate::{CONCURRENCY, Entry, Runs, list};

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
    let mut expected: HashMap<String, Vec<&Entry>> = HashMap::new();
    for write in &writes {
        report.manifests += 1;
        report.objects += write.manifest.resources.len() as u64;
        report.rows = report.rows.saturating_add(write.manifest.rows());
        report.bytes = report.bytes.saturating_add(write.manifest.bytes());
        write.objects().for_each(|(name, entry)| expected.entry(name).or_default().push(entry));
    }
    let chosen = |id: Id| match runs {
        Runs::All => true,
        Runs::Latest => writes.last().is_some_and(|write| write.manifest.run == id.as_str()),
        Runs::One(run) => *run == id,
    };
    let mut survey = Survey::default();
    let folder = root.folder();
    let mut objects = root.store.list(&folder, Depth::Recursive);
    while let Some(object) = objects.try_next().await? {
        match expected.remove(&object.name) {
            Some(entries) => survey.found.extend(entries.into_iter().map(|e| (object.clone(), e))),
            None => survey.note_other(&object.name[folder.len()..], chosen),
        }
    }
    report.missing = expected.into_keys().map(|name| root.store.uri(&name)).collect();
    report.unlisted = survey.unlisted().map(|path| Entry::locate(root, path).1).collect();
    compare_all(root, &survey.found, &mut report).await?;
    report.missing.sort();
    Ok(report)
}

/// What a listing of the root showed.
#[derive(Default)]
struct Survey<'a> {
    found: Vec<(ObjectInfo, &'a Entry)>,
    strays: Vec<String>,
    /// Folders with manifests of their own, which answer for the objects in them.
    inner_roots: HashSet<String>,
}

impl Survey<'_> {
    fn note_other(&mut self, path: &str, chosen: impl Fn(Id) -> bool) {
        if let Some((inner, _)) = path.split_once(&format!("/{RUNS_FOLDER}")) {
            self.inner_roots.insert(inner.into());
        } else if !is_hidden(path) && is_write_name(path).is_some_and(chosen) {
            self.strays.push(path.into());
        }
    }

    fn unlisted(&self) -> impl Iterator<Item = &String> {
        self.strays.iter().filter(|path| {
            !path.match_indices('/').any(|(at, _)| self.inner_roots.contains(&path[..at]))
        })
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
    let mut actual = object.crc32c.unwrap_or_default();
    if object.crc32c.is_none() {
        let mut pieces = root.store.read(object, None);
        while let Some(bytes) = pieces.try_next().await? {
            actual.update(&bytes);
        }
    }
    Ok((actual != entry.crc32c).then(|| format!("its CRC32C is {actual}, not {}", entry.crc32c)))
}

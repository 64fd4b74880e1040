use std::fmt;

use crate::Id;

/// The folder of a destination that holds its manifests.
pub const RUNS_FOLDER: &str = "_runs/";
/// The folder of a destination where objects wait for their commit.
pub const STAGING_FOLDER: &str = "_tmp/";
/// What follows the stem in a name of the flat layout.
pub const FLAT_MARK: &str = "_part-";
/// The last part of a manifest's key.
pub const MANIFEST_NAME: &str = "_SUCCESS.json";

/// The key of a data object. It displays as `<resource>/<partition>/<id>[_0001]<extension>`.
#[derive(Clone, Copy, Debug)]
pub struct ObjectKey<'a> {
    /// A name that passed [`check_resource`](crate::check_resource).
    pub resource: &'a str,
    /// A rendered [`Partition`](crate::Partition). An empty one adds no folder.
    pub partition: &'a str,
    /// The run in the bounded layout, and the write in the continuous one.
    pub id: &'a Id,
    /// How many objects this write has already put in this folder.
    pub part: u64,
    /// The extension, with its dot.
    pub extension: &'a str,
}

impl fmt::Display for ObjectKey<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/", self.resource)?;
        if !self.partition.is_empty() {
            write!(f, "{}/", self.partition)?;
        }
        match self.part {
            0 => write!(f, "{}{}", self.id, self.extension),
            part => write!(f, "{}_{part:04}{}", self.id, self.extension),
        }
    }
}

/// The key of object `number` in the flat layout: `<stem>_part-<uuid>-<number><extension>`. The UUID
/// spells `start`, which must be a generated id.
pub fn flat_key(stem: &str, start: &Id, number: u64, extension: &str) -> String {
    format!("{stem}{FLAT_MARK}{}-{number}{extension}", start.uuid())
}

/// The folder that holds the manifests of `run`, with its trailing slash.
pub fn run_folder(run: &Id) -> String {
    format!("{RUNS_FOLDER}{run}/")
}

/// The key of a bounded run's manifest, or with `write` that of one write of a continuous run.
pub fn manifest_key(run: &Id, write: Option<&Id>) -> String {
    match write {
        Some(write) => format!("{}{write}/{MANIFEST_NAME}", run_folder(run)),
        None => format!("{}{MANIFEST_NAME}", run_folder(run)),
    }
}

/// The key of what shard `index` of `count` adds to a bounded run. Readers take it for no manifest.
pub fn partial_manifest_key(run: &Id, index: u32, count: u32) -> String {
    format!("{}_shard-{index}-of-{count}.json", run_folder(run))
}

/// Whether `key` has one of the forms that [`manifest_key`] gives.
pub fn is_manifest_key(key: &str) -> bool {
    let Some(rest) = key.strip_prefix(RUNS_FOLDER) else { return false };
    matches!(rest.split('/').collect::<Vec<_>>()[..], [_, MANIFEST_NAME] | [_, _, MANIFEST_NAME])
}

/// Where object `number` of `write` waits for its commit. The key has no extension, so that no
/// pattern for data matches it.
pub fn staging_key(job: &Id, epoch: u64, write: &Id, number: usize) -> String {
    format!("{STAGING_FOLDER}{job}/{epoch}/{write}-{number}")
}

/// The generated id in `name`, if its last part is named like the data object of a write.
///
/// An id that a user chose looks like any other file name, and is not recognised. Nor is
/// a flat name with the UUID of another writer.
pub fn is_write_name(name: &str) -> Option<Id> {
    let file = crate::split_folder(name).1;
    if let Some((_, rest)) = file.rsplit_once(FLAT_MARK) {
        let (uuid, number) = rest.split_once('.')?.0.rsplit_once('-')?;
        return number.parse::<u64>().ok().and_then(|_| Id::from_uuid(uuid));
    }
    let (stem, _extension) = file.split_once('.')?;
    let is_part = |part: &str| part.len() >= 4 && part.bytes().all(|c| c.is_ascii_digit());
    let id = stem.split_once('_').filter(|(_, part)| is_part(part)).map_or(stem, |(id, _)| id);
    id.parse().ok().filter(|id: &Id| id.time().is_some())
}

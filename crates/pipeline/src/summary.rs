use std::collections::{BTreeMap, BTreeSet};

use bucketline_layout::hive;
use bucketline_sink::Column;
use serde::Serialize;

use crate::{publish::Published, rejects::Score};

/// What a run committed.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    /// The run's id.
    pub run: String,
    /// The records that the source gave: those written and those rejected.
    pub rows_read: u64,
    /// The records in the objects.
    pub rows_written: u64,
    /// The records that were set aside as unreadable.
    pub rows_rejected: u64,
    /// The objects whose rest was set aside as unreadable.
    pub objects_rejected: u64,
    /// The after-write actions that found their target taken, and left their object as it was.
    pub after_write_conflicts: u64,
    /// The objects.
    pub objects_written: u64,
    /// Their stored size.
    pub bytes_written: u64,
    /// The URIs of the manifests, oldest first.
    pub manifests: Vec<String>,
    /// Where the object is, if the destination was one file.
    #[serde(skip)]
    pub file: Option<String>,
    /// The resources that got records.
    pub resources: BTreeSet<String>,
    /// For each of those, the keys of the folders that records filled, as its last write had them.
    #[serde(skip)]
    pub partitions: BTreeMap<String, Vec<Column>>,
    /// The manifest of a write that an earlier process committed, and that this one finished.
    /// That write is in none of the counts.
    pub recovered: Option<String>,
    /// A bounded run with this id had been committed before, so nothing was read.
    pub already_committed: bool,
    /// The shard that this process was, such as `0/4`. The counts are its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
    /// The source ended, rather than being stopped.
    #[serde(skip)]
    pub reached_end: bool,
}

impl Summary {
    pub(crate) fn score(&self) -> Score {
        let (bad_rows, bad_objects) = (self.rows_rejected, self.objects_rejected);
        Score { good_rows: self.rows_read - bad_rows, bad_rows, bad_objects }
    }

    pub(crate) fn add(&mut self, score: Score, published: Published) {
        self.rows_read += score.good_rows + score.bad_rows;
        self.rows_rejected += score.bad_rows;
        self.objects_rejected += score.bad_objects;
        self.after_write_conflicts += published.conflicts;
        let Some(written) = published.written else { return };
        self.run = written.run;
        self.rows_written += written.rows;
        self.objects_written += written.entries.len() as u64;
        self.bytes_written += written.bytes;
        self.file =
            written.entries.first().filter(|_| written.manifest.is_none()).map(|it| it.uri.clone());
        self.manifests.extend(written.manifest);
        // An action may have moved the objects out of their folders.
        let mut partitions = written.partitions;
        for entry in &written.entries {
            let Some(keys) = partitions.get(&entry.name) else { continue };
            let shown = hive::columns(&entry.uri);
            if !keys.iter().all(|key| shown.iter().any(|(name, _)| *name == key.name)) {
                partitions.remove(&entry.name);
            }
        }
        self.partitions.extend(partitions);
        self.resources.extend(written.entries.into_iter().map(|entry| entry.name));
    }
}

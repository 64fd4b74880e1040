//! Which objects are wanted. Plain decisions, with no I/O.

use std::{str::FromStr, time::Duration};

use bucketline_core::{Error, ObjectInfo, Result, parse_choice};
use bucketline_layout::{RUNS_FOLDER, STAGING_FOLDER, is_hidden};
use bucketline_manifest::Runs;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Narrows a source down. The default takes all data objects at any depth.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    /// Patterns, one of which must match. One without a `/` is matched against the last part of a
    /// name, and any other against all that follows the source.
    pub globs: Vec<String>,
    /// Leave out the objects in subfolders.
    pub no_recurse: bool,
    /// Take names that start with `_` or `.` too.
    pub include_hidden: bool,
    /// Only objects created at or after this time.
    pub since: Option<Timestamp>,
    /// Only objects created at least this long ago.
    pub min_age: Option<Duration>,
    /// Only objects with all of this metadata, each `NAME` or `NAME=VALUE`.
    pub tags: Vec<String>,
    /// Only objects with none of this metadata.
    pub skip_tags: Vec<String>,
    /// Only the objects of these committed runs.
    pub run: Runs,
}

/// The order in which the objects of a source are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// By name.
    #[default]
    Name,
    /// Oldest first.
    Created,
}

impl FromStr for Order {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse_choice("order", text, &[("name", Self::Name), ("created", Self::Created)])
    }
}

/// Why an object is not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "`reason` describes each")]
pub enum Skip {
    Placeholder,
    Hidden,
    Bookkeeping,
    Subfolder,
    Glob,
    TooOld,
    TooNew,
    Tag,
    Uncommitted,
    OtherRun,
    OtherShard,
    Output,
    AlreadyRead,
    SameContent,
    Changed,
    Rejected,
}

impl Skip {
    /// The reason, in words.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Placeholder => "folder placeholder",
            Self::Hidden => "name starts with _ or . (see --include-hidden)",
            Self::Bookkeeping => "manifests and staging",
            Self::Subfolder => "in a subfolder (--no-recurse)",
            Self::Glob => "matches no --glob",
            Self::TooOld => "created before --since",
            Self::TooNew => "younger than --min-age, or waiting for the next commit",
            Self::Tag => "left out by --tag or --skip-tag",
            Self::Uncommitted => "of a write that no manifest lists",
            Self::OtherRun => "not of the chosen --run",
            Self::OtherShard => "left to another shard",
            Self::Output => "written by this job",
            Self::AlreadyRead => "already read",
            Self::SameContent => "a new generation of content already read",
            Self::Rejected => "rejected as unreadable (see `state retry`)",
            Self::Changed => "changed since it was read (--on-change ignore)",
        }
    }
}

/// A checked [`Selection`].
#[derive(Clone, Debug)]
pub struct Filter {
    selection: Selection,
    globs: GlobSet,
}

impl Filter {
    /// Compiles the patterns.
    pub fn new(selection: &Selection) -> Result<Self> {
        let wrong = |cause: globset::Error| Error::config(format!("--glob: {cause}"));
        let mut globs = GlobSetBuilder::new();
        for glob in &selection.globs {
            let pattern = if glob.contains('/') { glob.clone() } else { format!("**/{glob}") };
            globs.add(GlobBuilder::new(&pattern).literal_separator(true).build().map_err(wrong)?);
        }
        Ok(Self { selection: selection.clone(), globs: globs.build().map_err(wrong)? })
    }

    pub(crate) fn selection(&self) -> &Selection {
        &self.selection
    }

    /// Why the object whose name continues a source folder with `path` holds no records, if so.
    pub fn not_data(&self, path: &str) -> Option<Skip> {
        if path.is_empty() || path.ends_with('/') || path.ends_with("_$folder$") {
            return Some(Skip::Placeholder);
        }
        let is_ours = |folder| path.starts_with(folder) || path.contains(&format!("/{folder}"));
        if path.contains('_') && [RUNS_FOLDER, STAGING_FOLDER].into_iter().any(is_ours) {
            return Some(Skip::Bookkeeping);
        }
        (is_hidden(path) && !self.selection.include_hidden).then_some(Skip::Hidden)
    }

    /// Why the user's choices leave that object out at the time `now`, if they do.
    pub fn unwanted(&self, path: &str, info: &ObjectInfo, now: Timestamp) -> Option<Skip> {
        self.unwanted_path(path).or_else(|| self.unwanted_facts(info, now))
    }

    pub(crate) fn unwanted_path(&self, path: &str) -> Option<Skip> {
        if self.selection.no_recurse && path.contains('/') {
            return Some(Skip::Subfolder);
        }
        (!self.globs.is_empty() && !self.globs.is_match(path)).then_some(Skip::Glob)
    }

    pub(crate) fn unwanted_facts(&self, info: &ObjectInfo, now: Timestamp) -> Option<Skip> {
        let Selection { since, min_age, tags, skip_tags, .. } = &self.selection;
        let age = Duration::try_from(now.duration_since(info.created)).unwrap_or_default();
        let has = |tag: &String| match tag.split_once('=') {
            Some((name, value)) => info.metadata.get(name).is_some_and(|found| found == value),
            None => info.metadata.contains_key(tag),
        };
        if since.is_some_and(|since| info.created < since) {
            Some(Skip::TooOld)
        } else if !tags.iter().all(has) || skip_tags.iter().any(has) {
            Some(Skip::Tag)
        } else {
            min_age.is_some_and(|min_age| age < min_age).then_some(Skip::TooNew)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_and_placeholders_are_not_data() {
        let filter = Filter::new(&Selection::default()).unwrap();
        for (path, expected) in [
            ("", Some(Skip::Placeholder)),
            ("sub/", Some(Skip::Placeholder)),
            ("sub_$folder$", Some(Skip::Placeholder)),
            ("_SUCCESS", Some(Skip::Hidden)),
            (".p0.crc", Some(Skip::Hidden)),
            ("_temporary/0/p.parquet", Some(Skip::Hidden)),
            ("lake/_runs/x/_SUCCESS.json", Some(Skip::Bookkeeping)),
            ("_day=1/p.parquet", None),
            ("../y.csv", None),
            ("/x.csv", None),
            ("a_b/p0.parquet", None),
        ] {
            assert_eq!(filter.not_data(path), expected, "{path}");
        }
    }

    #[test]
    fn each_choice_gives_its_reason() {
        let created = Timestamp::from_second(1000).unwrap();
        let now = Timestamp::from_second(1060).unwrap();
        let metadata = [("team".to_owned(), "a=b".to_owned())].into();
        let info = ObjectInfo { created, metadata, ..ObjectInfo::default() };
        let all = Selection::default;
        let list = |text: &str| vec![text.to_owned()];
        for (selection, expected) in [
            (all(), None),
            (Selection { no_recurse: true, ..all() }, Some(Skip::Subfolder)),
            (Selection { globs: list("*.csv"), ..all() }, None),
            (Selection { globs: list("*/*.csv"), ..all() }, Some(Skip::Glob)),
            (Selection { globs: list("eu/**/*.csv"), ..all() }, None),
            (Selection { since: Some(created), ..all() }, None),
            (Selection { since: Some(now), ..all() }, Some(Skip::TooOld)),
            (Selection { min_age: Some(Duration::from_secs(60)), ..all() }, None),
            (Selection { min_age: Some(Duration::from_secs(61)), ..all() }, Some(Skip::TooNew)),
            (Selection { tags: list("team=a=b"), ..all() }, None),
            (Selection { tags: list("team=a"), ..all() }, Some(Skip::Tag)),
            (Selection { skip_tags: list("team"), ..all() }, Some(Skip::Tag)),
        ] {
            let found = Filter::new(&selection).unwrap().unwanted("eu/2025/a.csv", &info, now);
            assert_eq!(found, expected, "{selection:?}");
        }
    }
}

use std::{fmt, str::FromStr};

use bucketline_core::{Crc32c, Error, Generation, ObjectInfo, Result, parse_choice};
use bucketline_layout::split_extension;
use bucketline_store::Metadata;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{StorageClass, Subject};

const VERSION: u32 = 1;
const STAMP: &str = "%Y%m%d_%H%M%S";

/// What to do when the target's name is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum IfExists {
    /// Fail with a `Conflict`.
    #[default]
    Fail,
    /// Replace what is there.
    Overwrite,
    /// Write to `<name>_yyyyMMdd_HHmmss<ext>`, adding `_1`, `_2`, … if that is taken too.
    Rename,
}

impl FromStr for IfExists {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let all = [("fail", Self::Fail), ("overwrite", Self::Overwrite), ("rename", Self::Rename)];
        parse_choice("--if-exists", text, &all)
    }
}

/// One action on one generation of one object, with nothing left to render.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    version: u32,
    pub(crate) step: Step,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Step {
    Put { content: String, to: Destination },
    Copy { source: Source, to: Destination },
    Move { source: Source, to: Destination },
    Delete { source: Source },
    Tag { source: Source, metadata: Metadata },
    SetClass { source: Source, class: StorageClass },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Source {
    pub uri: String,
    pub generation: Generation,
    pub size: u64,
    pub crc32c: Option<Crc32c>,
    pub created: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Destination {
    pub uri: String,
    pub if_exists: IfExists,
    /// The time that other names are made from.
    pub time: Timestamp,
    /// How many names to pass over, because other tasks have claimed them.
    pub skip: usize,
    /// No earlier attempt exists, so an identical object is not this task's.
    pub is_first_attempt: bool,
    pub metadata: Metadata,
    pub storage_class: Option<StorageClass>,
}

impl Task {
    pub(crate) fn new(step: Step) -> Self {
        Self { version: VERSION, step }
    }

    /// The URI of the object that is acted on. A `put` has none.
    pub fn source(&self) -> Option<&str> {
        match &self.step {
            Step::Put { .. } => None,
            Step::Copy { source, .. }
            | Step::Move { source, .. }
            | Step::Delete { source }
            | Step::Tag { source, .. }
            | Step::SetClass { source, .. } => Some(&source.uri),
        }
    }

    /// The URI that a `put`, `cp` or `mv` aims at. With [`IfExists::Rename`] the object may land
    /// beside it: the outcome says where.
    pub fn target(&self) -> Option<&str> {
        match &self.step {
            Step::Put { to, .. } | Step::Copy { to, .. } | Step::Move { to, .. } => Some(&to.uri),
            _ => None,
        }
    }

    /// Declares that a `put` or `cp` has never been tried, so that an identical target counts as
    /// taken rather than as done. A half-done `mv` is still completed.
    #[must_use]
    pub fn first_attempt(mut self) -> Self {
        if let Step::Put { to, .. } | Step::Copy { to, .. } = &mut self.step {
            to.is_first_attempt = true;
        }
        self
    }

    /// Changes what a `put`, `cp` or `mv` does when its target is taken.
    #[must_use]
    pub fn if_exists(mut self, policy: IfExists) -> Self {
        if let Step::Put { to, .. } | Step::Copy { to, .. } | Step::Move { to, .. } = &mut self.step
        {
            to.if_exists = policy;
        }
        self
    }

    /// Aims a task that was planned before its source existed at this generation of it.
    #[must_use]
    pub fn pinned(mut self, generation: Generation) -> Self {
        if let Step::Copy { source, .. }
        | Step::Move { source, .. }
        | Step::Delete { source }
        | Step::Tag { source, .. }
        | Step::SetClass { source, .. } = &mut self.step
        {
            source.generation = generation;
        }
        self
    }

    pub(crate) fn check_version(&self) -> Result<()> {
        match self.version {
            VERSION => Ok(()),
            other => Err(Error::corrupt(format!(
                "cannot {self}: the task has version {other}; upgrade Bucketline"
            ))),
        }
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.step {
            Step::Put { to, .. } => write!(f, "create {}", to.uri),
            Step::Copy { source, to } => write!(f, "copy {} to {}", source.uri, to.uri),
            Step::Move { source, to } => write!(f, "move {} to {}", source.uri, to.uri),
            Step::Delete { source } => write!(f, "delete {}", source.uri),
            Step::Tag { source, .. } => write!(f, "tag {}", source.uri),
            Step::SetClass { source, class } => write!(f, "make {} {}", source.uri, class.name()),
        }
    }
}

impl Source {
    pub fn of(subject: &Subject) -> Self {
        let ObjectInfo { generation, size, crc32c, created, .. } = subject.info;
        Self { uri: subject.uri(), generation, size, crc32c, created }
    }

    /// What is known of the object without asking its store.
    pub fn info(&self, name: &str) -> ObjectInfo {
        let Self { generation, size, crc32c, created, .. } = *self;
        ObjectInfo { name: name.into(), generation, size, crc32c, created, ..ObjectInfo::default() }
    }
}

impl Destination {
    /// The name to try after `taken` names were taken, starting with `name` itself.
    pub fn candidate(&self, name: &str, taken: usize) -> String {
        let ((stem, extension), stamp) = (split_extension(name), self.time.strftime(STAMP));
        match taken {
            0 => name.into(),
            1 => format!("{stem}_{stamp}{extension}"),
            _ => format!("{stem}_{stamp}_{}{extension}", taken - 1),
        }
    }
}

/// Whether `other` is a name that `name` can be renamed to at some time.
pub(crate) fn is_renamed(name: &str, other: &str) -> bool {
    let (stem, extension) = split_extension(name);
    let added = other.strip_prefix(stem).and_then(|rest| rest.strip_suffix(extension));
    let parts: Vec<_> = added.unwrap_or_default().split('_').collect();
    matches!(parts[..], ["", date, time] | ["", date, time, _] if date.len() == 8 && time.len() == 6)
        && parts.concat().bytes().all(|byte| byte.is_ascii_digit())
}

use std::str::FromStr;

use bucketline_core::{Error, ObjectInfo, Result, parse_choice};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// A storage class of GCS.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum StorageClass {
    /// No minimum storage duration.
    Standard,
    /// Charged for at least 30 days.
    Nearline,
    /// Charged for at least 90 days.
    Coldline,
    /// Charged for at least 365 days.
    Archive,
}

impl StorageClass {
    /// The class as GCS spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Standard => "STANDARD",
            Self::Nearline => "NEARLINE",
            Self::Coldline => "COLDLINE",
            Self::Archive => "ARCHIVE",
        }
    }

    /// Whether deleting or rewriting `object` at `now` is charged as an early deletion.
    pub fn is_early(object: &ObjectInfo, now: Timestamp) -> bool {
        let days = match Self::of(object) {
            None | Some(Self::Standard) => return false,
            Some(Self::Nearline) => 30,
            Some(Self::Coldline) => 90,
            Some(Self::Archive) => 365,
        };
        now.duration_since(object.created) < SignedDuration::from_hours(24 * days)
    }

    pub(crate) fn of(object: &ObjectInfo) -> Option<Self> {
        object.storage_class.as_ref()?.parse().ok()
    }
}

impl FromStr for StorageClass {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let all = [Self::Standard, Self::Nearline, Self::Coldline, Self::Archive];
        parse_choice("storage class", text, &all.map(|class| (class.name(), class)))
    }
}

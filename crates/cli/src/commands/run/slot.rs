use std::path::{Path, PathBuf};

use bucketline::{Result, spool::Lock};

/// One of the folders `name`, `name-1`, `name-2` and so on, which runs that are alike take in turn.
pub struct Slot {
    pub folder: PathBuf,
    _lock: Lock,
}

impl Slot {
    pub fn folder(first: &Path, number: u32) -> PathBuf {
        let mut name = first.as_os_str().to_owned();
        if number > 0 {
            name.push(format!("-{number}"));
        }
        name.into()
    }

    pub fn take(folder: PathBuf) -> Result<Option<Self>> {
        Ok(Lock::take(&folder)?.map(|lock| Self { folder, _lock: lock }))
    }

    pub fn first_free(first: &Path) -> Result<Self> {
        let mut slots = (0..).filter_map(|n| Self::take(Self::folder(first, n)).transpose());
        slots.next().expect("there is no last number")
    }
}

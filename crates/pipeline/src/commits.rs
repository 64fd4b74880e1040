//! Live counts of what the process has committed.

use std::sync::{LazyLock, Mutex, MutexGuard};

use bucketline_sink::Written;
use jiff::Timestamp;

static COMMITS: LazyLock<Mutex<Commits>> = LazyLock::new(Mutex::default);

/// What all runs of a process have committed. No count ever falls.
#[derive(Clone, Copy, Debug, Default)]
pub struct Commits {
    /// The writes that were published, and the positions that [`crate::drain`] reached.
    pub count: u64,
    /// The records in the published objects.
    pub rows: u64,
    /// Those objects.
    pub objects: u64,
    /// Their stored size.
    pub bytes: u64,
    /// When the last commit was.
    pub last: Option<Timestamp>,
}

/// What this process has committed so far.
pub fn commits() -> Commits {
    *lock()
}

pub(crate) fn count(written: Option<&Written>) {
    let mut commits = lock();
    commits.count += 1;
    commits.last = Some(Timestamp::now());
    if let Some(written) = written {
        commits.rows += written.rows;
        commits.objects += written.entries.len() as u64;
        commits.bytes += written.bytes;
    }
}

fn lock() -> MutexGuard<'static, Commits> {
    COMMITS.lock().expect("counting does not panic")
}

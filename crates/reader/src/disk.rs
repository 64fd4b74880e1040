//! Counts the disk that downloads take.

use std::sync::atomic::{AtomicU64, Ordering};

static IN_USE: AtomicU64 = AtomicU64::new(0);

/// The bytes that all downloads of this process have claimed on disk now.
pub fn disk_use() -> u64 {
    IN_USE.load(Ordering::Relaxed)
}

/// Bytes that count as in use until this is dropped.
pub(crate) struct Claimed(u64);

impl Claimed {
    pub fn new(bytes: u64) -> Self {
        IN_USE.fetch_add(bytes, Ordering::Relaxed);
        Self(bytes)
    }
}

impl Drop for Claimed {
    fn drop(&mut self) {
        IN_USE.fetch_sub(self.0, Ordering::Relaxed);
    }
}

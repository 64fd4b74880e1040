//! The hidden file that holds an object's bytes until it gets its name.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{self, ErrorKind, IoSlice, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError, RwLock},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use bucketline_core::{Error, Generation, Result};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::path::{failed, folder_of, found, generation};

const PREFIX: &str = ".bucketline-";
const SUFFIX: &str = ".tmp";

/// The folders that this process made and that hold only drafts. Uploads share folders, so the
/// last to be cancelled must know what the first one made.
static NEW_FOLDERS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Held alone to remove such folders, and shared while a folder waits for its first file.
static REMOVAL: RwLock<()> = RwLock::new(());

/// The last modification time given out. The kernel's own is too coarse to tell writes apart.
static LAST_STAMP: Mutex<SystemTime> = Mutex::new(UNIX_EPOCH);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn is_draft(file_name: &[u8]) -> bool {
    file_name.starts_with(PREFIX.as_bytes()) && file_name.ends_with(SUFFIX.as_bytes())
}

/// A draft beside its target. It holds no open file, so thousands can be under way.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Draft {
    id: u64,
    /// How many of the folders above it were made for drafts.
    new_folders: usize,
    /// Its bytes and its name become durable with its whole file system, and not by themselves.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_synced_later: bool,
}

impl Draft {
    pub(super) fn create(target: &Path) -> Result<Self> {
        let create = |draft: &Self| File::create_new(draft.path(target)).map(drop);
        Self::with_folders(target, create).map_err(failed("write", target))
    }

    /// Makes the folders above `target`, in which `fill` must then put a file.
    pub(super) fn with_folders(
        target: &Path,
        fill: impl Fn(&Self) -> io::Result<()>,
    ) -> io::Result<Self> {
        let kept = REMOVAL.read().unwrap_or_else(PoisonError::into_inner);
        let folders = target.ancestors().skip(1);
        let missing: Vec<_> = folders.clone().take_while(|folder| !folder.exists()).collect();
        let mut made = lock(&NEW_FOLDERS);
        made.extend(missing.into_iter().map(Path::to_owned));
        let new_folders = folders.take_while(|folder| made.contains(*folder)).count();
        drop(made);
        let draft = Self { id: fastrand::u64(..), new_folders, is_synced_later: false };
        let create = || make_folder(target).and_then(|()| fill(&draft));
        // Another process may remove an empty folder between the two steps.
        let created = found(create()).transpose().unwrap_or_else(create);
        drop(kept);
        created.map(|()| draft).inspect_err(|_| draft.remove_folders(target))
    }

    pub(super) fn path(&self, target: &Path) -> PathBuf {
        target.with_file_name(format!("{PREFIX}{:016x}{SUFFIX}", self.id))
    }

    pub(super) fn append(&self, target: &Path, pieces: &[Bytes]) -> io::Result<File> {
        let mut file = File::options().write(true).open(self.path(target))?;
        let start = file.seek(SeekFrom::End(0))?;
        write_together(&file, pieces)?;
        start_writeback(&file, start);
        Ok(file)
    }

    pub(super) fn remove(&self, target: &Path) -> Result<()> {
        found(fs::remove_file(self.path(target))).map_err(failed("cancel", target))?;
        self.remove_folders(target);
        Ok(())
    }

    fn remove_folders(&self, target: &Path) {
        let _alone = REMOVAL.write().unwrap_or_else(PoisonError::into_inner);
        let mut made = lock(&NEW_FOLDERS);
        for folder in target.ancestors().skip(1).take(self.new_folders) {
            if found(fs::remove_dir(folder)).is_ok() {
                made.remove(folder);
            }
        }
    }

    /// Makes the name `target` durable, with the folders that were made for it.
    pub(super) fn settle(&self, target: &Path) -> io::Result<()> {
        for folder in target.ancestors().skip(1).take(self.new_folders + 1) {
            if !self.is_synced_later {
                File::open(folder)?.sync_all()?;
            }
            lock(&NEW_FOLDERS).remove(folder);
        }
        Ok(())
    }
}

/// One large write costs the system far less than several small ones.
fn write_together(mut file: &File, pieces: &[Bytes]) -> io::Result<()> {
    let mut slices: Vec<_> = pieces.iter().map(|piece| IoSlice::new(piece)).collect();
    slices.retain(|slice| !slice.is_empty());
    let mut rest = &mut slices[..];
    while !rest.is_empty() {
        match file.write_vectored(rest) {
            Ok(0) => return Err(ErrorKind::WriteZero.into()),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            written => IoSlice::advance_slices(&mut rest, written?),
        }
    }
    Ok(())
}

fn make_folder(target: &Path) -> io::Result<()> {
    let folder = folder_of(target);
    fs::create_dir_all(folder).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists | ErrorKind::NotADirectory => {
            Error::config(format!("a file stands in the way of the folder {}", folder.display()))
                .into()
        }
        _ => error,
    })
}

/// Gives a complete draft a generation other than `replaced`.
pub(super) fn stamp(file: &File, replaced: Option<Generation>) -> io::Result<Generation> {
    let mut stamp = {
        let mut last = lock(&LAST_STAMP);
        *last = SystemTime::now().max(*last + Duration::from_micros(1));
        *last
    };
    file.set_modified(stamp)?;
    if Some(generation(&file.metadata()?)) == replaced {
        // Some file systems keep time in steps of two seconds.
        stamp += Duration::from_secs(2);
        file.set_modified(stamp)?;
    }
    Ok(generation(&file.metadata()?))
}

/// Linux answers this advice by writing dirty pages out in the background, which keeps the final
/// `fsync` short, and by freeing those before `start` that it has written. Reusing them costs far
/// less than filling the page cache. It is only advice, so a refusal does no harm.
#[cfg(target_os = "linux")]
fn start_writeback(file: &File, start: u64) {
    const DISK_LAG: u64 = 128 << 20;
    let _ = rustix::fs::fadvise(
        file,
        start.saturating_sub(DISK_LAG),
        None,
        rustix::fs::Advice::DontNeed,
    );
}

#[cfg(not(target_os = "linux"))]
fn start_writeback(_: &File, _: u64) {}

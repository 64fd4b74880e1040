//! Files and folders that only their owner can read.

use std::{
    fs::{self, DirBuilder, File, TryLockError},
    io::{self, ErrorKind},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
    thread,
};

use bucketline_core::{Error, Result};

/// The most threads that remove files.
const REMOVERS: usize = 4;

/// The sole use of a private folder, until this is dropped or its process dies.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

impl Lock {
    /// Makes `folder` if need be. Gives `None` if it is in use.
    pub fn take(folder: &Path) -> Result<Option<Self>> {
        let file = make_folder(folder).and_then(|()| create(&folder.join("lock")));
        let file = file.map_err(failed(folder))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(failed(folder)(error)),
        }
    }
}

pub(crate) fn make_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub(crate) fn create(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(true).mode(0o600).open(path)
}

/// Sets disk space aside, so that a full disk shows before bytes are taken from the producer.
#[cfg(target_os = "linux")]
pub(crate) fn reserve(file: &File, size: u64) -> io::Result<()> {
    use rustix::{fs, io::Errno};

    match fs::fallocate(file, fs::FallocateFlags::KEEP_SIZE, 0, size) {
        Err(Errno::OPNOTSUPP) => Ok(()),
        outcome => Ok(outcome?),
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn reserve(_: &File, _: u64) -> io::Result<()> {
    Ok(())
}

/// Removes files on several threads, since freeing their cached pages is slow.
/// One that has gone is no failure.
pub(crate) fn remove_all(paths: &[PathBuf]) -> io::Result<()> {
    let remove = |share: &[PathBuf]| {
        let mut outcomes = share.iter().map(fs::remove_file);
        outcomes.find(|it| it.as_ref().is_err_and(|it| it.kind() != ErrorKind::NotFound))
    };
    let mut shares = paths.chunks(paths.len().div_ceil(REMOVERS).max(REMOVERS));
    thread::scope(|scope| {
        let own = shares.next().unwrap_or_default();
        let others: Vec<_> = shares.map(|share| scope.spawn(move || remove(share))).collect();
        let others = others.into_iter().map(|it| it.join().expect("removing does not panic"));
        remove(own).into_iter().chain(others.flatten()).collect()
    })
}

pub(crate) fn failed(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| {
        Error::unavailable(format!(
            "cannot use {} as a spool: {cause} (see --spool)",
            path.display()
        ))
    }
}

//! Local files that only their owner can read, for what waits to be uploaded.

use std::{
    fs::{self, DirBuilder, File},
    io,
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use bucketline_core::{Error, Result};

use crate::task::Task;

/// Opens a private file for appending, and makes it and its folders if need be.
pub(crate) fn append(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    }
    File::options().append(true).create(true).mode(0o600).open(path)
}

pub(crate) async fn remove(path: PathBuf) -> Result<()> {
    let remove = |path: &Path| match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    };
    on_disk(&path, remove).await
}

/// Does blocking `work` on a file.
pub(crate) async fn on_disk<T: Send + 'static>(
    path: &Path,
    work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
) -> Result<T> {
    let path = path.to_owned();
    let failed = |path: &Path, cause| Error::unavailable(format!("{}: {cause}", path.display()));
    Task::blocking(move || work(&path).map_err(|cause| failed(&path, cause))).await
}

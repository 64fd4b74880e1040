//! Between object names and paths.

use std::{
    fs::{self, Metadata},
    io::{self, ErrorKind},
    path::{self, Component, Path, PathBuf},
    time::UNIX_EPOCH,
};

use bucketline_core::{Error, Generation, ObjectInfo, Result, is_plain_path};
use jiff::Timestamp;

/// The name of a path that a user gave.
pub(crate) fn name_of(given: &Path) -> Result<String> {
    let mut resolved = PathBuf::new();
    for component in path::absolute(given).map_err(failed("open", given))?.components() {
        if component != Component::ParentDir {
            resolved.push(component);
            continue;
        }
        // The parent of a link is the parent of what it points to.
        if resolved.is_symlink() {
            resolved = resolved.canonicalize().map_err(failed("open", given))?;
        }
        resolved.pop();
    }
    if given.as_os_str().as_encoded_bytes().ends_with(b"/") {
        resolved.push("");
    }
    Ok(utf8(&resolved)?.trim_start_matches('/').to_owned())
}

pub(super) fn utf8(path: &Path) -> Result<&str> {
    let refusal = || Error::config(format!("{path:?}: the name is not UTF-8; rename the file"));
    path.to_str().ok_or_else(refusal)
}

/// The path of a name. No name can point outside the folders that it spells out.
pub(super) fn path_of(name: &str) -> Result<PathBuf> {
    if !is_plain_path(name) || name.contains('\0') {
        return Err(Error::config(format!(
            "/{name}: a local name cannot hold a NUL, or a part that is empty, `.` or `..`"
        )));
    }
    Ok(Path::new("/").join(name))
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Names the operation and the file in an I/O error.
pub(super) fn failed(action: &str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::from(error).context(format_args!("cannot {action} {}", path.display()))
}

/// Turns "there is no such file" into `None`.
pub(super) fn found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// The file at `path`, following links. A folder is no object.
pub(super) fn stat(path: &Path) -> Result<Option<ObjectInfo>> {
    match found(fs::metadata(path)).map_err(failed("look up", path))? {
        Some(metadata) if metadata.is_file() => {
            Ok(Some(describe(utf8(path)?[1..].to_owned(), &metadata)))
        }
        Some(metadata) if !metadata.is_dir() => Err(Error::config(format!(
            "{} is a pipe or a device, not a file; use - and redirect it",
            path.display()
        ))),
        _ => Ok(None),
    }
}

pub(super) fn describe(name: String, metadata: &Metadata) -> ObjectInfo {
    ObjectInfo {
        name,
        generation: generation(metadata),
        metageneration: 1,
        size: metadata.len(),
        created: modified(metadata),
        ..ObjectInfo::default()
    }
}

/// Mixes the modification time and the size, which both survive a rename or a restore from
/// backup. The result has 53 bits, so that tools that read JSON numbers as doubles keep it.
pub(super) fn generation(metadata: &Metadata) -> Generation {
    let time = modified(metadata).as_nanosecond() as u64;
    let mixed = time.wrapping_add(metadata.len().wrapping_mul(0x9e37_79b9_7f4a_7c15));
    Generation((mixed % (1 << 53)).max(1))
}

fn modified(metadata: &Metadata) -> Timestamp {
    metadata.modified().unwrap_or(UNIX_EPOCH).try_into().unwrap_or_default()
}

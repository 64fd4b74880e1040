//! The steps that give a file a name or take it away. Each blocks, and is durable when it returns,
//! unless its whole file system is synced later.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, ErrorKind},
    path::Path,
};

use bucketline_core::{Error, Generation, ObjectInfo, Result};
use tempfile::TempPath;

use super::{
    draft::Draft,
    path::{failed, folder_of, found, stat},
    volume,
};
use crate::Condition;

pub(super) fn exists(path: &Path) -> Error {
    Error::conflict(format!("{} already exists", path.display()))
}

fn gone(path: &Path) -> Error {
    Error::not_found(format!("{} does not exist", path.display()))
}

fn replaced(path: &Path) -> Error {
    Error::conflict(format!("{} was changed by someone else", path.display()))
}

/// Locks the folder of `path` against other changes, which leaves no lock file behind.
fn lock_folder(path: &Path) -> Result<File> {
    let folder = File::open(folder_of(path)).and_then(|folder| folder.lock().map(|()| folder));
    found(folder).map_err(failed("lock the folder of", path))?.ok_or_else(|| gone(path))
}

/// Renames in one step, and fails if `target` exists.
fn rename_new(source: &Path, target: &Path) -> io::Result<()> {
    let mut source = TempPath::try_from_path(source)?;
    source.disable_cleanup(true);
    Ok(source.persist_noclobber(target)?)
}

/// Gives a sealed draft its name. A file of the draft's `generation` there is an earlier success.
pub(super) fn publish(
    draft: Draft,
    generation: Generation,
    target: &Path,
    condition: Condition,
) -> Result<ObjectInfo> {
    let source = draft.path(target);
    let _lock = match condition {
        Condition::Absent => None,
        Condition::Matches(_) if !target.exists() => return Err(replaced(target)),
        Condition::Matches(_) => Some(lock_folder(target)?),
    };
    let sealed = stat(&source)?.filter(|file| file.generation == generation);
    let renamed = match condition {
        _ if sealed.is_none() => Err(ErrorKind::NotFound.into()),
        Condition::Absent => rename_new(&source, target),
        Condition::Matches(old) if stat(target)?.is_some_and(|file| file.generation == old) => {
            fs::rename(&source, target)
        }
        Condition::Matches(_) => return Err(replaced(target)),
    };
    let object = match (renamed, sealed) {
        (Ok(()), Some(sealed)) => sealed,
        (renamed, _) => match stat(target)? {
            Some(file) if file.generation == generation => draft.remove(target).map(|()| file)?,
            _ if target.exists() => return Err(exists(target)),
            _ => {
                let error = renamed.err().unwrap_or_else(|| ErrorKind::NotFound.into());
                return Err(failed("finish the upload of", target)(error));
            }
        },
    };
    draft.settle(target).map_err(failed("write", target))?;
    Ok(object)
}

pub(super) fn delete(path: &Path, generation: Generation) -> Result<()> {
    let folder = lock_folder(path)?;
    if stat(path)?.ok_or_else(|| gone(path))?.generation != generation {
        return Err(replaced(path));
    }
    fs::remove_file(path).and_then(|()| folder.sync_all()).map_err(failed("delete", path))
}

/// A folder that is not empty, or that someone else removes first, is no failure.
pub(super) fn prune(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.for_each(|entry| prune(&entry.path()));
    _ = fs::remove_dir(folder);
}

/// The caller will sync the file system of the folder `synced_with`.
pub(super) fn rename(
    source: &Path,
    generation: Generation,
    target: &Path,
    synced_with: Option<&Path>,
) -> Result<ObjectInfo> {
    let moved = stat(target)?;
    if let Some(moved) = moved.clone().filter(|file| file.generation == generation)
        && stat(source)?.is_none_or(|file| file.generation != generation)
    {
        return Ok(moved);
    }
    let folder = lock_folder(source)?;
    if stat(source)?.ok_or_else(|| gone(source))?.generation != generation {
        return Err(replaced(source));
    }
    match moved {
        None => move_file(source, &folder, target, synced_with),
        Some(_) => drop_duplicate(source, target).and_then(|()| folder.sync_all()),
    }
    .map_err(failed(&format!("move {} to", source.display()), target))?;
    stat(target)?.ok_or_else(|| gone(target))
}

/// `folder` is that of `source`.
fn move_file(
    source: &Path,
    folder: &File,
    target: &Path,
    synced_with: Option<&Path>,
) -> io::Result<()> {
    // A relative link would point elsewhere from its new folder.
    let renamed = match source.is_symlink() {
        true => Err(ErrorKind::CrossesDevices.into()),
        false => Draft::with_folders(target, |_| rename_new(source, target)),
    };
    let mut draft = match renamed {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            return move_by_copy(source, target).and_then(|()| folder.sync_all());
        }
        renamed => renamed?,
    };
    draft.is_synced_later = synced_with.is_some_and(|root| volume::covers(root, folder_of(target)));
    draft.settle(target)?;
    if draft.is_synced_later { Ok(()) } else { folder.sync_all() }
}

fn move_by_copy(source: &Path, target: &Path) -> io::Result<()> {
    let draft = Draft::create(target)?;
    let moved = copy_file(source, &draft.path(target))
        .and_then(|()| rename_new(&draft.path(target), target))
        .and_then(|()| draft.settle(target))
        .and_then(|()| fs::remove_file(source));
    draft.remove(target)?;
    moved
}

/// Copies the bytes and the modification time, and so the generation.
fn copy_file(source: &Path, target: &Path) -> io::Result<()> {
    let modified = fs::metadata(source)?.modified()?;
    fs::copy(source, target)?;
    let copy = File::open(target)?;
    copy.set_modified(modified)?;
    copy.sync_all()
}

/// Completes a move whose target already holds the source's bytes.
fn drop_duplicate(source: &Path, target: &Path) -> io::Result<()> {
    if source.canonicalize()? == target.canonicalize()? {
        return Err(Error::config("they are the same file").into());
    }
    if !same_bytes(BufReader::new(File::open(source)?), target)? {
        return Err(Error::conflict("the target already exists").into());
    }
    fs::remove_file(source)
}

pub(super) fn same_bytes(mut left: impl BufRead, right: &Path) -> io::Result<bool> {
    let mut right = BufReader::new(File::open(right)?);
    loop {
        let (ours, theirs) = (left.fill_buf()?, right.fill_buf()?);
        let common = ours.len().min(theirs.len());
        if common == 0 || ours[..common] != theirs[..common] {
            return Ok(ours.is_empty() && theirs.is_empty());
        }
        left.consume(common);
        right.consume(common);
    }
}

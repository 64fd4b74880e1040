//! Walks folders in the byte order of full names.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use bucketline_core::{ObjectInfo, Result};
use futures::stream::BoxStream;

use super::{
    draft::is_draft,
    path::{describe, failed, found, path_of, utf8},
};
use crate::{
    Depth,
    task::{Task, one_ahead},
};

const PAGE: usize = 1000;

/// Which files a listing shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Files {
    Objects,
    Drafts,
}

pub(super) fn list(
    prefix: &str,
    depth: Depth,
    files: Files,
) -> BoxStream<'static, Result<ObjectInfo>> {
    let walk = Walk { prefix: Some(prefix.to_owned()), depth, files, open: Vec::new() };
    one_ahead(walk, |mut walk| {
        Task::blocking(move || {
            let page = walk.next_page()?;
            let more = page.len() == PAGE;
            Ok((page, more.then_some(walk)))
        })
    })
}

struct Walk {
    /// The prefix, until its folder has been entered.
    prefix: Option<String>,
    depth: Depth,
    files: Files,
    /// The folder being walked, after those that lead to it.
    open: Vec<Folder>,
}

struct Folder {
    name: String,
    /// Device and inode, by which a link back to this folder is known.
    identity: (u64, u64),
    /// What is left, last first. Folders end in `/`, which sorts them as their content sorts.
    entries: Vec<Box<str>>,
}

impl Walk {
    fn next_page(&mut self) -> Result<Vec<ObjectInfo>> {
        if let Some(prefix) = self.prefix.take() {
            let (folder, start) = prefix.split_at(prefix.rfind('/').map_or(0, |slash| slash + 1));
            folder.strip_suffix('/').map(path_of).transpose()?;
            self.enter(folder.to_owned(), start)?;
        }
        let mut page = Vec::new();
        while page.len() < PAGE
            && let Some(folder) = self.open.last_mut()
        {
            match folder.entries.pop().map(|entry| [&folder.name, &*entry].concat()) {
                None => drop(self.open.pop()),
                Some(name) if name.ends_with('/') => self.enter(name, "")?,
                Some(name) => {
                    let path = Path::new("/").join(&name);
                    let metadata = found(fs::metadata(&path)).map_err(failed("list", &path))?;
                    page.extend(metadata.map(|metadata| describe(name, &metadata)));
                }
            }
        }
        Ok(page)
    }

    /// Reads the entries of a folder that begin with `start`.
    fn enter(&mut self, name: String, start: &str) -> Result<()> {
        let path = PathBuf::from(format!("/{name}"));
        let failed = failed("list", &path);
        let opened = fs::read_dir(&path).and_then(|listing| Ok((listing, fs::metadata(&path)?)));
        let Some((listing, metadata)) = found(opened).map_err(&failed)? else { return Ok(()) };
        let identity = (metadata.dev(), metadata.ino());
        if self.open.iter().any(|folder| folder.identity == identity) {
            return Ok(());
        }
        let mut entries = Vec::new();
        for entry in listing {
            let entry = entry.map_err(&failed)?;
            let file_name = entry.file_name();
            let bytes = file_name.as_encoded_bytes();
            if bytes.starts_with(start.as_bytes())
                && let Some(ending) = self.ending(&entry).map_err(&failed)?
                && (ending == "/" || is_draft(bytes) == (self.files == Files::Drafts))
            {
                let Some(text) = file_name.to_str() else { return utf8(&entry.path()).map(drop) };
                entries.push([text, ending].concat().into_boxed_str());
            }
        }
        entries.sort_unstable_by(|left, right| right.cmp(left));
        self.open.push(Folder { name, identity, entries });
        Ok(())
    }

    /// What follows an entry's name, or `None` if it neither is an object nor leads to any.
    fn ending(&self, entry: &fs::DirEntry) -> std::io::Result<Option<&'static str>> {
        let mut kind = found(entry.file_type())?;
        if kind.is_some_and(|kind| kind.is_symlink()) {
            kind = match fs::metadata(entry.path()) {
                Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                    return Err(error);
                }
                // A link that dangles or loops leads to nothing.
                metadata => metadata.ok().map(|metadata| metadata.file_type()),
            };
        }
        Ok(match kind {
            Some(kind) if kind.is_file() => Some(""),
            Some(kind) if kind.is_dir() && self.depth == Depth::Recursive => Some("/"),
            _ => None,
        })
    }
}

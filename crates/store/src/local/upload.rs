//! An upload into a draft file.

use std::{
    fs::{self, File, Permissions},
    io, mem,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use bucketline_core::{Crc32c, Generation, Result};
use bytes::Bytes;

use super::{
    change::exists,
    draft::{Draft, stamp},
    path::{failed, folder_of, found, path_of, stat},
    volume,
};
use crate::{Staged, Upload, staged::Handle, task::Task};

/// Bytes gathered before they are handed to the disk.
const BATCH: usize = 1 << 20;
/// Bytes gathered while the disk is busy with the last batch, so that their maker need not wait.
pub(super) const MOST_WAITING: usize = 2 * BATCH;
/// The least that is written between two syncs of an unfinished draft.
const SYNC_STEP: u64 = 4 << 20;

pub(super) struct LocalUpload {
    name: String,
    guard: Guard,
    waiting: Vec<Bytes>,
    waiting_bytes: usize,
    size: u64,
    /// The checksum of all batches that are written, or the fault that spoiled the draft.
    written: Result<Crc32c>,
    writing: Option<Task<Crc32c>>,
    syncing: Option<Task<()>>,
    /// The size at which the last sync began.
    synced: u64,
    /// The folder that the caller will sync.
    pub synced_with: Option<PathBuf>,
}

/// Removes a draft unless it was staged.
struct Guard {
    draft: Draft,
    target: Arc<PathBuf>,
    armed: bool,
}

impl Guard {
    /// Lets no other user do with the draft what they may not do with `model`, if that exists.
    fn restrict_to(&self, model: &Path) -> io::Result<()> {
        let Some(model) = found(fs::metadata(model))? else { return Ok(()) };
        let draft = self.draft.path(&self.target);
        let mode = fs::metadata(&draft)?.permissions().mode();
        match mode & (model.permissions().mode() | !0o077) {
            narrower if narrower == mode => Ok(()),
            narrower => fs::set_permissions(draft, Permissions::from_mode(narrower)),
        }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if self.armed
            && let Err(error) = self.draft.remove(&self.target)
        {
            tracing::warn!("{error}");
        }
    }
}

impl LocalUpload {
    /// The file will be as private as the one that it replaces, and as its local `original`.
    pub async fn begin(name: &str, create_only: bool, original: Option<&str>) -> Result<Self> {
        let (target, original) = (path_of(name)?, original.map(path_of).transpose()?);
        let guard = Task::blocking(move || {
            if create_only && stat(&target)?.is_some() {
                return Err(exists(&target));
            }
            let guard =
                Guard { draft: Draft::create(&target)?, target: target.into(), armed: true };
            for model in original.iter().chain((!create_only).then_some(&*guard.target)) {
                guard.restrict_to(model).map_err(failed("write", &guard.target))?;
            }
            Ok(guard)
        });
        Ok(Self {
            name: name.to_owned(),
            guard: guard.await?,
            waiting: Vec::new(),
            waiting_bytes: 0,
            size: 0,
            written: Ok(Crc32c::default()),
            writing: None,
            syncing: None,
            synced: 0,
            synced_with: None,
        })
    }

    /// Waits for the batch in flight, then starts on the waiting one and runs `then` after it.
    async fn flush<T: Send + 'static>(
        &mut self,
        then: impl FnOnce(File, Crc32c) -> io::Result<T> + Send + 'static,
    ) -> Result<Task<T>> {
        if let Some(writing) = &mut self.writing {
            self.written = writing.await;
            self.writing = None;
        }
        let mut crc32c = self.written.clone()?;
        let (draft, target) = (self.guard.draft, self.guard.target.clone());
        let pieces = mem::take(&mut self.waiting);
        self.waiting_bytes = 0;
        Ok(Task::blocking(move || {
            pieces.iter().for_each(|piece| crc32c.update(piece));
            let file = draft.append(&target, &pieces);
            file.and_then(|file| then(file, crc32c)).map_err(failed("write", &target))
        }))
    }

    /// Syncs what is written while more is made, so that little is left for the last sync. Starting
    /// the writeback is not enough: a disk with a cache of its own stores nothing until it is asked.
    async fn sync_ahead(&mut self) -> Result<()> {
        let is_busy = self.syncing.as_ref().is_some_and(|task| !task.is_finished());
        if is_busy || self.size - self.synced < SYNC_STEP {
            return Ok(());
        }
        self.end_sync().await?;
        let (draft, target) = (self.guard.draft, self.guard.target.clone());
        self.synced = self.size;
        self.syncing = Some(Task::blocking(move || {
            let file = File::options().write(true).open(draft.path(&target));
            file.and_then(|file| file.sync_data()).map_err(failed("write", &target))
        }));
        Ok(())
    }

    /// A failure spoils the draft, since the system tells of a lost write only once.
    async fn end_sync(&mut self) -> Result<()> {
        let Some(syncing) = &mut self.syncing else { return Ok(()) };
        let synced = syncing.await;
        self.syncing = None;
        synced.inspect_err(|fault| (self.written, self.writing) = (Err(fault.clone()), None))
    }

    /// Stages the upload as a generation other than `replaced`.
    pub async fn seal(mut self, replaced: Option<Generation>) -> Result<Staged> {
        let (root, target) = (self.synced_with.take(), self.guard.target.clone());
        let mut draft = self.guard.draft;
        let seal = move |file: File, crc32c| {
            let generation = stamp(&file, replaced)?;
            draft.is_synced_later = root.is_some_and(|it| volume::covers(&it, folder_of(&target)));
            if !draft.is_synced_later {
                file.sync_all()?;
            }
            Ok((Handle::Local { draft, generation }, crc32c))
        };
        let (handle, crc32c) = self.flush(seal).await?.await?;
        self.end_sync().await?;
        self.guard.armed = false;
        Ok(Staged { name: self.name, size: self.size, crc32c, handle })
    }
}

#[async_trait]
impl Upload for LocalUpload {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.size += bytes.len() as u64;
        self.waiting_bytes += bytes.len();
        self.waiting.push(bytes);
        let is_busy = self.writing.as_ref().is_some_and(|task| !task.is_finished());
        if self.waiting_bytes >= if is_busy { MOST_WAITING } else { BATCH } {
            self.writing = Some(self.flush(|_, crc32c| Ok(crc32c)).await?);
            self.sync_ahead().await?;
        }
        Ok(())
    }

    async fn stage(self: Box<Self>) -> Result<Staged> {
        self.seal(None).await
    }

    async fn cancel(self: Box<Self>) -> Result<()> {
        let mut guard = self.guard;
        Task::blocking(move || {
            guard.armed = false;
            guard.draft.remove(&guard.target)
        })
        .await
    }
}

#[cfg(test)]
#[tokio::test]
async fn a_draft_is_synced_while_it_grows() {
    let folder = tempfile::tempdir().unwrap();
    let place = crate::Place::open(folder.path().join("a").to_str().unwrap()).unwrap();
    let mut upload = LocalUpload::begin(&place.name, true, None).await.unwrap();
    let (draft, piece) = (upload.guard.draft.path(&upload.guard.target), vec![7; MOST_WAITING]);
    for _ in 0..3 {
        upload.write(piece.clone().into()).await.unwrap();
    }
    assert_eq!(upload.synced, SYNC_STEP);

    let lost = bucketline_core::Error::unavailable("the disk lost a write");
    let fault = lost.clone();
    upload.syncing = Some(Task::blocking(move || Err(fault)));
    assert_eq!(upload.seal(None).await.err(), Some(lost));
    assert!(!draft.exists());
}

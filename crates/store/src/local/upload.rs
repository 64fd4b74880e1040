//! An upload into a draft file.

use std::{fs::File, mem, path::PathBuf, sync::Arc};

use async_trait::async_trait;
use bucketline_core::{Crc32c, Generation, Result};
use bytes::Bytes;

use super::{
    change::exists,
    draft::{Draft, seal},
    path::{failed, path_of, stat},
};
use crate::{Staged, Upload, store::Handle, task::Task};

/// Bytes gathered before they are handed to the disk.
const BATCH: usize = 1 << 20;

pub(super) struct LocalUpload {
    name: String,
    guard: Guard,
    waiting: Vec<Bytes>,
    waiting_bytes: usize,
    size: u64,
    /// The checksum of all batches that are written, or the fault that spoiled the draft.
    written: Result<Crc32c>,
    writing: Option<Task<Crc32c>>,
}

/// Removes a draft unless it was staged.
struct Guard {
    draft: Draft,
    target: Arc<PathBuf>,
    armed: bool,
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
    pub async fn begin(name: &str, create_only: bool) -> Result<Self> {
        let target = path_of(name)?;
        let guard = Task::blocking(move || {
            if create_only && stat(&target)?.is_some() {
                return Err(exists(&target));
            }
            Ok(Guard { draft: Draft::create(&target)?, target: target.into(), armed: true })
        });
        Ok(Self {
            name: name.to_owned(),
            guard: guard.await?,
            waiting: Vec::new(),
            waiting_bytes: 0,
            size: 0,
            written: Ok(Crc32c::default()),
            writing: None,
        })
    }

    /// Waits for the batch in flight, then starts on the waiting one and runs `then` after it.
    async fn flush<T: Send + 'static>(
        &mut self,
        then: impl FnOnce(File, Crc32c) -> std::io::Result<T> + Send + 'static,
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

    /// Stages the upload as a generation other than `replaced`.
    pub async fn seal(mut self, replaced: Option<Generation>) -> Result<Staged> {
        let sealed = self.flush(move |file, crc32c| Ok((seal(&file, replaced)?, crc32c))).await?;
        let (generation, crc32c) = sealed.await?;
        self.guard.armed = false;
        let handle = Handle::Local { draft: self.guard.draft, generation };
        Ok(Staged { name: self.name, size: self.size, crc32c, handle })
    }
}

#[async_trait]
impl Upload for LocalUpload {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.size += bytes.len() as u64;
        self.waiting_bytes += bytes.len();
        self.waiting.push(bytes);
        if self.waiting_bytes >= BATCH {
            self.writing = Some(self.flush(|_, crc32c| Ok(crc32c)).await?);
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

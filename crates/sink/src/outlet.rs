//! An upload that takes a whole row group without holding up its encoder.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use bucketline_core::{Error, Result};
use bucketline_store::{Staged, Upload};
use bytes::Bytes;
use tokio::{sync::oneshot, task::JoinHandle};

use crate::{
    shared::{Shared, warn_if_left},
    task::joined,
};

/// An upload takes fewer bytes than this at once.
const BURST: usize = 8 << 20;

pub(crate) struct Outlet {
    shared: Arc<Shared>,
    /// Away while a burst is sent.
    upload: Option<Box<dyn Upload>>,
    burst: Option<Burst>,
}

struct Burst {
    task: JoinHandle<(Box<dyn Upload>, Result<()>)>,
    /// Dropping it stops the task.
    wanted: Option<oneshot::Sender<()>>,
}

impl Outlet {
    pub fn new(shared: &Arc<Shared>, upload: Box<dyn Upload>) -> Self {
        Self { shared: shared.clone(), upload: Some(upload), burst: None }
    }

    /// Sends `pieces`, in the background if they are many. The next call then reports a failure.
    pub async fn send(&mut self, pieces: Vec<Bytes>) -> Result<()> {
        self.catch_up().await?;
        let is_burst = pieces.iter().map(Bytes::len).sum::<usize>() >= BURST;
        let room = is_burst.then(|| self.shared.budget.bursts.clone().try_acquire_owned().ok());
        let Some(room) = room.flatten() else {
            return write(&self.shared, self.upload.as_mut().ok_or_else(lost)?, pieces).await;
        };
        let (shared, mut upload) = (self.shared.clone(), self.upload.take().ok_or_else(lost)?);
        let (wanted, unwanted) = oneshot::channel();
        let task = tokio::spawn(async move {
            let written = tokio::select! {
                written = write(&shared, &mut upload, pieces) => written,
                _ = unwanted => Err(lost()),
            };
            drop(room);
            (upload, written)
        });
        self.burst = Some(Burst { task, wanted: Some(wanted) });
        Ok(())
    }

    /// Waits until the upload has taken all that was sent.
    pub async fn catch_up(&mut self) -> Result<()> {
        let Some(burst) = &mut self.burst else { return Ok(()) };
        let ended = (&mut burst.task).await;
        self.burst = None;
        let (upload, written) = joined(ended)?;
        self.upload = Some(upload);
        written
    }

    /// Stages the upload, once it has caught up.
    pub async fn stage(self) -> Result<Staged> {
        self.upload.ok_or_else(lost)?.stage().await
    }

    pub async fn cancel(mut self) {
        if let Some(burst) = &mut self.burst {
            burst.wanted = None;
        }
        // Whatever the burst met, the upload is to go.
        _ = self.catch_up().await;
        if let Some(upload) = self.upload {
            warn_if_left(upload.cancel().await);
        }
    }
}

async fn write(shared: &Shared, upload: &mut Box<dyn Upload>, pieces: Vec<Bytes>) -> Result<()> {
    for piece in pieces {
        let size = piece.len() as u64;
        upload.write(piece).await?;
        shared.bytes_written.fetch_add(size, Relaxed);
    }
    Ok(())
}

fn lost() -> Error {
    Error::unavailable("the upload was interrupted")
}

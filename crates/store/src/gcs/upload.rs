//! An upload that fills one chunk while the one before is in flight.

use std::{collections::VecDeque, mem, sync::Arc};

use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use bucketline_core::{Crc32c, Error, ErrorKind, Result};
use bytes::Bytes;
use tokio::runtime;

use super::{
    bucket::{Bucket, CREATE},
    finish::closed,
    resource::Resource,
    session::{Session, Span},
};
use crate::{
    CHUNK_UNIT, Condition, Staged, Upload, WRITE_ID_KEY, WriteOptions,
    staged::{Handle, Parked},
    task::Task,
};

/// An idle connection does not wait for a full chunk once this much is ready.
const EARLY_CHUNK: usize = 4 << 20;

pub(super) struct GcsUpload {
    bucket: Arc<Bucket>,
    name: String,
    write_id: Option<String>,
    unique_name: bool,
    /// `None` if an object with our write id already has the name. The bytes are then only
    /// counted, to be compared with it.
    session: Option<Session>,
    waiting: VecDeque<Bytes>,
    /// The offset of the first waiting byte.
    sent: u64,
    size: u64,
    crc32c: Crc32c,
    in_flight: Option<Task<()>>,
    /// Once a chunk has failed, so does all that follows.
    health: Result<()>,
}

impl GcsUpload {
    pub async fn begin(
        bucket: &Arc<Bucket>,
        name: &str,
        condition: Condition,
        options: &WriteOptions,
    ) -> Result<Self> {
        let session = match Session::start(bucket, name, condition, options).await {
            Err(error) if error.kind() == ErrorKind::Conflict && options.write_id.is_some() => {
                let standing = bucket.head(name).await.ok().flatten().unwrap_or_default();
                if standing.metadata.get(WRITE_ID_KEY) != options.write_id.as_ref() {
                    return Err(error);
                }
                None
            }
            session => Some(session?),
        };
        Ok(Self {
            bucket: bucket.clone(),
            name: name.to_owned(),
            write_id: options.write_id.clone(),
            unique_name: options.unique_name,
            session,
            waiting: VecDeque::new(),
            sent: 0,
            size: 0,
            crc32c: Crc32c::default(),
            in_flight: None,
            health: Ok(()),
        })
    }

    fn waiting_bytes(&self) -> usize {
        (self.size - self.sent) as usize
    }

    /// Leaves 1 byte to 256 KiB, so that the checksum travels with data in the last request.
    fn sendable_bytes(&self) -> usize {
        self.waiting_bytes().saturating_sub(1) / CHUNK_UNIT * CHUNK_UNIT
    }

    async fn land(&mut self) -> Result<()> {
        if let Some(in_flight) = &mut self.in_flight {
            self.health = in_flight.await.map_err(self.bucket.failed("write", &self.name));
            self.in_flight = None;
        }
        self.health.clone()
    }

    /// Waits for the chunk in flight, then sends the first `length` waiting bytes.
    async fn launch(&mut self, length: usize) -> Result<()> {
        self.land().await?;
        let mut span = Span { start: self.sent, pieces: Vec::new() };
        let mut missing = length;
        while missing > 0
            && let Some(front) = self.waiting.front_mut()
        {
            let piece = front.split_to(missing.min(front.len()));
            missing -= piece.len();
            span.pieces.push(piece);
            self.waiting.pop_front_if(|front| front.is_empty());
        }
        self.sent += length as u64;
        self.in_flight = self.session.clone().map(|session| Task::spawn(send_chunk(session, span)));
        Ok(())
    }

    /// Sends all but the bytes of the last request.
    pub async fn park(mut self) -> Result<(Staged, Parked)> {
        if self.sendable_bytes() > 0 {
            self.launch(self.sendable_bytes()).await?;
        }
        self.land().await?;
        let parked = Parked {
            bucket: self.bucket.name.clone(),
            session: self.session.take().map(|session| session.path),
            tail: BASE64_STANDARD.encode(self.waiting.make_contiguous().concat()),
            write_id: self.write_id.take(),
            unique_name: self.unique_name,
        };
        let (name, handle) = (mem::take(&mut self.name), Handle::Gcs(parked.clone()));
        Ok((Staged { name, size: self.size, crc32c: self.crc32c, handle }, parked))
    }
}

pub(super) async fn send_chunk(session: Session, span: Span) -> Result<()> {
    let Some(reply) = session.send(&span, None).await? else { return Ok(()) };
    if !reply.status.is_success() {
        return Err(closed(&reply));
    }
    // Some emulators take a question about the offset for the end of the upload.
    let partial = reply.json::<Resource>(CREATE)?.info();
    session.bucket.delete(&partial.name, partial.generation).await?;
    Err(Error::corrupt("the server ended the upload early, so the partial object was deleted"))
}

#[async_trait]
impl Upload for GcsUpload {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.health.clone()?;
        self.size += bytes.len() as u64;
        self.crc32c.update(&bytes);
        self.waiting.push_back(bytes);
        while self.waiting_bytes() > self.bucket.api.chunk_size {
            self.launch(self.bucket.api.chunk_size).await?;
        }
        if self.sendable_bytes() >= EARLY_CHUNK
            && self.in_flight.as_ref().is_none_or(Task::is_finished)
        {
            self.launch(self.sendable_bytes()).await?;
        }
        Ok(())
    }

    async fn stage(self: Box<Self>) -> Result<Staged> {
        Ok(self.park().await?.0)
    }

    async fn cancel(mut self: Box<Self>) -> Result<()> {
        self.in_flight = None;
        let Some(session) = self.session.take() else { return Ok(()) };
        session.cancel().await.map_err(self.bucket.failed("cancel the upload of", &self.name))
    }
}

impl Drop for GcsUpload {
    /// A session that this fails to cancel shows no object either, and expires in a week.
    fn drop(&mut self) {
        if let (Some(session), Ok(runtime)) = (self.session.take(), runtime::Handle::try_current())
        {
            runtime.spawn(async move { session.cancel().await });
        }
    }
}

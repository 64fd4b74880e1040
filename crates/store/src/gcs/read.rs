//! Reads that resume after a cut, over several connections when they are large.

use std::{
    future::ready,
    ops::Range,
    sync::{Arc, OnceLock},
};

use bucketline_core::{Crc32c, Error, ErrorKind, ObjectInfo, Result};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream, stream::BoxStream};
use tokio::{runtime::Handle, sync::mpsc};

use super::media::Media;
use crate::{store::clamp, task::Task, transfer::checked, transport::Retries};

/// A large read is fetched in parts of this size, of which [`PARTS_AT_ONCE`] are held in memory.
const PART: u64 = 8 << 20;
const PARTS_AT_ONCE: usize = 4;
/// A range is cut into smaller parts, down to this size, so that it also uses several connections.
const LEAST_PART: u64 = 2 << 20;

type Pieces = BoxStream<'static, Result<Bytes>>;

/// What the parts of one read share.
struct Read {
    media: Arc<Media>,
    object: ObjectInfo,
    /// The checksum that came with the bytes, for objects that were listed without one.
    served_checksum: OnceLock<Crc32c>,
}

pub(super) fn read(media: &Arc<Media>, object: &ObjectInfo, range: Option<Range<u64>>) -> Pieces {
    let is_whole = range.is_none();
    let range = clamp(range, object.size);
    if range.is_empty() && !is_whole {
        return stream::empty().boxed();
    }
    let read =
        Read { media: media.clone(), object: object.clone(), served_checksum: OnceLock::new() };
    let read = Arc::new(read);
    let pieces = match is_whole && object.size <= 2 * PART {
        true => resuming(read.clone(), range),
        false => in_parts(read.clone(), range, !is_whole && Handle::try_current().is_ok()),
    };
    let pieces = pieces.map_err(media.bucket.failed("read", &object.name)).boxed();
    checked(pieces, media.bucket.uri(&object.name), move || {
        read.object.crc32c.or(read.served_checksum.get().copied()).filter(|_| is_whole)
    })
}

/// With `at_once`, the first parts are requested before the stream is polled.
fn in_parts(read: Arc<Read>, range: Range<u64>, at_once: bool) -> Pieces {
    let part = (range.end - range.start).div_ceil(PARTS_AT_ONCE as u64).clamp(LEAST_PART, PART);
    let mut parts = range.clone().step_by(part as usize).map(move |start| {
        ready(fetch_ahead(resuming(read.clone(), start..range.end.min(start + part))))
    });
    let started: Vec<_> = parts.by_ref().take(if at_once { PARTS_AT_ONCE } else { 0 }).collect();
    stream::iter(started.into_iter().chain(parts)).buffered(PARTS_AT_ONCE).flatten().boxed()
}

/// Drains `pieces` in the background, so that their connection never waits for the consumer.
fn fetch_ahead(mut pieces: Pieces) -> Pieces {
    let (sender, receiver) = mpsc::unbounded_channel();
    let task = Task::spawn(async move {
        while let Some(bytes) = pieces.try_next().await?
            && sender.send(bytes).is_ok()
        {}
        Ok(())
    });
    let fetched = stream::try_unfold((receiver, task), |(mut receiver, task)| async move {
        match receiver.recv().await {
            Some(bytes) => Ok(Some((bytes, (receiver, task)))),
            None => task.await.map(|()| None),
        }
    });
    fetched.boxed()
}

fn resuming(read: Arc<Read>, range: Range<u64>) -> Pieces {
    let retries = read.media.bucket.api.transport.retries();
    let cursor = Cursor { read, range, body: None, retries };
    let pieces = stream::try_unfold(cursor, |mut cursor| async move {
        Ok(cursor.next().await?.map(|bytes| (bytes, cursor)))
    });
    pieces.boxed()
}

struct Cursor {
    read: Arc<Read>,
    /// What has not been handed out yet.
    range: Range<u64>,
    body: Option<Pieces>,
    retries: Retries,
}

impl Cursor {
    async fn next(&mut self) -> Result<Option<Bytes>> {
        loop {
            match self.advance().await {
                Ok(Some(bytes)) if bytes.is_empty() => {}
                Ok(piece) => {
                    self.retries.renew();
                    return Ok(piece);
                }
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    return Err(self.read.explain_absence(error).await);
                }
                Err(error) => {
                    self.body = None;
                    self.retries.after(error).await?;
                }
            }
        }
    }

    async fn advance(&mut self) -> Result<Option<Bytes>> {
        let body = match &mut self.body {
            Some(body) => body,
            closed => {
                let (body, checksum) =
                    self.read.media.open(&self.read.object, self.range.clone()).await?;
                if let Some(checksum) = checksum {
                    self.read.served_checksum.get_or_init(|| checksum);
                }
                closed.insert(body)
            }
        };
        if self.range.is_empty() {
            return Ok(None);
        }
        let piece = body.try_next().await?;
        let mut bytes = piece.ok_or_else(|| Error::unavailable("the answer ended early"))?;
        bytes.truncate((self.range.end - self.range.start).min(bytes.len() as u64) as usize);
        self.range.start += bytes.len() as u64;
        Ok(Some(bytes))
    }
}

impl Read {
    /// An emulator that serves only the JSON API answers every read with 404.
    async fn explain_absence(&self, error: Error) -> Error {
        let bucket = &self.media.bucket;
        if bucket.api.is_overridden
            && let Ok(Some(live)) = bucket.head(&self.object.name).await
            && live.generation == self.object.generation
        {
            return Error::config(
                "the endpoint has this object but does not serve it through the XML API; start \
                 fake-gcs-server with -public-host set to the endpoint's host and port",
            );
        }
        error.context(format_args!("generation {}", self.object.generation))
    }
}

//! The upload of a local file, which a later process can take up.

use std::{
    fs::{self, File},
    io::Write,
    ops::Range,
    os::unix::fs::FileExt,
    path::Path,
    sync::Arc,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use bucketline_core::{Error, ErrorKind, ObjectInfo, Result};

use super::{
    bucket::Bucket,
    finish::{closed, finalize},
    session::{INCOMPLETE, Session, Span, stored_bytes},
    upload::send_chunk,
};
use crate::{
    CHUNK_UNIT, Condition, Staged, WRITE_ID_KEY, WriteOptions,
    private::{append, on_disk, remove},
    staged::{Handle, Parked},
};

pub(super) struct Delivery<'a> {
    pub bucket: &'a Arc<Bucket>,
    pub file: &'a Path,
    pub object: &'a ObjectInfo,
    /// The file that holds the session's path and a line end.
    pub note: &'a Path,
}

impl Delivery<'_> {
    pub async fn run(&self) -> Result<ObjectInfo> {
        let mut retries = self.bucket.api.transport.retries();
        let mut noted = self.noted().await;
        loop {
            let is_resumed = noted.is_some();
            match self.attempt(noted.take()).await {
                Err(lost) if lost.kind() == ErrorKind::NotFound && is_resumed => {}
                Err(lost) if lost.kind() == ErrorKind::NotFound && self.noted().await.is_some() => {
                    retries.after(Error::unavailable(lost.to_string())).await?;
                }
                outcome => return outcome,
            }
        }
    }

    async fn noted(&self) -> Option<Session> {
        let text = on_disk(self.note, |path| fs::read_to_string(path)).await.ok()?;
        Some(Session { bucket: self.bucket.clone(), path: text.strip_suffix('\n')?.into() })
    }

    /// A session that has expired is `NotFound`.
    async fn attempt(&self, noted: Option<Session>) -> Result<ObjectInfo> {
        let (session, stored) = match noted {
            Some(session) => (session.clone(), self.offset(&session).await?),
            None => match self.begin().await {
                Err(taken) if taken.kind() == ErrorKind::Conflict => {
                    return self.end(None, 0).await;
                }
                session => (session?, 0),
            },
        };
        let whole_units = |bytes: u64| bytes - bytes % CHUNK_UNIT as u64;
        let tail = whole_units(self.object.size.saturating_sub(1));
        let chunk_size = self.bucket.api.chunk_size;
        for start in (whole_units(stored)..tail).step_by(chunk_size) {
            let bytes = self.read(start..tail.min(start + chunk_size as u64)).await?;
            send_chunk(session.clone(), Span { start, pieces: vec![bytes.into()] }).await?;
        }
        self.end(Some(session), self.object.size - tail).await
    }

    async fn offset(&self, session: &Session) -> Result<u64> {
        match session.status().await? {
            reply if reply.status == INCOMPLETE => stored_bytes(&reply),
            reply if reply.status.is_success() => Ok(self.object.size),
            reply => Err(closed(&reply)),
        }
    }

    async fn begin(&self) -> Result<Session> {
        let ObjectInfo { name, content_type, content_encoding, storage_class, metadata, .. } =
            self.object.clone();
        let options = WriteOptions {
            content_type,
            content_encoding,
            storage_class,
            metadata,
            ..WriteOptions::default()
        };
        remove(self.note.into()).await?;
        let session = Session::start(self.bucket, &name, Condition::Absent, &options).await?;
        let line = format!("{}\n", session.path);
        on_disk(self.note, move |path| append(path)?.write_all(line.as_bytes())).await?;
        Ok(session)
    }

    /// Sends the last `tail` bytes. With no session, it checks that the object there is this one.
    async fn end(&self, session: Option<Session>, tail: u64) -> Result<ObjectInfo> {
        let ObjectInfo { name, size, crc32c, metadata, .. } = self.object.clone();
        let crc32c = crc32c.ok_or_else(|| Error::config("a delivery needs a checksum"))?;
        let parked = Parked {
            bucket: self.bucket.name.clone(),
            session: session.map(|session| session.path),
            tail: BASE64_STANDARD.encode(self.read(size - tail..size).await?),
            write_id: metadata.get(WRITE_ID_KEY).cloned(),
            unique_name: false,
        };
        let staged = Staged { name, size, crc32c, handle: Handle::Gcs(parked.clone()) };
        finalize(self.bucket, &staged, &parked, Condition::Absent).await
    }

    async fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let read = move |path: &Path| {
            let mut bytes = vec![0; (range.end - range.start) as usize];
            File::open(path)?.read_exact_at(&mut bytes, range.start)?;
            Ok(bytes)
        };
        on_disk(self.file, read).await
    }
}

//! Ending an upload, and telling our own earlier success from a conflict.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use bucketline_core::{Crc32c, Error, ErrorKind, ObjectInfo, Result};
use bytes::Bytes;
use http::StatusCode;

use super::{
    bucket::{Bucket, CREATE},
    insert::send_whole,
    resource::Resource,
    session::{Session, Span},
};
use crate::{Condition, Staged, WRITE_ID_KEY, WriteOptions, staged::Parked, transport::Reply};

/// The object that a write is to leave behind.
struct Intent<'a> {
    bucket: &'a Arc<Bucket>,
    name: &'a str,
    size: u64,
    crc32c: Crc32c,
    condition: Condition,
    write_id: Option<&'a String>,
    unique_name: bool,
    /// Another process may have ended the session, so long ago that the server forgot it.
    is_staged: bool,
}

/// Writes in one request, in which the condition is checked. A new name that others might take, and
/// a replacement without a write id, go through a session instead: after a lost reply that can be
/// asked whether it finished, which needs neither an id nor the right to read.
pub(super) async fn put(
    bucket: &Arc<Bucket>,
    name: &str,
    bytes: Bytes,
    condition: Condition,
    options: &WriteOptions,
) -> Result<ObjectInfo> {
    let intent = Intent {
        bucket,
        name,
        size: bytes.len() as u64,
        crc32c: Crc32c::of(&bytes),
        condition,
        write_id: options.write_id.as_ref(),
        unique_name: options.unique_name,
        is_staged: false,
    };
    if options.unique_name || (condition != Condition::Absent && options.write_id.is_some()) {
        let reply = send_whole(bucket, name, bytes, intent.crc32c, condition, options).await?;
        return match reply.status {
            status if status.is_success() => intent.confirm(&reply),
            StatusCode::PRECONDITION_FAILED => intent.settle(reply.refusal(CREATE), None).await,
            _ => Err(bucket.blame_bucket(&reply, reply.refusal(CREATE))),
        };
    }
    let span = Span { start: 0, pieces: vec![bytes] };
    let mut retries = bucket.api.transport.retries();
    loop {
        let session = match Session::start(bucket, name, condition, options).await {
            Err(error) if error.kind() == ErrorKind::Conflict => {
                return intent.settle(error, None).await;
            }
            session => session?,
        };
        match intent.finish(&session, &span).await {
            Err(lost) if lost.kind() == ErrorKind::NotFound => {
                retries.after(Error::unavailable(lost.to_string())).await?;
            }
            outcome => return outcome,
        }
    }
}

pub(super) async fn finalize(
    bucket: &Arc<Bucket>,
    staged: &Staged,
    parked: &Parked,
    condition: Condition,
) -> Result<ObjectInfo> {
    let intent = Intent {
        bucket,
        name: &staged.name,
        size: staged.size,
        crc32c: staged.crc32c,
        condition,
        write_id: parked.write_id.as_ref(),
        unique_name: parked.unique_name,
        is_staged: true,
    };
    let Some(path) = parked.session.clone() else {
        return intent.settle(Error::conflict("it already exists"), None).await;
    };
    let tail = BASE64_STANDARD.decode(&parked.tail).ok();
    let span = tail.and_then(|tail| {
        Some(Span { start: staged.size.checked_sub(tail.len() as u64)?, pieces: vec![tail.into()] })
    });
    let span = span.ok_or_else(|| Error::corrupt("the record of the staged upload is damaged"))?;
    intent.finish(&Session { bucket: bucket.clone(), path }, &span).await
}

/// The error for a reply that closed a session without an object.
pub(super) fn closed(reply: &Reply) -> Error {
    match reply.status.as_u16() {
        404 | 410 | 499 => Error::not_found(format!(
            "the upload has expired or was cancelled; write it again ({})",
            reply.status.as_u16()
        )),
        _ => reply.refusal(CREATE),
    }
}

impl Intent<'_> {
    async fn finish(&self, session: &Session, span: &Span) -> Result<ObjectInfo> {
        match session.send(span, Some(self.crc32c)).await? {
            Some(reply) if reply.status.is_success() => self.confirm(&reply),
            Some(reply) if reply.status == StatusCode::FORBIDDEN => Err(closed(&reply)),
            Some(reply) => self.settle(closed(&reply), Some(session)).await,
            None => Err(Error::corrupt("the server did not finish the upload")),
        }
    }

    /// Checks the object that a session reports, since not every server checks it for us.
    fn confirm(&self, reply: &Reply) -> Result<ObjectInfo> {
        let object = reply.json::<Resource>(CREATE)?.info();
        if !self.has_our_bytes(&object) {
            return Err(Error::corrupt(format!(
                "the stored object differs from the {} bytes with CRC32C {} that were sent",
                self.size, self.crc32c
            )));
        }
        Ok(ObjectInfo { crc32c: Some(self.crc32c), ..object })
    }

    fn has_our_bytes(&self, object: &ObjectInfo) -> bool {
        object.size == self.size && object.crc32c.is_none_or(|stored| stored == self.crc32c)
    }

    fn is_ours(&self, object: &ObjectInfo, session_is_lost: bool) -> bool {
        // Without an id, two writers of the same bytes must not both believe that they won.
        (self.write_id.is_some() || (self.is_staged && session_is_lost))
            && object.metadata.get(WRITE_ID_KEY) == self.write_id
            && Some(object.generation) != self.condition.generation()
            && self.has_our_bytes(object)
    }

    /// Turns a `refusal` into success if this very write has landed before.
    async fn settle(&self, refusal: Error, session: Option<&Session>) -> Result<ObjectInfo> {
        let is_conflict = refusal.kind() == ErrorKind::Conflict;
        let is_lost = refusal.kind() == ErrorKind::NotFound;
        match self.bucket.head(self.name).await {
            Ok(Some(object)) if self.is_ours(&object, is_lost) => {
                Ok(ObjectInfo { crc32c: Some(self.crc32c), ..object })
            }
            // A 412 ends a session, so one whose answer was lost looks like an expiry.
            Ok(Some(object))
                if is_lost && Some(object.generation) != self.condition.generation() =>
            {
                Err(Error::conflict("it exists, or was changed by someone else"))
            }
            Ok(None) if is_conflict && self.condition == Condition::Absent => Err(refusal.context(
                "no object has this name now, so a rule of the bucket may forbid the write",
            )),
            Ok(_) => Err(refusal),
            Err(error) if error.kind() == ErrorKind::Denied => {
                if let Some(session) = session
                    && let reply = session.status().await?
                    && reply.status.is_success()
                {
                    return self.confirm(&reply);
                }
                let is_ours =
                    is_conflict && self.unique_name && self.condition == Condition::Absent;
                is_ours.then(|| self.unseen()).ok_or(refusal)
            }
            Err(error) => Err(error),
        }
    }

    /// All that is known of our object when we may not look at it.
    fn unseen(&self) -> ObjectInfo {
        ObjectInfo {
            name: self.name.to_owned(),
            size: self.size,
            crc32c: Some(self.crc32c),
            ..ObjectInfo::default()
        }
    }
}

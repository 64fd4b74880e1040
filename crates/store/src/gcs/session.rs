//! The resumable upload protocol, in which only the server's offset is believed.

use std::sync::Arc;

use bucketline_core::{Crc32c, Error, Result};
use bytes::Bytes;
use http::{
    Method, StatusCode, Uri,
    header::{CONTENT_RANGE, LOCATION, RANGE},
};
use object_store::{PutPayload, client::HttpRequest};

use super::{
    bucket::{Bucket, CREATE},
    insert::{insert_request, resource},
    resource::encode_crc,
};
use crate::{
    CHUNK_UNIT, Condition, WriteOptions,
    transport::{Reply, header, request},
};

/// "Resume Incomplete": the session is open, and its `Range` header says how much it holds.
pub(super) const INCOMPLETE: StatusCode = StatusCode::PERMANENT_REDIRECT;

#[derive(Clone)]
pub(super) struct Session {
    pub bucket: Arc<Bucket>,
    /// The path and query of the session's URL, which are a credential. The host is always our
    /// endpoint: emulators name hosts that cannot be reached, and our token goes nowhere else.
    pub path: String,
}

/// Consecutive bytes of an upload.
pub(super) struct Span {
    pub start: u64,
    pub pieces: Vec<Bytes>,
}

impl Span {
    pub fn end(&self) -> u64 {
        self.start + self.pieces.iter().map(|piece| piece.len() as u64).sum::<u64>()
    }

    /// The bytes from `offset` on, without copying them.
    fn from(&self, offset: u64) -> PutPayload {
        let mut skip = (offset - self.start) as usize;
        let rest = self.pieces.iter().map(|piece| {
            let skipped = skip.min(piece.len());
            skip -= skipped;
            piece.slice(skipped..)
        });
        rest.filter(|piece| !piece.is_empty()).collect()
    }
}

impl Session {
    /// Opens a session. An unmet `condition` may be a `Conflict` here, or only at the end.
    pub async fn start(
        bucket: &Arc<Bucket>,
        name: &str,
        condition: Condition,
        options: &WriteOptions,
    ) -> Result<Self> {
        let body = resource(name, options);
        let request = insert_request(bucket, "resumable", name, condition, Some(&body))?;
        let reply = bucket.send(request).await?;
        if !reply.status.is_success() {
            return Err(bucket.blame_bucket(&reply, reply.refusal(CREATE)));
        }
        let location =
            reply.headers.get(LOCATION).and_then(|url| Uri::try_from(url.as_bytes()).ok());
        let path = location.and_then(|url| Some(url.path_and_query()?.to_string()));
        let path = path.ok_or_else(|| Error::corrupt("the server opened no upload session"))?;
        Ok(Self { bucket: bucket.clone(), path })
    }

    /// Sends `span`, as the end of the object if its `checksum` is given. Gives `None` once the
    /// server holds a span that is not the end, and else the reply that closed the session.
    pub async fn send(&self, span: &Span, checksum: Option<Crc32c>) -> Result<Option<Reply>> {
        let mut retries = self.bucket.api.transport.retries();
        let (mut stored, mut in_doubt) = (span.start, false);
        loop {
            let answer = match in_doubt {
                true => self.bucket.api.transport.send_once(&self.status_request()?).await,
                false => self.send_from(span, stored, checksum).await,
            };
            let offset = match answer {
                Ok(reply) if reply.status == INCOMPLETE => stored_bytes(&reply)?,
                Ok(reply) => return Ok(Some(reply)),
                Err(error) => {
                    retries.after(error).await?;
                    in_doubt = true;
                    continue;
                }
            };
            if !(span.start..=span.end()).contains(&offset) {
                return Err(Error::corrupt(format!(
                    "the server holds {offset} bytes of the upload, not {} to {}",
                    span.start,
                    span.end()
                )));
            }
            if offset == span.end() && checksum.is_none() {
                return Ok(None);
            }
            if offset > stored {
                retries.renew();
            } else if !in_doubt {
                retries.after(Error::unavailable("the server kept none of the bytes")).await?;
            }
            (stored, in_doubt) = (offset, false);
        }
    }

    async fn send_from(&self, span: &Span, stored: u64, checksum: Option<Crc32c>) -> Result<Reply> {
        let end = span.end();
        let (start, total, _slot) = match checksum {
            Some(_) => (stored, end.to_string(), None),
            // Only the last request may be ragged. The server skips bytes that it already has.
            None => {
                let slot = self.bucket.api.chunk_slots.acquire().await.ok();
                (stored - stored % CHUNK_UNIT as u64, "*".into(), slot)
            }
        };
        let range = if start == end { "*".into() } else { format!("{start}-{}", end - 1) };
        let mut request = self.put(&format!("bytes {range}/{total}"))?;
        *request.body_mut() = span.from(start).into();
        if let Some(checksum) = checksum {
            let hash = header(&format!("crc32c={}", encode_crc(checksum)))?;
            request.headers_mut().insert("x-goog-hash", hash);
        }
        self.bucket.api.transport.send_once(&request).await
    }

    /// Asks how far the session has come.
    pub async fn status(&self) -> Result<Reply> {
        self.bucket.send(self.status_request()?).await
    }

    fn status_request(&self) -> Result<HttpRequest> {
        // A total in this header would finalize the upload.
        self.put("bytes */*")
    }

    /// Ends the session. One that is finished or gone stays as it is.
    pub async fn cancel(&self) -> Result<()> {
        let reply = self.bucket.send(self.request(Method::DELETE)?).await?;
        match reply.status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Err(reply.refusal(CREATE)),
            _ => Ok(()),
        }
    }

    fn put(&self, content_range: &str) -> Result<HttpRequest> {
        let mut request = self.request(Method::PUT)?;
        request.headers_mut().insert(CONTENT_RANGE, header(content_range)?);
        request.headers_mut().extend(self.bucket.api.key.object.clone());
        Ok(request)
    }

    fn request(&self, method: Method) -> Result<HttpRequest> {
        let origin: Vec<_> = self.bucket.api.endpoint.split('/').take(3).collect();
        request(
            method,
            &format!("{}/{}", origin.join("/"), self.path.trim_start_matches('/')),
            None,
        )
    }
}

/// How many bytes a 308 reports. No `Range` means none.
pub(super) fn stored_bytes(reply: &Reply) -> Result<u64> {
    let Some(range) = reply.headers.get(RANGE) else { return Ok(0) };
    let last = range.to_str().ok().and_then(|text| text.strip_prefix("bytes=0-")?.parse().ok());
    last.and_then(|last: u64| last.checked_add(1))
        .ok_or_else(|| Error::corrupt(format!("the server reported the upload range {range:?}")))
}

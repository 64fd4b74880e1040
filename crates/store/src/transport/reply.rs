//! A server's answer, and what a refusal means.

use bucketline_core::{Error, ErrorKind, Result};
use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use object_store::client::HttpResponse;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::uncarry;

/// A whole answer.
pub(crate) struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub(super) body: Bytes,
    /// An earlier attempt failed, and may have taken effect all the same.
    pub is_retry: bool,
}

impl Reply {
    pub async fn read(response: HttpResponse) -> Result<Self> {
        let (parts, body) = response.into_parts();
        let body = body.bytes().await.map_err(uncarry)?;
        Ok(Self { status: parts.status, headers: parts.headers, body, is_retry: false })
    }

    /// The body of a success. A 403 is said to lack `permission`.
    pub fn json<T: DeserializeOwned>(&self, permission: &str) -> Result<T> {
        if !self.status.is_success() {
            return Err(self.refusal(permission));
        }
        serde_json::from_slice(&self.body).map_err(|error| {
            Error::corrupt(format!("the server's answer is not what Google's API gives: {error}"))
        })
    }

    /// Whether the server's answer holds `words`, which are given in lower case.
    pub fn mentions(&self, words: &str) -> bool {
        String::from_utf8_lossy(&self.body).to_lowercase().contains(words)
    }

    /// Whether this is a 404 for the bucket, not for an object in it.
    pub fn lacks_bucket(&self) -> bool {
        self.status == StatusCode::NOT_FOUND
            && (self.mentions("bucket does not exist") || self.mentions("nosuchbucket"))
    }

    /// The error for a status other than success. A 403 is said to lack `permission`.
    pub fn refusal(&self, permission: &str) -> Error {
        let needs = format!("this needs the permission {permission}");
        let (kind, advice) = match self.status.as_u16() {
            400 if self.mentions("encryption") => {
                (ErrorKind::Denied, "the key in --encryption-key-file is missing or wrong")
            }
            400 if self.mentions("requester pays") => {
                (ErrorKind::Denied, "this bucket needs --billing-project")
            }
            400 if self.mentions("crc32c") => (ErrorKind::Corrupt, "the bytes changed on the way"),
            401 => (ErrorKind::Denied, "the credentials are missing or were refused"),
            403 if self.mentions("kms") => (ErrorKind::Denied, "the KMS key cannot be used"),
            403 => (ErrorKind::Denied, needs.as_str()),
            404 if self.lacks_bucket() => (ErrorKind::NotFound, "the bucket does not exist"),
            404 | 410 => (ErrorKind::NotFound, "it does not exist"),
            409 | 412 => (ErrorKind::Conflict, "it exists, or was changed by someone else"),
            _ if may_pass(self.status) => (ErrorKind::Unavailable, "the server failed"),
            _ => (ErrorKind::Config, "the server refused"),
        };
        Error::new(kind, format!("{advice} ({})", self.summary()))
    }

    /// The status and the server's own words, on one short line.
    pub fn summary(&self) -> String {
        let text = String::from_utf8_lossy(&self.body);
        let json: Value = serde_json::from_str(&text).unwrap_or_default();
        let element = |name: &str| text.split_once(&format!("<{name}>"))?.1.split('<').next();
        let message = (json["error"]["message"].as_str())
            .or_else(|| element("Details").or_else(|| element("Message")))
            .or((!text.is_empty() && !text.starts_with(['<', '{'])).then_some(&text))
            .or(self.status.canonical_reason());
        // A server may echo the URL of an upload session, which is a credential.
        let words = message.unwrap_or_default().split_whitespace();
        let words: Vec<_> = words.filter(|word| !word.contains("upload_id")).collect();
        let message: String =
            words.join(" ").chars().filter(|c| !c.is_control()).take(400).collect();
        format!("HTTP {}: {message}", self.status.as_u16())
    }
}

/// Whether the same request may succeed later.
pub(super) fn may_pass(status: StatusCode) -> bool {
    matches!(status.as_u16(), 408 | 429 | 500 | 502..=599)
}

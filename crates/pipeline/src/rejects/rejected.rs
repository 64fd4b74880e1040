use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use bucketline_core::{Error, Generation};
use bucketline_decode::Reject;
use bucketline_reader::{Cursor, Object};
use serde::Serialize;

/// A record, or the rest of an object, that could not be read. It is stored as a line of JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Rejected {
    /// The resource that it would have belonged to.
    #[serde(skip)]
    pub resource: Arc<str>,
    /// What was rejected.
    pub kind: RejectKind,
    /// Where it came from.
    pub uri: String,
    /// The generation of that object.
    pub generation: Generation,
    /// Its first line, or its row in a format that is not text.
    pub line: u64,
    /// The bytes of decompressed text before it.
    pub offset: u64,
    /// What is wrong with it.
    pub reason: String,
    /// The record, with U+FFFD for bytes that are not UTF-8.
    pub raw: Option<String>,
    /// The record's exact bytes, if `raw` cannot hold them.
    pub raw_base64: Option<String>,
}

/// What a [`Rejected`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RejectKind {
    /// One record.
    Record,
    /// All of an object from this place on.
    Object,
}

impl Rejected {
    pub(crate) fn record(object: &Object, reject: Reject) -> Self {
        let Reject { line, offset, raw, reason, .. } = reject;
        Self::of(object, RejectKind::Record, line, offset, reason).with_raw(&raw)
    }

    pub(crate) fn rest(object: &Object, Cursor { position, .. }: Cursor, cause: &Error) -> Self {
        let line = position.lines.max(position.records) + 1;
        Self::of(object, RejectKind::Object, line, position.offset, cause.to_string())
    }

    fn of(object: &Object, kind: RejectKind, line: u64, offset: u64, reason: String) -> Self {
        let (resource, uri, generation) =
            (object.resource.clone(), object.uri(), object.info.generation);
        Self { resource, kind, uri, generation, line, offset, reason, raw: None, raw_base64: None }
    }

    /// Sets the record's bytes.
    #[must_use]
    pub fn with_raw(self, raw: &[u8]) -> Self {
        let raw_base64 = str::from_utf8(raw).is_err().then(|| BASE64_STANDARD.encode(raw));
        Self { raw: Some(String::from_utf8_lossy(raw).into()), raw_base64, ..self }
    }
}

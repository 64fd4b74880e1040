use std::collections::BTreeMap;

use jiff::Timestamp;

use super::content::Content;
use crate::wire::{Outcome, Refusal};

const MAX_NAME: usize = 1024;
const MAX_METADATA: usize = 8 * 1024;
const CLASSES: [&str; 7] = [
    "STANDARD",
    "NEARLINE",
    "COLDLINE",
    "ARCHIVE",
    "MULTI_REGIONAL",
    "REGIONAL",
    "DURABLE_REDUCED_AVAILABILITY",
];

/// One generation of an object, as it was when it was asked for.
#[derive(Clone, Debug, Default)]
pub struct Object {
    /// Its bucket.
    pub bucket: String,
    /// Its name.
    pub name: String,
    /// Unique, but in no order.
    pub generation: u64,
    /// Starts at 1 and counts changes of metadata.
    pub metageneration: u64,
    /// When its upload was completed.
    pub created: Timestamp,
    /// When its metadata last changed.
    pub updated: Timestamp,
    /// When it became noncurrent.
    pub deleted: Option<Timestamp>,
    /// Such as `STANDARD`.
    pub storage_class: String,
    /// The `Content-Type`.
    pub content_type: Option<String>,
    /// The `Content-Encoding`.
    pub content_encoding: Option<String>,
    /// The `Content-Disposition`.
    pub content_disposition: Option<String>,
    /// The `Content-Language`.
    pub content_language: Option<String>,
    /// The `Cache-Control`.
    pub cache_control: Option<String>,
    /// Custom metadata.
    pub metadata: BTreeMap<String, String>,
    /// The Cloud KMS key that protects it, without a version.
    pub kms_key: Option<String>,
    /// The SHA-256, in base64, of the customer-supplied key that protects it.
    pub key_sha256: Option<String>,
    pub(crate) content: Content,
}

impl Object {
    /// A copy of its stored bytes.
    pub fn bytes(&self) -> Vec<u8> {
        self.content.parts.concat()
    }

    /// Its stored bytes as text.
    ///
    /// # Panics
    /// If they are not UTF-8.
    pub fn text(&self) -> String {
        String::from_utf8(self.bytes()).unwrap_or_else(|_| panic!("{} is not UTF-8", self.name))
    }

    /// The number of stored bytes.
    pub fn size(&self) -> u64 {
        self.content.size
    }

    /// The checksum of the stored bytes.
    pub fn crc32c(&self) -> u32 {
        self.content.crc32c
    }

    pub(crate) fn named(bucket: &str, name: &str) -> Self {
        Self { bucket: bucket.to_owned(), name: name.to_owned(), ..Self::default() }
    }

    /// The attributes that are also HTTP headers: JSON field, header and value.
    pub(crate) fn headers_mut(&mut self) -> [(&'static str, &'static str, &mut Option<String>); 5] {
        [
            ("contentType", "content-type", &mut self.content_type),
            ("contentEncoding", "content-encoding", &mut self.content_encoding),
            ("contentDisposition", "content-disposition", &mut self.content_disposition),
            ("contentLanguage", "content-language", &mut self.content_language),
            ("cacheControl", "cache-control", &mut self.cache_control),
        ]
    }

    /// Refuses what GCS would not store.
    pub(crate) fn validate(&self) -> Outcome<()> {
        let name = self.name.as_str();
        if name.is_empty() {
            return Err(Refusal::new(400, "required", "An object name is required."));
        }
        if name.len() > MAX_NAME
            || name.contains(['\r', '\n'])
            || matches!(name, "." | "..")
            || name.starts_with(".well-known/acme-challenge/")
        {
            return Err(Refusal::invalid(format!("The object name {name:?} is not valid.")));
        }
        if self.metadata.iter().map(|(k, v)| k.len() + v.len()).sum::<usize>() > MAX_METADATA {
            return Err(Refusal::invalid("Custom metadata may not exceed 8 KiB."));
        }
        if self.kms_key.is_some() && self.key_sha256.is_some() {
            return Err(Refusal::invalid("A KMS key and a customer-supplied key were both given."));
        }
        if self.kms_key.as_deref().is_some_and(|key| !is_kms_key(key)) {
            return Err(Refusal::invalid("Malformed Cloud KMS crypto key."));
        }
        validate_class(&self.storage_class)
    }
}

/// Accepts a storage class, or the empty text that stands for the default.
pub(super) fn validate_class(class: &str) -> Outcome<()> {
    if class.is_empty() || CLASSES.contains(&class) {
        return Ok(());
    }
    Err(Refusal::invalid(format!("Invalid storage class: {class}.")))
}

fn is_kms_key(key: &str) -> bool {
    let segments: Vec<_> = key.split('/').collect();
    matches!(segments[..], ["projects", _, "locations", _, "keyRings", _, "cryptoKeys", _])
}

//! Customer-supplied keys. The server checks them and, like GCS, keeps only their hashes.

use base64::prelude::*;
use sha2::{Digest, Sha256};

use crate::{
    Object,
    wire::{Call, Outcome, Refusal},
};

pub(super) const KEY: &str = "x-goog-encryption";
pub(super) const SOURCE_KEY: &str = "x-goog-copy-source-encryption";

/// The hash of the key in the three headers that start with `prefix`.
pub(super) fn supplied(call: &Call, prefix: &str) -> Outcome<Option<String>> {
    let headers = ["algorithm", "key", "key-sha256"].map(|h| call.header(&format!("{prefix}-{h}")));
    let refuse = |reason, message| Err(Refusal::new(400, reason, message));
    let (key, sha256) = match headers {
        [None, None, None] => return Ok(None),
        [Some("AES256"), Some(key), Some(sha256)] => (key, sha256),
        _ => {
            return refuse("invalid", "A key needs the algorithm AES256, the key and its SHA-256.");
        }
    };
    let Some(key) = BASE64_STANDARD.decode(key).ok().filter(|key| key.len() == 32) else {
        return refuse("customerEncryptionKeyFormatIsInvalid", "A key is 32 bytes, in base64.");
    };
    if BASE64_STANDARD.encode(Sha256::digest(key)) != sha256 {
        return refuse("customerEncryptionKeySha256IsInvalid", "The SHA-256 is not the key's.");
    }
    Ok(Some(sha256.to_owned()))
}

/// Requires the object's own key, and no key for an object without one.
pub(super) fn unlock(object: &Object, supplied: Option<&str>) -> Outcome<()> {
    let (reason, message) = match (object.key_sha256.as_deref(), supplied) {
        (needed, supplied) if needed == supplied => return Ok(()),
        (Some(_), None) => (
            "resourceIsEncryptedWithCustomerEncryptionKey",
            "The target object is encrypted by a customer-supplied encryption key.",
        ),
        (None, _) => (
            "resourceNotEncryptedWithCustomerEncryptionKey",
            "The target object is not encrypted by a customer-supplied encryption key.",
        ),
        _ => ("customerEncryptionKeyIsIncorrect", "The provided encryption key is incorrect."),
    };
    Err(Refusal::new(400, reason, message))
}

/// Whether a caller may see the checksum. Metadata needs no key, but a wrong one is refused.
pub(super) fn reveals_hashes(object: &Object, call: &Call) -> Outcome<bool> {
    match supplied(call, KEY)? {
        None => Ok(object.key_sha256.is_none()),
        Some(key) => unlock(object, Some(&key)).map(|()| true),
    }
}

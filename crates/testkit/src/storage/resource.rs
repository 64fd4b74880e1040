//! The JSON form of an object, in both directions.

use std::collections::BTreeMap;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize, Serializer, ser::SerializeMap};
use serde_json::{Map, Value, json};

use crate::{Object, wire::Outcome};

/// An object resource as a client sent it.
pub(crate) type Fields = Map<String, Value>;

/// An object resource as the server sends it.
pub(crate) struct Resource<'a> {
    object: &'a Object,
    url: &'a str,
    hashes: bool,
}

impl<'a> Resource<'a> {
    pub fn new(object: &'a Object, url: &'a str) -> Self {
        Self { object, url, hashes: true }
    }

    /// Listings, and callers without the object's key, get no checksum of encrypted objects.
    pub fn hashes(self, hashes: bool) -> Self {
        Self { hashes, ..self }
    }
}

impl Serialize for Resource<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Object { bucket, name, generation, .. } = self.object;
        let (object, url) = (self.object, self.url);
        let escaped = utf8_percent_encode(name, NON_ALPHANUMERIC);
        let link = format!(
            "{url}/download/storage/v1/b/{bucket}/o/{escaped}?generation={generation}&alt=media"
        );
        let created = format!("{:.3}", object.created);
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("kind", "storage#object")?;
        map.serialize_entry("id", &format_args!("{bucket}/{name}/{generation}"))?;
        map.serialize_entry("mediaLink", &link)?;
        map.serialize_entry("name", name)?;
        map.serialize_entry("bucket", bucket)?;
        map.serialize_entry("generation", &format_args!("{generation}"))?;
        map.serialize_entry("metageneration", &format_args!("{}", object.metageneration))?;
        map.serialize_entry("storageClass", &object.storage_class)?;
        map.serialize_entry("size", &format_args!("{}", object.size()))?;
        map.serialize_entry("etag", &etag(object))?;
        map.serialize_entry("timeCreated", &created)?;
        map.serialize_entry("timeFinalized", &created)?;
        map.serialize_entry("timeStorageClassUpdated", &created)?;
        map.serialize_entry("updated", &format!("{:.3}", object.updated))?;
        let optional = [
            ("contentType", &object.content_type),
            ("contentEncoding", &object.content_encoding),
            ("contentDisposition", &object.content_disposition),
            ("contentLanguage", &object.content_language),
            ("cacheControl", &object.cache_control),
            ("crc32c", &self.hashes.then(|| object.content.encoded_crc32c())),
            ("timeDeleted", &object.deleted.map(|time| format!("{time:.3}"))),
            ("kmsKeyName", &object.kms_key.as_ref().map(|k| format!("{k}/cryptoKeyVersions/1"))),
        ];
        for (key, value) in optional.iter().filter(|(_, value)| value.is_some()) {
            map.serialize_entry(key, value)?;
        }
        if !object.metadata.is_empty() {
            map.serialize_entry("metadata", &object.metadata)?;
        }
        if let Some(sha256) = &object.key_sha256 {
            let encryption = json!({"encryptionAlgorithm": "AES256", "keySha256": sha256});
            map.serialize_entry("customerEncryption", &encryption)?;
        }
        map.end()
    }
}

pub(super) fn etag(object: &Object) -> String {
    format!("{:x}-{}", object.generation, object.metageneration)
}

/// A field that must be a string if it is given.
pub(super) fn text(fields: &Fields, key: &str) -> Outcome<Option<String>> {
    Ok(fields.get(key).map(Option::deserialize).transpose()?.flatten())
}

/// Sets the editable attributes that `fields` names, and says whether it names any. Custom metadata
/// is merged, and `null` removes.
pub(crate) fn merge(object: &mut Object, fields: &Fields) -> Outcome<bool> {
    let mut any = fields.contains_key("metadata");
    for (key, _, value) in object.headers_mut() {
        if fields.contains_key(key) {
            *value = text(fields, key)?;
            any = true;
        }
    }
    match fields.get("metadata") {
        None => {}
        Some(Value::Null) => object.metadata.clear(),
        Some(entries) => {
            for (key, value) in BTreeMap::<String, Option<String>>::deserialize(entries)? {
                match value {
                    Some(value) => object.metadata.insert(key, value),
                    None => object.metadata.remove(&key),
                };
            }
        }
    }
    Ok(any)
}

//! Objects as the JSON API spells them.

use base64::{Engine, prelude::BASE64_STANDARD};
use bucketline_core::{Crc32c, Generation, ObjectInfo};
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, de, de::IgnoredAny};

use crate::Metadata;

/// The fields that make an [`ObjectInfo`].
pub(super) const INFO_FIELDS: &str = "name,generation,metageneration,size,crc32c,timeCreated,\
                                      contentType,contentEncoding,storageClass,metadata";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Resource {
    name: String,
    #[serde(deserialize_with = "number")]
    generation: u64,
    #[serde(default, deserialize_with = "number")]
    metageneration: u64,
    #[serde(default, deserialize_with = "number")]
    size: u64,
    crc32c: Option<String>,
    time_created: Option<Timestamp>,
    pub kms_key_name: Option<String>,
    pub customer_encryption: Option<IgnoredAny>,
    #[serde(flatten)]
    pub properties: Properties,
}

/// What a writer sets on an object.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Properties {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_encoding: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_disposition: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_language: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_control: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom_time: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub storage_class: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Metadata>,
}

impl Resource {
    pub fn info(&self) -> ObjectInfo {
        let text = |field: &Option<String>| field.clone().filter(|text| !text.is_empty());
        ObjectInfo {
            name: self.name.clone(),
            generation: Generation(self.generation),
            metageneration: self.metageneration,
            size: self.size,
            crc32c: self.crc32c.as_deref().and_then(decode_crc),
            created: self.time_created.unwrap_or_default(),
            content_type: text(&self.properties.content_type),
            content_encoding: text(&self.properties.content_encoding),
            storage_class: text(&self.properties.storage_class),
            metadata: self.properties.metadata.clone().unwrap_or_default(),
        }
    }
}

/// Google sends 64-bit numbers as strings, and some emulators as numbers.
pub(super) fn number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Spelling {
        Text(String),
        Number(u64),
    }
    match Spelling::deserialize(deserializer)? {
        Spelling::Text(text) => text.parse().map_err(de::Error::custom),
        Spelling::Number(number) => Ok(number),
    }
}

pub(super) fn encode_crc(crc32c: Crc32c) -> String {
    BASE64_STANDARD.encode(crc32c.0.to_be_bytes())
}

pub(super) fn decode_crc(text: &str) -> Option<Crc32c> {
    Some(Crc32c(u32::from_be_bytes(BASE64_STANDARD.decode(text).ok()?.try_into().ok()?)))
}

//! Customer-supplied encryption keys.

use std::{fs::File, io::Read, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use bucketline_core::{Error, Result};
use http::{HeaderMap, HeaderName};
use sha2::{Digest, Sha256};

use crate::transport::header;

const KEY_BYTES: usize = 32;

/// The headers that present a key. They are empty if there is none, and hidden from `Debug`.
#[derive(Clone, Debug, Default)]
pub(super) struct CustomerKey {
    /// For the object that a request reads or writes.
    pub object: HeaderMap,
    /// For the source of a rewrite.
    pub copy_source: HeaderMap,
}

impl CustomerKey {
    pub fn load(path: &Path) -> Result<Self> {
        let mut content = Vec::new();
        // The path is left out of errors, as the key itself may have been given in its place.
        let failed = |cause: String| Error::config(format!("--encryption-key-file: {cause}"));
        File::open(path)
            .and_then(|file| file.take(1024).read_to_end(&mut content))
            .map_err(|error| failed(error.to_string()))?;
        let decoded = BASE64_STANDARD.decode(content.trim_ascii()).ok();
        let key = decoded.into_iter().chain([content]).find(|key| key.len() == KEY_BYTES);
        let key =
            key.ok_or_else(|| failed("the file must hold 32 bytes, raw or as base64".into()))?;
        Ok(Self {
            object: headers("x-goog", &key)?,
            copy_source: headers("x-goog-copy-source", &key)?,
        })
    }
}

fn headers(prefix: &str, key: &[u8]) -> Result<HeaderMap> {
    let fields = [
        ("algorithm", "AES256".to_owned()),
        ("key", BASE64_STANDARD.encode(key)),
        ("key-sha256", BASE64_STANDARD.encode(Sha256::digest(key))),
    ];
    let entry = |(field, text): (&str, String)| {
        let name = HeaderName::try_from(format!("{prefix}-encryption-{field}"));
        let mut value = header(&text)?;
        value.set_sensitive(true);
        Ok((name.map_err(|error| Error::config(error.to_string()))?, value))
    };
    fields.into_iter().map(entry).collect()
}

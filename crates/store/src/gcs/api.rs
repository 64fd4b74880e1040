//! What all buckets of a connector share, and the URLs of the JSON API.

use std::sync::{Arc, atomic::AtomicU64};

use bucketline_auth::Authenticator;
use bucketline_core::{Error, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::sync::Semaphore;

use super::{Route, key::CustomerKey};
use crate::{Condition, Connection, transport::Transport};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Debug)]
pub(crate) struct Api {
    pub transport: Arc<Transport>,
    pub(super) endpoint: String,
    pub(super) is_overridden: bool,
    pub(super) billing_project: Option<String>,
    pub(super) kms_key: Option<String>,
    pub(super) key: CustomerKey,
    pub(super) chunk_size: usize,
    /// A permit for each chunk that may be in flight.
    pub(super) chunk_slots: Semaphore,
    pub(super) list_calls: AtomicU64,
}

/// The parameters of a call. One without a value is left out.
pub(super) type Query<'a> = &'a [(&'a str, Option<String>)];

impl Api {
    /// Reads the credentials and the encryption key. This sends no request.
    pub fn new(connection: &Connection, route: &Route, retries: Arc<AtomicU64>) -> Result<Self> {
        let key = connection.encryption_key_file.as_deref().map(CustomerKey::load).transpose()?;
        let authenticator =
            route.source()?.map(|source| Authenticator::new(source, connection.stall_timeout));
        let endpoint = route.endpoint.as_deref().unwrap_or("https://storage.googleapis.com");
        Ok(Self {
            transport: Transport::new(connection, endpoint, authenticator, retries)?.into(),
            endpoint: endpoint.into(),
            is_overridden: route.endpoint.is_some(),
            billing_project: connection.billing_project.clone(),
            kms_key: connection.kms_key.clone(),
            key: key.unwrap_or_default(),
            chunk_size: connection.chunk_size,
            list_calls: AtomicU64::new(0),
            chunk_slots: Semaphore::new(connection.upload_concurrency),
        })
    }

    /// The URL of `path`, whose parts are already escaped.
    pub(super) fn url(&self, path: &str, query: Query<'_>) -> String {
        let common =
            [("prettyPrint", Some("false".into())), ("userProject", self.billing_project.clone())];
        let pairs = query.iter().chain(&common);
        let pairs =
            pairs.filter_map(|(key, value)| Some(format!("{key}={}", escape(value.as_ref()?))));
        format!("{}/{path}?{}", self.endpoint, pairs.collect::<Vec<_>>().join("&"))
    }
}

pub(super) fn escape(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// Refuses what cannot be an object's name. In a URL, `.` and `..` would name the bucket instead.
pub(super) fn legal(name: &str) -> Result<&str> {
    if matches!(name, "" | "." | "..") || name.len() > 1024 || name.contains(['\r', '\n']) {
        return Err(Error::config(
            "an object's name has 1 to 1,024 bytes and no line break, and is not `.` or `..`",
        ));
    }
    Ok(name)
}

/// `b/BUCKET/o/NAME`.
pub(super) fn object_path(bucket: &str, name: &str) -> Result<String> {
    Ok(format!("b/{}/o/{}", escape(bucket), escape(legal(name)?)))
}

pub(super) fn if_generation(condition: Condition) -> (&'static str, Option<String>) {
    ("ifGenerationMatch", Some(condition.generation().unwrap_or_default().to_string()))
}

#[cfg(test)]
mod tests {
    use percent_encoding::percent_decode_str;
    use proptest::{prelude::*, test_runner::RngSeed};
    use url::Url;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), ..Default::default() })]

        #[test]
        fn a_name_stays_one_part_of_its_url(name in r"([./%2eE?#+& \\\t]|\PC){0,6}") {
            let Ok(path) = object_path("lake", &name) else {
                prop_assert!(["", ".", ".."].contains(&name.as_str()));
                return Ok(());
            };
            let url = Url::parse(&format!("https://gcs.test/{path}")).unwrap();
            let parts = url.path_segments().unwrap();
            let parts: Vec<_> = parts.map(|part| percent_decode_str(part).decode_utf8_lossy()).collect();
            prop_assert_eq!(parts, ["b", "lake", "o", &name]);
        }
    }
}

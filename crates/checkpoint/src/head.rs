//! The head: the one small object that is replaced by compare-and-swap.

use bucketline_core::{Crc32c, Error, ErrorKind, ObjectInfo, Result};
use bucketline_store::{Condition, Place, WriteOptions, read_all};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use crate::parts::PartId;

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Head {
    pub job: String,
    /// What the job does. `None` after a reset, when any job may take the state.
    pub purpose: Option<String>,
    pub epoch: u64,
    pub owner: Option<Owner>,
    pub body: Option<PartId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Owner {
    pub token: String,
    pub lease_ms: u64,
}

#[derive(Deserialize)]
struct Version {
    bucketline_state: u32,
}

#[derive(Serialize, Deserialize)]
struct Envelope {
    bucketline_state: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    shared: bool,
    crc32c: Crc32c,
    head: Box<RawValue>,
}

impl Head {
    pub fn encode(&self) -> Vec<u8> {
        seal(self, false)
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        if is_shared(bytes) {
            return Err(Error::config(
                "this state belongs to a job with shards: pass --shard I/N, or give this job a \
                 --state of its own",
            ));
        }
        open(bytes)
    }
}

/// The stored form of a head, or of the value that is `shared` in its stead.
pub(crate) fn seal(value: &impl Serialize, shared: bool) -> Vec<u8> {
    let head = serde_json::value::to_raw_value(value).expect("a head is plain data");
    let crc32c = Crc32c::of(head.get().as_bytes());
    serde_json::to_vec(&Envelope { bucketline_state: VERSION, shared, crc32c, head })
        .expect("an envelope is plain data")
}

pub(crate) fn open<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let Version { bucketline_state } = serde_json::from_slice(bytes).map_err(damaged)?;
    if bucketline_state != VERSION {
        return Err(Error::config(format!(
            "the state has format version {bucketline_state}, and this release reads version \
             {VERSION}: upgrade Bucketline"
        )));
    }
    let envelope: Envelope = serde_json::from_slice(bytes).map_err(damaged)?;
    if Crc32c::of(envelope.head.get().as_bytes()) != envelope.crc32c {
        return Err(damaged("its checksum does not match"));
    }
    serde_json::from_str(envelope.head.get()).map_err(damaged)
}

fn is_shared(bytes: &[u8]) -> bool {
    serde_json::from_slice(bytes)
        .is_ok_and(|it: Envelope| it.shared && it.bucketline_state == VERSION)
}

pub(crate) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::corrupt(format!(
        "the state is corrupt ({cause}): restore it, or start over with `bucketline state reset`"
    ))
}

/// All names start with `_`, so that a reader never takes state for data.
pub(crate) fn name(place: &Place) -> String {
    format!("{}_head.json", place.folder())
}

/// The head as it is stored, which may be unreadable.
pub(crate) struct Stored {
    pub object: ObjectInfo,
    pub head: Result<Head>,
    pub bytes: Vec<u8>,
}

impl Stored {
    /// Whether it is the value of a [`Shared`](crate::Shared) rather than a head.
    pub fn is_shared(&self) -> bool {
        is_shared(&self.bytes)
    }
}

pub(crate) async fn load(place: &Place) -> Result<Option<Stored>> {
    loop {
        let Some(object) = place.store.head(&name(place)).await? else { return Ok(None) };
        match read_all(&*place.store, &object).await {
            Ok(bytes) => {
                return Ok(Some(Stored {
                    object,
                    head: Head::decode(&bytes),
                    bytes: bytes.to_vec(),
                }));
            }
            // Its owner replaced it between the two requests.
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
    }
}

/// The head of state whose other objects were seen after a look that found none. A first owner may
/// have written both since that look.
pub(crate) async fn load_again(place: &Place) -> Result<Stored> {
    load(place).await?.ok_or_else(|| damaged("_head.json is missing"))
}

/// Swaps the head for `bytes`. No two writes may share a `write_id`.
pub(crate) async fn swap(
    place: &Place,
    bytes: Vec<u8>,
    condition: Condition,
    write_id: String,
) -> Result<ObjectInfo> {
    let options = WriteOptions {
        content_type: Some("application/json".into()),
        write_id: Some(write_id),
        ..WriteOptions::default()
    };
    place.store.put(&name(place), bytes.into(), condition, &options).await
}

#[cfg(test)]
mod tests {
    use super::*;

    const PINNED: &str = r#"{"bucketline_state":1,"crc32c":"937e558b","head":{"job":"j","purpose":"a to b","epoch":3,"owner":{"token":"t","lease_ms":15000},"body":"3-7"}}"#;

    #[test]
    fn the_bytes_are_pinned() {
        let head = Head {
            job: "j".into(),
            purpose: Some("a to b".into()),
            epoch: 3,
            owner: Some(Owner { token: "t".into(), lease_ms: 15_000 }),
            body: Some(PartId::new(3, 7)),
        };
        assert_eq!(String::from_utf8(head.encode()).unwrap(), PINNED);
        assert_eq!(Head::decode(PINNED.as_bytes()).unwrap(), head);
    }

    #[test]
    fn a_shared_value_is_pinned_and_is_no_head() {
        let pinned =
            br#"{"bucketline_state":1,"shared":true,"crc32c":"e3069283","head":123456789}"#;
        assert_eq!(seal(&123_456_789, true), pinned);
        assert_eq!(open::<u32>(pinned).unwrap(), 123_456_789);
        assert_eq!(Head::decode(pinned).unwrap_err().kind(), ErrorKind::Config);
    }

    #[test]
    fn any_changed_or_missing_byte_is_refused() {
        for at in 0..PINNED.len() {
            let mut bytes = PINNED.as_bytes().to_vec();
            assert!(Head::decode(&bytes[..at]).is_err(), "cut at {at}");
            bytes[at] ^= 1;
            assert!(Head::decode(&bytes).is_err(), "flipped at {at}");
        }
    }

    #[test]
    fn a_newer_version_is_named() {
        let error = Head::decode(br#"{"bucketline_state":2,"other":[]}"#).unwrap_err();
        assert!(error.to_string().contains("format version 2"), "{error}");
    }
}

//! Page tokens: a cursor as JSON, in a base64 that clients must escape in a URL.

use base64::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

use super::{Outcome, Refusal};

pub(crate) fn encode(cursor: &impl Serialize) -> Outcome<String> {
    Ok(BASE64_STANDARD.encode(serde_json::to_vec(cursor)?))
}

pub(crate) fn decode<T: DeserializeOwned>(token: &str) -> Outcome<T> {
    let cursor = BASE64_STANDARD.decode(token).ok().and_then(|j| serde_json::from_slice(&j).ok());
    cursor.ok_or_else(|| Refusal::invalid("Invalid page token."))
}

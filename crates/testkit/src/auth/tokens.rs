use std::{collections::HashMap, time::Duration};

use jiff::Timestamp;

use super::key;
use crate::{
    Kind,
    clock::later,
    state::State,
    wire::{Call, Outcome, Refusal},
};

pub(crate) struct Tokens {
    pub required: bool,
    pub lifetime: Duration,
    /// How many more times the last token is handed out in place of a new one.
    pub repeats: usize,
    pub credentials_revoked: bool,
    /// The tokens that are not revoked, and when each expires.
    pub valid: HashMap<String, Timestamp>,
    last: Option<(String, Timestamp)>,
}

impl Default for Tokens {
    fn default() -> Self {
        Self {
            required: false,
            lifetime: Duration::from_secs(3600),
            repeats: 0,
            credentials_revoked: false,
            valid: HashMap::new(),
            last: None,
        }
    }
}

/// An access token, and the time that it has left.
pub(crate) fn issue(state: &mut State) -> (String, Duration) {
    let (now, id) = (state.clock.now(), state.next_id());
    let tokens = &mut state.tokens;
    if let Some((token, expires)) = tokens.last.clone().filter(|_| tokens.repeats > 0) {
        tokens.repeats -= 1;
        return (token, expires.duration_since(now).try_into().unwrap_or_default());
    }
    let (token, expires) = (format!("ya29.testkit-{id}"), later(now, tokens.lifetime));
    tokens.valid.insert(token.clone(), expires);
    tokens.last = Some((token.clone(), expires));
    (token, tokens.lifetime)
}

/// Refuses a request that needs a token and has no valid one.
pub(crate) fn authenticate(state: &State, call: &Call) -> Outcome<()> {
    let needs_token = match call.kind {
        Kind::Impersonate => true,
        Kind::Token | Kind::ExchangeToken | Kind::Metadata => false,
        // The URL of an upload session is its own credential.
        Kind::UploadChunk | Kind::FinalizeUpload | Kind::QueryUpload | Kind::CancelUpload => false,
        _ => state.tokens.required,
    };
    let is_valid = |token: &str| match state.tokens.valid.get(token) {
        Some(expires) => state.clock.now() < *expires,
        None => !state.tokens.credentials_revoked && key::accepts(token),
    };
    match call.header("authorization") {
        _ if !needs_token => Ok(()),
        Some(header) if header.strip_prefix("Bearer ").is_some_and(is_valid) => Ok(()),
        Some(_) => Err(Refusal::new(401, "authError", "Invalid Credentials")),
        None => Err(Refusal::new(401, "required", "Anonymous caller does not have access.")),
    }
}

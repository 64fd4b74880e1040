use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    credentials::{CLIENT_SECRET, REFRESH_TOKEN, SUBJECT_TOKEN},
    key, tokens,
};
use crate::{
    Kind, PRINCIPAL, PROJECT,
    clock::later,
    state::State,
    wire::{Call, Outcome, Refusal, Reply},
};

const JWT_BEARER: &str = "urn:ietf:params:oauth:grant-type:jwt-bearer";
const TOKEN_EXCHANGE: &str = "urn:ietf:params:oauth:grant-type:token-exchange";

/// The OAuth token endpoint and the token exchange. Both take a form or JSON.
pub(crate) fn grant(state: &mut State, call: &Call) -> Outcome {
    let form: HashMap<String, String> = match call.header("content-type") {
        Some(kind) if kind.starts_with("application/json") => call.json()?,
        _ => url::form_urlencoded::parse(&call.body).into_owned().collect(),
    };
    let field = |name: &str| form.get(name).map_or("", String::as_str);
    let accepted = match (call.kind, field("grant_type")) {
        (Kind::Token, "refresh_token") => {
            (field("refresh_token"), field("client_secret")) == (REFRESH_TOKEN, CLIENT_SECRET)
        }
        (Kind::Token, JWT_BEARER) => key::accepts(field("assertion")),
        (Kind::ExchangeToken, TOKEN_EXCHANGE) => field("subject_token") == SUBJECT_TOKEN,
        _ => return Ok(oauth_error("unsupported_grant_type", "Invalid grant_type.")),
    };
    if !accepted || state.tokens.credentials_revoked {
        return Ok(oauth_error("invalid_grant", "The credential is unknown, expired or revoked."));
    }
    let mut reply = access_token(state);
    if call.kind == Kind::ExchangeToken {
        reply["issued_token_type"] = json!("urn:ietf:params:oauth:token-type:access_token");
    }
    Ok(Reply::json(&reply))
}

fn oauth_error(error: &str, description: &str) -> Reply {
    Reply::json(&json!({"error": error, "error_description": description})).status(400)
}

fn access_token(state: &mut State) -> Value {
    let (token, left) = tokens::issue(state);
    json!({"access_token": token, "expires_in": left.as_secs(), "token_type": "Bearer"})
}

pub(crate) fn impersonate(state: &mut State, call: &Call) -> Outcome {
    state.access.require("iam.serviceAccounts.getAccessToken", "", "")?;
    if call.name != PRINCIPAL {
        return Err(Refusal::not_found(format!("No such service account: {}", call.name)));
    }
    let (token, left) = tokens::issue(state);
    // The client compares this with its own clock, which a test does not move.
    let expires = format!("{:.0}", later(Timestamp::now(), left));
    Ok(Reply::json(&json!({"accessToken": token, "expireTime": expires})))
}

pub(crate) fn metadata(state: &mut State, call: &Call) -> Outcome {
    if call.header("metadata-flavor") != Some("Google") {
        return Err(Refusal::new(403, "forbidden", "Missing the header Metadata-Flavor: Google."));
    }
    let text = |text: &'static str| Reply::with_body("application/text", text);
    let path: Vec<_> = call.name.split('/').filter(|segment| !segment.is_empty()).collect();
    let reply = match path[..] {
        [] => text("computeMetadata/\n"),
        ["project", "project-id"] => text(PROJECT),
        ["universe", "universe-domain"] => text("googleapis.com"),
        ["instance", "service-accounts", "default" | PRINCIPAL, ref entry @ ..]
            if !state.tokens.credentials_revoked =>
        {
            match entry {
                [] => {
                    Reply::json(&json!({"email": PRINCIPAL, "scopes": [], "aliases": ["default"]}))
                }
                ["token"] => Reply::json(&access_token(state)),
                ["email"] => text(PRINCIPAL),
                ["identity"] => text(SUBJECT_TOKEN),
                _ => Reply::empty(404),
            }
        }
        _ => Reply::empty(404),
    };
    Ok(reply.header("metadata-flavor", "Google"))
}

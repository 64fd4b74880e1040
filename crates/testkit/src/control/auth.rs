use std::time::Duration;

use super::Control;
use crate::{Credentials, auth::tokens};

/// Credentials and tokens.
impl Control {
    /// The JSON of a credentials file whose every URL points at this server.
    pub fn credentials(&self, kind: Credentials) -> String {
        kind.to_json(self.url()).to_string()
    }

    /// Answers 401 unless a request has a token from this server, or a JWT signed with the key of
    /// [`Credentials::ServiceAccount`]. It starts off.
    pub fn require_auth(&self, on: bool) {
        self.state().tokens.required = on;
    }

    /// An access token, as the token endpoints would give it.
    pub fn issue_token(&self) -> String {
        tokens::issue(&mut self.state()).0
    }

    /// Sets how long new tokens last. The default is an hour.
    pub fn set_token_lifetime(&self, lifetime: Duration) {
        self.state().tokens.lifetime = lifetime;
    }

    /// Answers the next `times` requests for a token with the latest one, even if it is expired or
    /// revoked, as the metadata server's cache can.
    pub fn repeat_token(&self, times: usize) {
        self.state().tokens.repeats = times;
    }

    /// Revokes the tokens issued so far. Self-signed JWTs are not issued, so they stay valid.
    pub fn revoke_tokens(&self) {
        self.state().tokens.valid.clear();
    }

    /// Revokes the tokens, the service account's key and every means of getting a new token.
    pub fn revoke_credentials(&self) {
        self.revoke_tokens();
        self.state().tokens.credentials_revoked = true;
    }
}

use std::time::Duration;

use bucketline_testkit::{Credentials, Server};
use google_cloud_auth::credentials::{
    external_account, impersonated, service_account, user_account,
};
use serde_json::json;

use crate::client::{call, post, send, server};

const METADATA_TOKEN: &str = "GET /computeMetadata/v1/instance/service-accounts/default/token";

fn guarded() -> Server {
    let server = server();
    server.require_auth(true);
    server
}

fn status_with(server: &Server, token: &str) -> u16 {
    send(server, "GET /storage/v1/b/b", &[&format!("Authorization: Bearer {token}")], "").status
}

/// A token from Google's library. Each builder reads only the JSON, never the environment's default.
async fn token(server: &Server, kind: Credentials) -> Option<String> {
    let json = serde_json::from_str(&server.credentials(kind)).unwrap();
    let credentials = match kind {
        Credentials::ServiceAccount => {
            service_account::Builder::new(json).build_access_token_credentials()
        }
        Credentials::AuthorizedUser => {
            user_account::Builder::new(json).build_access_token_credentials()
        }
        Credentials::ExternalAccount => {
            external_account::Builder::new(json).build_access_token_credentials()
        }
        Credentials::Impersonated => {
            impersonated::Builder::new(json).build_access_token_credentials()
        }
    };
    Some(credentials.unwrap().access_token().await.ok()?.token)
}

#[tokio::test]
async fn googles_library_gets_a_working_token_from_every_kind_until_it_is_revoked() {
    for kind in Credentials::ALL {
        let server = guarded();
        let first = token(&server, kind).await.unwrap();
        assert_eq!(status_with(&server, &first), 200, "{kind:?}");
        assert!(!format!("{:?}", server.requests()).contains(&first));
        server.revoke_credentials();
        assert_eq!(status_with(&server, &first), 401, "{kind:?}");
        let signs_its_own = kind == Credentials::ServiceAccount;
        assert_eq!(token(&server, kind).await.is_some(), signs_its_own, "{kind:?}");
    }
}

#[tokio::test]
async fn a_jwt_needs_the_right_signature() {
    let server = guarded();
    let jwt = token(&server, Credentials::ServiceAccount).await.unwrap();
    let grant = "urn:ietf:params:oauth:grant-type:jwt-bearer";
    let exchange = |jwt| post(&server, "/token", json!({"grant_type": grant, "assertion": jwt}));
    assert_eq!(status_with(&server, exchange(&jwt).json()["access_token"].as_str().unwrap()), 200);
    let altered = format!("x{jwt}");
    assert_eq!((status_with(&server, &altered), exchange(&altered).status), (401, 400));
}

#[test]
fn tokens_expire_and_a_cache_can_repeat_a_revoked_one() {
    let server = guarded();
    let fetch = || {
        let reply = send(&server, METADATA_TOKEN, &["Metadata-Flavor: Google"], "");
        reply.json()["access_token"].as_str().unwrap().to_owned()
    };
    assert_eq!(call(&server, "GET /storage/v1/b/b").status, 401);
    assert_eq!(call(&server, METADATA_TOKEN).status, 403);
    server.set_token_lifetime(Duration::from_secs(300));
    let revoked = fetch();
    server.revoke_tokens();
    server.repeat_token(2);
    assert_eq!([fetch(), fetch()], [revoked.as_str(); 2]);
    let fresh = fetch();
    assert_eq!((status_with(&server, &revoked), status_with(&server, &fresh)), (401, 200));
    server.advance_clock(Duration::from_secs(300));
    assert_eq!(status_with(&server, &fresh), 401);
}

//! Credentials of every kind against the test server's token endpoints.

use std::{
    env, fs,
    net::{SocketAddr, TcpListener},
    process::Command,
    time::Duration,
};

use bucketline_auth::{Authenticator, Source};
use bucketline_core::ErrorKind;
use bucketline_testkit::{Credentials, Fault, Kind, PRINCIPAL, Server};
use object_store::CredentialProvider;
use serde_json::{Value, json};

fn authenticator(source: Source) -> Authenticator {
    Authenticator::new(source, Duration::from_secs(30))
}

fn from_key(key: &str) -> Authenticator {
    authenticator(Source::from_json(key, "a test").unwrap())
}

/// Default credentials in an environment that has only these variables.
fn find(variables: &[(&str, &str)]) -> Source {
    let env =
        |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, v)| v.to_string());
    Source::find(env).unwrap()
}

async fn bearer(authenticator: &Authenticator) -> String {
    authenticator.get_credential().await.unwrap().bearer.clone()
}

#[tokio::test]
async fn every_kind_gives_a_token_and_says_who_it_is() {
    let cases = [
        (Credentials::ServiceAccount, "ey", format!("service account {PRINCIPAL}")),
        (Credentials::AuthorizedUser, "ya29.", "user, from a test".into()),
        (Credentials::ExternalAccount, "ya29.", "federated identity //iam".into()),
        (Credentials::Impersonated, "ya29.", format!("impersonated service account {PRINCIPAL},")),
    ];
    let server = Server::start();
    for (kind, token, identity) in cases {
        let authenticator = from_key(&server.credentials(kind));
        assert!(bearer(&authenticator).await.starts_with(token), "{kind:?}");
        assert!(authenticator.identity().starts_with(&identity), "{}", authenticator.identity());
    }
}

#[test]
fn default_credentials_are_the_named_file_then_gcloud_then_the_metadata_server() {
    let (server, home) = (Server::start(), tempfile::tempdir().unwrap());
    let (host, named) = (server.address().to_string(), home.path().join("key.json"));
    let variables = [
        ("GCE_METADATA_HOST", host.as_str()),
        ("HOME", home.path().to_str().unwrap()),
        ("GOOGLE_APPLICATION_CREDENTIALS", named.to_str().unwrap()),
    ];
    assert!(find(&variables[..2]).identity().contains("metadata server"));

    let gcloud = home.path().join(".config/gcloud");
    fs::create_dir_all(&gcloud).unwrap();
    let login = server.credentials(Credentials::AuthorizedUser);
    fs::write(gcloud.join("application_default_credentials.json"), login).unwrap();
    fs::write(&named, server.credentials(Credentials::ServiceAccount)).unwrap();
    assert!(find(&variables[..2]).identity().starts_with("user"));
    assert!(find(&variables).identity().starts_with("service account"));
}

/// Google's client prefers the process's `GCE_METADATA_HOST` to any other. So this runs `test` again
/// with that variable naming `host`, and gives default credentials only in that second process.
fn on_metadata_host(test: &str, host: SocketAddr) -> Option<Authenticator> {
    if let Ok(host) = env::var("BUCKETLINE_TEST_METADATA_HOST") {
        return Some(authenticator(find(&[("GCE_METADATA_HOST", &host)])));
    }
    let names = ["BUCKETLINE_TEST_METADATA_HOST", "GCE_METADATA_HOST", "GCE_METADATA_IP"];
    let child = Command::new(env::current_exe().unwrap())
        .args(["--exact", test])
        .envs(names.map(|name| (name, host.to_string())))
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&child.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}");
    None
}

#[tokio::test]
async fn the_metadata_server_gives_a_token() {
    let server = Server::start();
    match on_metadata_host("the_metadata_server_gives_a_token", server.address()) {
        Some(authenticator) => assert!(bearer(&authenticator).await.starts_with("ya29.")),
        None => assert_eq!(server.requests_of(Kind::Metadata).len(), 1),
    }
}

#[tokio::test]
async fn a_machine_without_credentials_soon_says_what_to_do() {
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let test = "a_machine_without_credentials_soon_says_what_to_do";
    let Some(authenticator) = on_metadata_host(test, closed) else { return };
    for kind in [ErrorKind::Unavailable; 3].into_iter().chain([ErrorKind::Denied]) {
        let error = authenticator.token().await.err().unwrap();
        assert_eq!(error.kind(), kind, "{error}");
        assert!(error.to_string().contains("--anonymous"), "{error}");
    }
}

#[tokio::test]
async fn a_token_lasts_as_long_as_its_server_says() {
    let server = Server::start();
    server.set_token_lifetime(Duration::from_secs(1));
    let authenticator = from_key(&server.credentials(Credentials::AuthorizedUser));
    let first = bearer(&authenticator).await;
    server.set_token_lifetime(Duration::from_secs(3600));
    tokio::time::sleep(Duration::from_millis(1100)).await;
    let second = bearer(&authenticator).await;
    assert_ne!(second, first);
    assert_eq!(bearer(&authenticator).await, second);
}

#[tokio::test]
async fn a_failed_fetch_is_not_remembered() {
    let server = Server::start();
    let authenticator = from_key(&server.credentials(Credentials::AuthorizedUser));
    let faults = [
        (Fault::Status(503), ErrorKind::Unavailable),
        (Fault::Reset, ErrorKind::Unavailable),
        (Fault::CutDownload(5), ErrorKind::Unavailable),
        (Fault::Status(400), ErrorKind::Denied),
    ];
    for (fault, kind) in faults {
        server.inject(Kind::Token, fault);
        let error = authenticator.token().await.err().unwrap();
        assert_eq!(error.kind(), kind, "{error}");
    }
    assert!(bearer(&authenticator).await.starts_with("ya29."));
}

#[tokio::test]
async fn federation_with_impersonation_reads_a_rotated_subject_token() {
    let (server, folder) = (Server::start(), tempfile::tempdir().unwrap());
    let key_of = |kind| serde_json::from_str::<Value>(&server.credentials(kind)).unwrap();
    let (mut key, subject) = (key_of(Credentials::ExternalAccount), folder.path().join("subject"));
    let url = "service_account_impersonation_url";
    key[url] = key_of(Credentials::Impersonated)[url].clone();
    key["credential_source"] = json!({"file": subject});
    let authenticator = from_key(&key.to_string());
    for _ in 0..2 {
        fs::write(&subject, "stale").unwrap();
        assert_eq!(authenticator.token().await.err().unwrap().kind(), ErrorKind::Denied);
        fs::write(&subject, "testkit-subject-token").unwrap();
        authenticator.refused(&authenticator.token().await.unwrap());
    }
    assert_eq!(server.requests_of(Kind::Impersonate).len(), 2);
}

#[tokio::test]
async fn a_bad_key_is_refused_without_being_repeated() {
    let keys = [
        r#"{"private_key": "s3cret"#,
        r#""s3cret""#,
        r#"{"type": "s3cret"}"#,
        r#"{"type": "service_account", "private_key": "s3cret"}"#,
        r#"{"type": "service_account", "private_key": "s3cret", "client_email": "a@b",
            "private_key_id": "1", "project_id": "p"}"#,
        r#"{"type": "impersonated_service_account", "source_credentials": "s3cret",
            "service_account_impersonation_url": "http://127.0.0.1:9/"}"#,
    ];
    for key in keys {
        let token = async { authenticator(Source::from_json(key, "a test")?).token().await };
        let as_path = Source::from_file(format!("{{{key}").as_ref());
        for error in [token.await.err().unwrap(), as_path.unwrap_err()] {
            assert!(matches!(error.kind(), ErrorKind::Config | ErrorKind::Denied), "{error}");
            assert!(!error.to_string().contains("s3cret"), "{error}");
        }
    }
}

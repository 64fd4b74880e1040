use std::{fs, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use bucketline_core::{
    ErrorKind::{Config, Denied},
    Location,
};
use bucketline_store::{
    CHUNK_UNIT, Condition, Connection, Connector, CopyOptions, Credentials, Depth,
    conformance::noise, read_all,
};
use bucketline_testkit::{Credentials as Key, Fault, Kind, Rule, Server};
use futures::{TryStreamExt, future::try_join_all};

use crate::harness::*;

const KMS_KEY: &str = "projects/p/locations/eu/keyRings/r/cryptoKeys/k";

fn signed_in(server: &Server, key: Key) -> Connection {
    server.require_auth(true);
    let credentials = Credentials::Json(server.credentials(key).into());
    Connection { credentials, ..connection(server) }
}

#[tokio::test]
async fn every_kind_of_key_reads_and_writes_while_requests_fail() {
    for (seed, key) in (0..).zip(Key::ALL) {
        let server = server();
        server.inject(Rule::any().times(2), Fault::Status(503));
        server.fail_randomly(0.15, seed);
        let connection = signed_in(&server, key);
        let store = lake_with(connection.clone()).store;
        let object = create(&*store, "a", "text").await.unwrap();
        assert_eq!(read_all(&*store, &object).await.unwrap(), "text", "{key:?}");
        let shown = format!("{connection:?} {store:?}");
        for secret in ["PRIVATE KEY", "testkit-refresh-token", "testkit-client-secret", "ya29."] {
            assert!(!shown.contains(secret), "{shown}");
        }
    }
}

#[tokio::test]
async fn a_revoked_token_is_replaced_once_for_all_requests_and_buckets() {
    let server = server();
    server.create_bucket("other");
    let connector = Connector::new(signed_in(&server, Key::AuthorizedUser)).unwrap();
    let stores = ["lake", "other", "lake", "other"].map(|bucket| open(&connector, bucket).store);
    for (requests, repeats, fetched) in [(4, 0, 1), (4, 0, 2), (1, 2, 5)] {
        server.revoke_tokens();
        server.repeat_token(repeats);
        try_join_all(stores.iter().take(requests).map(|store| store.head("a"))).await.unwrap();
        assert_eq!(server.requests_of(Kind::Token).len(), fetched);
    }
}

#[tokio::test]
async fn credentials_that_stay_bad_are_denied_without_retries() {
    let server = server();
    let connector = Connector::new(signed_in(&server, Key::AuthorizedUser)).unwrap();
    let store = open(&connector, "lake").store;
    server.inject(Rule::on(Kind::Stat).always(), Fault::Status(401));
    fails(store.head("a").await, Denied, &["gs://lake/a", "refused"]);
    assert_eq!(server.requests_of(Kind::Stat).len(), 2);
    server.revoke_credentials();
    fails(create(&*store, "a", "text").await, Denied, &["cannot get a token", "invalid_grant"]);
    assert_eq!(connector.retries(), 0);
}

#[tokio::test]
async fn creating_under_a_prefix_is_enough_to_write() {
    let server = server();
    server.deny("*");
    server.allow_under("storage.objects.create", "lake", "team-a/");
    let store = lake(&server).store;
    let object = upload(&*store, "team-a/x", noise(2 * CHUNK_UNIT), &with_id("w")).await.unwrap();
    assert!(server.requests().iter().all(|request| request.status != Some(403)));

    let needs = |verb| format!("needs the permission storage.objects.{verb}");
    fails(create(&*store, "team-b/x", "").await, Denied, &["gs://lake/team-b/x", &needs("create")]);
    fails(read_all(&*store, &object).await, Denied, &["gs://lake/team-a/x", &needs("get")]);
    fails(store.list("team-a/", Depth::Shallow).try_next().await, Denied, &[&needs("list")]);
    fails(store.delete(&object.name, object.generation).await, Denied, &[&needs("delete")]);
}

#[tokio::test]
async fn a_probe_reports_what_it_may_see() {
    let server = server();
    let store = lake(&server).store;
    assert_eq!(store.probe().await.unwrap().storage_class.as_deref(), Some("STANDARD"));
    server.allow_only(&["storage.objects.create"]);
    let mut probe = store.probe().await.unwrap();
    assert_eq!((probe.location, probe.permissions.len()), (None, 5));
    probe.permissions.retain(|_, granted| *granted);
    assert!(probe.permissions.keys().eq(["storage.objects.create"]));
}

#[tokio::test]
async fn a_customer_key_writes_reads_and_copies() {
    let (server, folder, bytes) = (server(), tempfile::tempdir().unwrap(), noise(2 * CHUNK_UNIT));
    let keyed = |content: &[u8]| {
        let path = folder.path().join("key");
        fs::write(&path, content).unwrap();
        lake_with(Connection { encryption_key_file: Some(path), ..limited(&server, 1) }).store
    };
    let text = BASE64_STANDARD.encode([7; 32]);
    let (raw, encoded) = (keyed(&[7; 32]), keyed(format!("{text}\n").as_bytes()));
    assert!(!format!("{raw:?}").contains(&text));
    upload(&*raw, "a", bytes.clone(), &with_id("w")).await.unwrap();
    let object = head(&*encoded, "a").await;
    assert!(object.crc32c.is_some());
    let copy =
        raw.copy(&*raw, &object, "b", Condition::Absent, &CopyOptions::default()).await.unwrap();
    let moved = raw.rename(&copy, "c").await.unwrap();
    assert!(read_all(&*encoded, &moved).await.unwrap() == bytes);
    for stranger in [lake(&server).store, keyed(&[8; 32])] {
        fails(read_all(&*stranger, &moved).await.map(drop), Denied, &["--encryption-key-file"]);
    }
    server.put("lake", "plain", "text");
    assert_eq!(read_all(&*raw, &head(&*raw, "plain").await).await.unwrap(), "text");
}

#[tokio::test]
async fn the_kms_key_and_the_billing_project_reach_the_server() {
    let server = server();
    let (kms_key, billing_project) = (Some(KMS_KEY.to_owned()), Some("payer".to_owned()));
    let store = lake_with(Connection { kms_key, billing_project, ..connection(&server) }).store;
    let object = create(&*store, "a", "text").await.unwrap();
    assert_eq!(read_all(&*store, &object).await.unwrap(), "text");
    assert!(
        server.requests().iter().all(|sent| sent.header("x-goog-user-project") == Some("payer"))
    );

    let keyless = lake(&server).store;
    keyless
        .copy(&*keyless, &object, "b", Condition::Absent, &CopyOptions::default())
        .await
        .unwrap();
    for name in ["a", "b"] {
        assert_eq!(server.get("lake", name).unwrap().kms_key.as_deref(), Some(KMS_KEY));
    }
}

#[test]
fn wrong_settings_are_refused_by_name() {
    let good = || connection(&server());
    let (kms_key, file) = (Some(KMS_KEY.to_owned()), Some("missing".into()));
    let both = Connection { kms_key, encryption_key_file: file.clone(), ..good() };
    assert_eq!(both.gcs_only_flags(), ["--kms-key", "--encryption-key-file"]);
    let cases = [
        (both, "not both"),
        (Connection { chunk_size: 1_000_000, ..good() }, "--chunk-size"),
        (Connection { upload_concurrency: 0, ..good() }, "--upload-concurrency"),
        (Connection { stall_timeout: Duration::ZERO, ..good() }, "stall"),
        (Connection { kms_key: Some("k".into()), ..good() }, "--kms-key"),
        (Connection { billing_project: Some("a\r\nb".into()), ..good() }, "--billing-project"),
    ];
    for (connection, words) in cases {
        fails(Connector::new(connection), Config, &[words]);
    }

    // Files are read only when a bucket is opened.
    let credentials = Credentials::File("missing.json".into());
    let late = [
        (Connection { encryption_key_file: file, ..good() }, "--encryption-key-file"),
        (Connection { credentials, ..good() }, "missing.json"),
    ];
    for (connection, words) in late {
        let connector = Connector::new(connection).unwrap();
        connector.open(&Location::Local("out".into())).unwrap();
        fails(connector.open(&Location::Stdio), Config, &["-"]);
        fails(connector.open(&"gs://lake".parse().unwrap()), Config, &[words]);
    }
}

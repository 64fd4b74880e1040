use std::time::Duration;

use bucketline_core::ErrorKind::{Conflict, Corrupt, NotFound, Unavailable};
use bucketline_store::{
    CHUNK_UNIT, Condition, Connection, Connector, WriteOptions, conformance::noise,
};
use bucketline_testkit::{Fault, Kind, Rule};
use futures::future::try_join_all;

use crate::harness::*;

const UNIT: u64 = CHUNK_UNIT as u64;

#[test]
fn chunks_shrink_with_the_memory() {
    let units = |memory| Connection::within(memory).chunk_size / CHUNK_UNIT;
    assert_eq!([1, 100_000_000, 256 << 20, 512 << 20, u64::MAX].map(units), [1, 11, 32, 64, 64]);
}

#[tokio::test]
async fn passing_faults_are_retried_and_counted() {
    let (server, bytes) = (server(), noise(3 * CHUNK_UNIT));
    let statuses = [408, 429, 503].map(Fault::Status);
    for fault in [Fault::ResetMidBody(1000)].into_iter().chain(statuses) {
        server.inject(Kind::UploadChunk, fault);
    }
    let connector = Connector::new(connection(&server)).unwrap();
    upload(&*open(&connector, "lake").store, "a", bytes.clone(), &with_id("w")).await.unwrap();
    assert!(server.get("lake", "a").unwrap().bytes() == bytes);
    assert_eq!(connector.retries(), 4);
}

#[tokio::test]
async fn retries_are_bounded_and_show_no_session() {
    let server = server();
    let store = lake_with(Connection { max_retries: 2, ..connection(&server) }).store;
    let staged = stage(&*store, "a", noise(9), &with_id("w")).await.unwrap();
    server.clear_requests();
    server.inject(Rule::any().always(), Fault::Reset);
    let message =
        fails(store.finalize(&staged).await, Unavailable, &["gs://lake/a", "--max-retries"]);
    assert_eq!(server.requests().len(), 3);
    let session = server.requests()[0].query("upload_id").unwrap();
    assert!(!format!("{message} {staged:?} {store:?}").contains(&session));
    assert_eq!(server.get("lake", "a").map(|object| object.name), None);
}

#[tokio::test]
async fn only_the_offset_of_the_server_is_believed() {
    let (server, bytes) = (server(), noise(4 * CHUNK_UNIT + 5));
    server.inject(Kind::UploadChunk, Fault::KeepOnly(0));
    server.inject(Kind::UploadChunk, Fault::KeepOnly(UNIT));
    server.inject(Kind::UploadChunk, Fault::LoseReply);
    server.inject(Kind::UploadChunk, Fault::ResetMidBody(UNIT + 9));
    server.inject(Kind::FinalizeUpload, Fault::LoseReply);
    let store = lake_with(Connection { chunk_size: 2 * CHUNK_UNIT, ..connection(&server) }).store;
    upload(&*store, "a", bytes.clone(), &with_id("w")).await.unwrap();
    assert!(server.get("lake", "a").unwrap().bytes() == bytes);
    let chunks = server.requests_of(Kind::UploadChunk);
    let ranges: Vec<_> =
        chunks.iter().map(|chunk| chunk.header("content-range").unwrap()).collect();
    let expected = [(0, 2), (0, 2), (1, 2), (2, 4), (3, 4)];
    assert_eq!(
        ranges,
        expected.map(|(from, to)| format!("bytes {}-{}/*", from * UNIT, to * UNIT - 1))
    );
}

#[tokio::test]
async fn progress_renews_the_retries() {
    let (server, bytes) = (server(), noise(6 * CHUNK_UNIT + 1));
    server.inject(Rule::on(Kind::UploadChunk).times(5), Fault::ResetMidBody(UNIT));
    let connection =
        Connection { max_retries: 1, chunk_size: 8 * CHUNK_UNIT, ..connection(&server) };
    upload(&*lake_with(connection).store, "a", bytes.clone(), &with_id("w")).await.unwrap();
    assert!(server.get("lake", "a").unwrap().bytes() == bytes);
}

#[tokio::test]
async fn a_server_that_keeps_nothing_ends_the_upload() {
    let server = server();
    server.inject(Rule::on(Kind::UploadChunk).always(), Fault::KeepOnly(0));
    let store = lake_with(Connection { max_retries: 2, ..connection(&server) }).store;
    let staged = stage(&*store, "a", noise(2 * CHUNK_UNIT), &with_id("w")).await;
    fails(staged, Unavailable, &["gs://lake/a", "kept none"]);
}

#[tokio::test]
async fn the_server_checks_the_bytes() {
    let server = server();
    server.inject(Kind::UploadChunk, Fault::FlipUploadedByte(7));
    let written = upload(&*lake(&server).store, "a", noise(2 * CHUNK_UNIT), &with_id("w")).await;
    fails(written, Corrupt, &["gs://lake/a"]);
    assert!(server.names("lake", "").is_empty());
}

#[tokio::test]
async fn an_expired_session_fails_an_upload_and_restarts_a_put() {
    let server = server();
    let store = lake(&server).store;
    let staged = stage(&*store, "a", noise(9), &with_id("w")).await.unwrap();
    server.expire_uploads();
    fails(store.finalize(&staged).await, NotFound, &["gs://lake/a", "expired"]);
    server.inject(Kind::FinalizeUpload, Fault::Status(410));
    create(&*store, "b", "text").await.unwrap();
    assert_eq!(server.names("lake", ""), ["b"]);
}

#[tokio::test]
async fn finalize_can_be_repeated_after_its_session_is_forgotten() {
    let server = server();
    let staged = stage(&*lake(&server).store, "a", noise(9), &with_id("w")).await.unwrap();
    let object = lake(&server).store.finalize(&staged).await.unwrap();
    server.advance_clock(Duration::from_secs(8 * 86_400));
    assert_eq!(lake(&server).store.finalize(&staged).await.unwrap(), object);
}

#[tokio::test]
async fn a_repeated_write_is_known_by_its_id_and_bytes() {
    for late in [false, true] {
        let server = server();
        server.late_preconditions(late);
        let (store, bytes) = (lake(&server).store, noise(2 * CHUNK_UNIT));
        let object = upload(&*store, "a", bytes.clone(), &with_id("w")).await.unwrap();
        assert_eq!(upload(&*store, "a", bytes.clone(), &with_id("w")).await.unwrap(), object);
        fails(upload(&*store, "a", bytes, &with_id("other")).await, Conflict, &["gs://lake/a"]);
        fails(upload(&*store, "a", noise(9), &with_id("w")).await, Conflict, &["gs://lake/a"]);
    }
}

#[tokio::test]
async fn a_lost_refusal_is_still_a_conflict() {
    let server = server();
    server.late_preconditions(true);
    server.put("lake", "a", "same");
    server.inject(Rule::on(Kind::FinalizeUpload).times(2), Fault::LoseReply);
    let store = lake(&server).store;
    fails(upload(&*store, "a", "same".into(), &with_id("w")).await, Conflict, &["gs://lake/a"]);
    fails(create(&*store, "a", "same").await, Conflict, &["gs://lake/a"]);
}

#[tokio::test]
async fn an_account_that_may_only_create_survives_lost_replies() {
    let faults =
        [Fault::LoseReply, Fault::StatusAfterApplying(503), Fault::StatusAfterApplying(412)];
    for (fault, late) in
        faults.into_iter().flat_map(|fault| [(fault.clone(), false), (fault, true)])
    {
        let server = server();
        server.allow_only(&["storage.objects.create"]);
        server.late_preconditions(late);
        let store = lake(&server).store;
        server.inject(Rule::on(Kind::FinalizeUpload).times(2), fault);
        let uploaded = upload(&*store, "a", noise(9), &with_id("w")).await.unwrap();
        let put = create(&*store, "b", "ours").await.unwrap();
        for object in [uploaded, put] {
            assert_eq!(object.generation.0, server.get("lake", &object.name).unwrap().generation);
        }
        assert!(create(&*store, "b", "else").await.is_err());
        assert_eq!(server.get("lake", "b").unwrap().text(), "ours");
    }
}

#[tokio::test]
async fn without_the_right_to_look_only_a_unique_name_is_ours() {
    let server = server();
    server.allow_only(&["storage.objects.create"]);
    let store = lake(&server).store;
    let put = async |how| store.put("a", "text".into(), Condition::Absent, &how).await;
    put(with_id("w")).await.unwrap();
    fails(put(with_id("w")).await, Conflict, &["gs://lake/a"]);
    assert_eq!(put(WriteOptions { unique_name: true, ..with_id("w") }).await.unwrap().size, 4);
}

#[tokio::test]
async fn cancel_and_drop_end_the_session() {
    let server = server();
    let store = lake(&server).store;
    store.upload("a", &with_id("w")).await.unwrap().cancel().await.unwrap();
    assert_eq!(server.open_uploads(), 0);
    drop(store.upload("b", &with_id("w")).await.unwrap());
    until(|| server.open_uploads() == 0).await;
    assert!(server.requests_of(Kind::FinalizeUpload).is_empty());
}

#[tokio::test]
async fn the_next_chunk_fills_while_few_are_in_flight() {
    let server = server();
    let gate = server.hold(Rule::on(Kind::UploadChunk).always());
    let store = lake_with(Connection { upload_concurrency: 2, ..connection(&server) }).store;
    let mut uploads = Vec::new();
    for name in ["a", "b", "c", "d"] {
        let mut upload = store.upload(name, &with_id("w")).await.unwrap();
        upload.write(noise(CHUNK_UNIT + 1)).await.unwrap();
        upload.write(noise(CHUNK_UNIT - 1)).await.unwrap();
        uploads.push(upload);
    }
    until(|| gate.held() >= 2).await;
    tokio::time::sleep(Duration::from_millis(50)).await;
    assert_eq!(gate.held(), 2);
    gate.release();
    try_join_all(uploads.into_iter().map(|upload| upload.stage())).await.unwrap();
    assert_eq!(server.requests_of(Kind::UploadChunk).len(), 4);
}

#[tokio::test]
async fn a_request_that_gets_no_answer_is_retried() {
    let server = server();
    let gate = server.hold(Kind::FinalizeUpload);
    let stall_timeout = Duration::from_millis(200);
    let store = lake_with(Connection { stall_timeout, ..connection(&server) }).store;
    create(&*store, "a", "text").await.unwrap();
    gate.release();
    assert_eq!(server.get("lake", "a").unwrap().text(), "text");
}

#[tokio::test]
async fn an_idle_connection_does_not_wait_for_a_full_chunk() {
    let (server, bytes) = (server(), bytes::Bytes::from(noise(1 << 20).repeat(5)));
    let store = lake_with(Connection { chunk_size: 16 << 20, ..connection(&server) }).store;
    let mut upload = store.upload("a", &with_id("w")).await.unwrap();
    upload.write(bytes.clone()).await.unwrap();
    until(|| !server.requests_of(Kind::UploadChunk).is_empty()).await;
    store.finalize(&upload.stage().await.unwrap()).await.unwrap();
    assert!(server.get("lake", "a").unwrap().bytes() == bytes);
}

use std::time::Duration;

use bucketline_testkit::{Fault, Kind, Server};
use serde_json::json;

use crate::client::{BLOCK, Reply, call, post, send, server};

const START: &str = "/upload/storage/v1/b/b/o?uploadType=resumable&ifGenerationMatch=0";
const WEEK: Duration = Duration::from_secs(7 * 24 * 3600);

/// A create-only upload of the object `o`.
struct Session<'a>(&'a Server, String);

impl<'a> Session<'a> {
    fn start(server: &'a Server) -> Self {
        let reply = post(server, START, json!({"name": "o"}));
        Self(server, reply.header("location").unwrap().replace(server.url(), ""))
    }

    fn put(&self, range: &str, headers: &[&str], bytes: &[u8]) -> Reply {
        let range = format!("Content-Range: bytes {range}");
        send(self.0, &format!("PUT {}", self.1), &[&[range.as_str()], headers].concat(), bytes)
    }

    fn chunk(&self, start: usize, bytes: &[u8]) -> u16 {
        self.put(&format!("{start}-{}/*", start + bytes.len() - 1), &[], bytes).status
    }

    fn query(&self) -> Reply {
        self.put("*/*", &[], b"")
    }

    fn stored(&self) -> usize {
        let last = |range: &str| range.strip_prefix("bytes=0-").unwrap().parse::<usize>().unwrap();
        self.query().header("range").map_or(0, |range| last(range) + 1)
    }
}

#[test]
fn only_whole_blocks_without_gaps_are_kept() {
    let cases = [
        (0, BLOCK - 1, None, 400, 0),
        (0, BLOCK, None, 308, BLOCK),
        (0, 2 * BLOCK + 5, None, 308, 2 * BLOCK),
        (1, BLOCK, None, 503, 0),
        (0, 3 * BLOCK, Some(Fault::KeepOnly(BLOCK as u64 + 9)), 308, BLOCK),
        (0, 3 * BLOCK, Some(Fault::ResetMidBody(2 * BLOCK as u64 + 9)), 0, 2 * BLOCK),
        (0, BLOCK, Some(Fault::LoseReply), 0, BLOCK),
    ];
    for (start, length, fault, status, stored) in cases {
        let server = server();
        let session = Session::start(&server);
        fault.into_iter().for_each(|fault| server.inject(Kind::UploadChunk, fault));
        let outcome = (session.chunk(start, &vec![1; length]), session.stored());
        assert_eq!(outcome, (status, stored), "{length} bytes at {start}");
        assert!(server.get("b", "o").is_none());
    }
}

#[test]
fn a_last_chunk_that_is_kept_in_part_does_not_finalize() {
    let server = server();
    let session = Session::start(&server);
    server.inject(Kind::FinalizeUpload, Fault::KeepOnly(u64::MAX));
    assert_eq!(session.put(&format!("0-{BLOCK}/{}", BLOCK + 1), &[], &[1; BLOCK + 1]).status, 308);
    assert_eq!(session.stored(), BLOCK);
}

#[test]
fn resent_bytes_are_ignored_without_being_compared() {
    let server = server();
    let session = Session::start(&server);
    session.chunk(0, &[1; BLOCK]);
    assert_eq!(session.put(&format!("0-{BLOCK}/{}", BLOCK + 1), &[], &[2; BLOCK + 1]).status, 200);
    assert!(server.get("b", "o").unwrap().bytes() == [&[1; BLOCK][..], &[2]].concat());
}

#[test]
fn a_query_with_the_stored_size_finalizes_and_the_result_is_remembered() {
    let server = server();
    let session = Session::start(&server);
    session.chunk(0, &[1; BLOCK]);
    assert_eq!(session.put(&format!("*/{}", BLOCK + 1), &[], b"").status, 308);
    assert_eq!(session.put("*/1", &[], b"").status, 400);
    assert_eq!(server.open_uploads(), 1);
    let created = session.put(&format!("*/{BLOCK}"), &["X-Goog-Meta-Rows: 7"], b"").json();
    assert_eq!(created["metadata"], json!({"rows": "7"}));
    assert_eq!((session.query().json(), server.open_uploads()), (created, 0));
}

#[test]
fn a_wrong_checksum_ends_the_session() {
    let server = server();
    let check = ["X-Goog-Hash: crc32c=4waSgw=="];
    let session = Session::start(&server);
    server.inject(Kind::FinalizeUpload, Fault::FlipUploadedByte(3));
    let refused = session.put("0-8/9", &check, b"123456789");
    assert_eq!((refused.status, session.query().status), (400, 410));
    assert_eq!(refused.json()["error"]["errors"][0]["reason"], "invalid");
    assert_eq!(Session::start(&server).put("0-8/9", &check, b"123456789").status, 200);
}

#[test]
fn preconditions_are_checked_at_the_end_and_perhaps_at_the_start() {
    let server = server();
    let session = Session::start(&server);
    server.put("b", "o", "theirs");
    assert_eq!(session.put("0-3/4", &[], b"ours").status, 412);
    assert_eq!(post(&server, START, json!({"name": "o"})).status, 412);
    server.late_preconditions(true);
    assert_eq!(Session::start(&server).put("0-3/4", &[], b"ours").status, 412);
    assert_eq!(server.get("b", "o").unwrap().text(), "theirs");
}

#[test]
fn sessions_end_by_cancellation_invalidation_or_age() {
    let server = server();
    let (cancelled, invalidated) = (Session::start(&server), Session::start(&server));
    assert_eq!(call(&server, &format!("DELETE {}", cancelled.1)).status, 499);
    server.expire_uploads();
    let aged = Session::start(&server);
    let statuses = || [&cancelled, &invalidated, &aged].map(|session| session.query().status);
    assert_eq!((statuses(), server.open_uploads()), ([410, 410, 308], 1));
    server.advance_clock(WEEK);
    assert_eq!((statuses(), server.open_uploads()), ([404; 3], 0));
}

#[test]
fn the_log_names_each_step_and_its_object() {
    let server = server();
    let session = Session::start(&server);
    session.chunk(0, &[1; BLOCK]);
    session.query();
    session.put(&format!("{BLOCK}-{BLOCK}/{}", BLOCK + 1), &[], b"x");
    let log = server.requests();
    let steps: Vec<_> = log.iter().map(|r| (r.kind, r.status.unwrap(), r.body_size)).collect();
    let expected = [
        (Kind::StartUpload, 200, 12),
        (Kind::UploadChunk, 308, BLOCK as u64),
        (Kind::QueryUpload, 308, 0),
        (Kind::FinalizeUpload, 200, 1),
    ];
    assert_eq!(steps, expected);
    assert!(log.iter().all(|request| request.bucket == "b" && request.name == "o"));
    assert_eq!(server.mutations().len(), 3);
}

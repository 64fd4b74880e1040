//! Assertions.

use std::collections::BTreeSet;

use bucketline_testkit::Kind;
use serde_json::Value;

use crate::harness::{Output, World};

/// Compares many records, and prints only the first that differs.
#[track_caller]
pub fn assert_same(actual: &[Value], expected: &[Value]) {
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert_eq!(actual, expected, "record {index}");
    }
    assert_eq!(actual.len(), expected.len());
}

#[track_caller]
pub fn assert_untouched(world: &World, destination: &str) {
    assert_eq!(world.names(destination), [""; 0]);
    assert_no_bytes_left_in_uploads(world);
}

/// An upload whose start was never answered holds nothing, and has no address to cancel it by.
#[track_caller]
pub fn assert_no_bytes_left_in_uploads(world: &World) {
    let sessions = |kind| {
        let requests = world.server.requests_of(kind);
        BTreeSet::from_iter(requests.iter().map(|request| request.query("upload_id")))
    };
    let ended = &sessions(Kind::CancelUpload) | &sessions(Kind::FinalizeUpload);
    assert!(sessions(Kind::UploadChunk).is_subset(&ended), "an upload was left open");
}

/// Checks the exit code, and that there is one error, which holds all of `words`.
#[track_caller]
pub fn assert_error(output: Output, code: i32, words: &[&str]) {
    let stderr = output.code(code).stderr;
    assert_eq!(stderr.lines().filter(|line| line.starts_with("error: ")).count(), 1, "{stderr}");
    let error = &stderr[stderr.find("error: ").unwrap()..];
    for word in words {
        assert!(error.contains(word), "no {word:?} in: {error}");
    }
}

use std::time::Duration;

use bucketline_store::{Connection, Connector, Place, conformance};
use bucketline_testkit::{Fault, Kind, Rule};
use futures::future::try_join_all;

use crate::harness::{connection, lake, lake_with, limited, open, server};

#[tokio::test]
async fn a_local_folder_conforms() {
    let folder = tempfile::tempdir().unwrap();
    conformance::run(&Place::open(folder.path().to_str().unwrap()).unwrap(), "").await.unwrap();
}

#[tokio::test]
async fn a_bucket_conforms() {
    conformance::run(&lake(&server()), "").await.unwrap();
}

#[tokio::test]
async fn a_bucket_conforms_with_short_pages_late_conditions_and_no_move() {
    let server = server();
    server.short_pages(2);
    server.empty_pages(true);
    server.late_preconditions(true);
    server.inject(Rule::on(Kind::Move).always(), Fault::Status(400));
    conformance::run(&lake(&server), "").await.unwrap();
    assert_eq!(server.requests_of(Kind::Move).len(), 1);
}

#[tokio::test]
async fn a_bucket_conforms_in_batches_over_two_requests_at_once() {
    let server = server();
    let place = lake_with(limited(&server, 2));
    try_join_all(conformance::names().map(|name| conformance::run(&place, name))).await.unwrap();
    for kind in [Kind::Stat, Kind::Delete] {
        assert!(server.requests_of(kind).iter().any(|request| request.batched), "{kind:?}");
    }
}

#[tokio::test]
async fn a_bucket_conforms_while_requests_fail() {
    for seed in 0..4 {
        let server = server();
        server.fail_randomly(0.15, seed);
        // After a fault, a delete cannot know that the object was never there.
        let never_written = Rule::on(Kind::Delete).name_contains("never-written");
        server.inject(never_written, Fault::Delay(Duration::ZERO));
        let chunk_size = Connection::default().chunk_size >> (2 * seed);
        let connector = Connector::new(Connection { chunk_size, ..connection(&server) }).unwrap();
        let place = open(&connector, "lake");
        try_join_all(conformance::names().map(|name| conformance::run(&place, name)))
            .await
            .unwrap();
        assert!(connector.retries() > 20, "seed {seed}");
    }
}

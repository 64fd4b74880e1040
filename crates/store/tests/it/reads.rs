use std::{io::Write, time::Duration};

use bucketline_core::{
    ErrorKind::{Corrupt, NotFound},
    ObjectInfo,
};
use bucketline_store::{Connection, Connector, conformance::noise, read_all};
use bucketline_testkit::{Attributes, Fault, Kind, Rule};
use flate2::{Compression, write::GzEncoder};
use futures::TryStreamExt;

use crate::harness::*;

/// One name for each of the two ways of reading.
const NAMES: [&str; 2] = ["in/a", "in//a"];

#[tokio::test]
async fn a_read_resumes_for_as_long_as_it_makes_progress() {
    for name in NAMES {
        let (server, bytes) = (server(), noise(600_000));
        let generation = server.put("lake", name, &bytes).generation.to_string();
        server.inject(Kind::Download, Fault::StallDownload(100_000));
        server.inject(Rule::on(Kind::Download).times(4), Fault::CutDownload(100_000));
        let stall_timeout = Duration::from_millis(500);
        let store =
            lake_with(Connection { max_retries: 2, stall_timeout, ..connection(&server) }).store;
        assert!(read_all(&*store, &head(&*store, name).await).await.unwrap() == bytes);
        let downloads = server.requests_of(Kind::Download);
        assert!(downloads.len() >= 6);
        assert!(downloads.iter().all(|get| get.query("generation").as_ref() == Some(&generation)));
        assert_eq!(downloads[0].uri.path().starts_with("/storage/v1/"), name.contains("//"));
    }
}

#[tokio::test]
async fn a_slow_consumer_is_no_stall() {
    let server = server();
    server.put("lake", "a", noise(2_000_000));
    let stall_timeout = Duration::from_millis(500);
    let connector = Connector::new(Connection { stall_timeout, ..connection(&server) }).unwrap();
    let store = open(&connector, "lake").store;
    let mut pieces = store.read(&head(&*store, "a").await, None);
    let first = pieces.try_next().await.unwrap().unwrap();
    tokio::time::sleep(stall_timeout * 2).await;
    let rest: Vec<_> = pieces.try_collect().await.unwrap();
    assert_eq!(first.len() + rest.concat().len(), 2_000_000);
    assert_eq!(connector.retries(), 0);
}

#[tokio::test]
async fn two_generations_are_never_spliced() {
    let server = server();
    server.put("lake", "a", noise(500_000));
    let store = lake(&server).store;
    let object = head(&*store, "a").await;
    server.before(|request, server| match request.header("range") {
        None => Some(Fault::CutDownload(200_000)),
        Some(_) => {
            server.put("lake", "a", vec![0; 500_000]);
            None
        }
    });
    let generation = object.generation.to_string();
    fails(read_all(&*store, &object).await, NotFound, &["gs://lake/a", &generation]);
}

#[tokio::test]
async fn a_changed_byte_is_found_even_if_the_listing_had_no_checksum() {
    for name in NAMES {
        let server = server();
        server.put("lake", name, noise(1000));
        server.inject(Rule::on(Kind::Download).always(), Fault::FlipByte(500));
        let store = lake(&server).store;
        let object = head(&*store, name).await;
        fails(read_all(&*store, &object).await, Corrupt, &[name, "CRC32C"]);
        fails(read_all(&*store, &ObjectInfo { crc32c: None, ..object }).await, Corrupt, &[name]);
    }
}

#[tokio::test]
async fn a_large_read_comes_in_order_over_few_connections() {
    let (server, bytes) = (server(), noise(1_000_003).repeat(50));
    server.put("lake", "a", &bytes);
    let store = lake(&server).store;
    let object = head(&*store, "a").await;
    let mut pieces = store.read(&object, None);
    pieces.try_next().await.unwrap();
    tokio::time::sleep(Duration::from_millis(200)).await;
    assert!(server.requests_of(Kind::Download).len() <= 4);
    drop(pieces);

    server.inject(Rule::on(Kind::Download).skip(1).times(3), Fault::CutDownload(70_000));
    assert!(read_all(&*store, &object).await.unwrap() == bytes);
    server.inject(Rule::on(Kind::Download).skip(4), Fault::FlipByte(3));
    fails(read_all(&*store, &object).await.map(drop), Corrupt, &["CRC32C"]);
}

#[tokio::test]
async fn a_range_is_fetched_in_parts_before_it_is_polled() {
    let (server, bytes) = (server(), noise(1_000_003).repeat(9));
    server.put("lake", "a", &bytes);
    let store = lake(&server).store;
    let pieces = store.read(&head(&*store, "a").await, Some(7..9_000_000));
    until(|| server.requests_of(Kind::Download).len() == 4).await;
    assert!(pieces.try_collect::<Vec<_>>().await.unwrap().concat() == bytes[7..9_000_000]);
}

#[tokio::test]
async fn a_gzip_encoded_object_gives_its_stored_bytes() {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(&noise(100_000)).unwrap();
    let stored = encoder.finish().unwrap();
    for name in NAMES {
        let server = server();
        let attributes = Attributes::new().content_encoding("gzip").metadata("city", "Zürich");
        server.put_with("lake", name, stored.clone(), attributes);
        server.inject(Kind::Download, Fault::CutDownload(50_000));
        let store = lake(&server).store;
        let object = head(&*store, name).await;
        assert_eq!(object.content_encoding.as_deref(), Some("gzip"));
        assert!(read_all(&*store, &object).await.unwrap() == stored);
    }
}

#[tokio::test]
async fn a_range_that_the_server_ignores_is_cut_out() {
    for name in NAMES {
        let (server, bytes) = (server(), noise(900_000));
        server.put("lake", name, &bytes);
        server.inject(Rule::on(Kind::Download).always(), Fault::IgnoreRange);
        let store = lake(&server).store;
        let pieces = store.read(&head(&*store, name).await, Some(700_000..700_900));
        assert!(pieces.try_collect::<Vec<_>>().await.unwrap().concat() == bytes[700_000..700_900]);
    }
}

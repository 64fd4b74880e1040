use bucketline_core::ErrorKind::{Config, Conflict, NotFound};
use bucketline_store::{
    CHUNK_UNIT, Condition, Connector, CopyOptions, Depth, Metadata, Place, WRITE_ID_KEY,
    conformance::noise, read_all,
};
use bucketline_testkit::{Attributes, Fault, Kind, Rule};
use futures::TryStreamExt;

use crate::harness::*;

fn entries<const N: usize>(pairs: [(&str, &str); N]) -> Metadata {
    pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect()
}

#[tokio::test]
async fn a_copy_between_buckets_follows_tokens_and_keeps_properties() {
    let (server, bytes) = (server(), noise(3 << 20));
    server.create_bucket("archive");
    server.set_rewrite_step(1 << 20);
    let attributes = Attributes::new().content_type("text/csv").storage_class("NEARLINE");
    server.put_with("lake", "a", bytes.clone(), attributes.metadata("owner", "Zoë"));
    server.inject(Rule::on(Kind::Rewrite).skip(2), Fault::LoseReply);
    let connector = Connector::new(connection(&server)).unwrap();
    let (lake, archive) = (open(&connector, "lake").store, open(&connector, "archive").store);
    let source = head(&*lake, "a").await;
    let options =
        CopyOptions { metadata: entries([("processed records", "3")]), storage_class: None };
    archive.copy(&*lake, &source, "b", Condition::Absent, &options).await.unwrap();

    let copy = server.get("archive", "b").unwrap();
    assert!(copy.bytes() == bytes);
    assert_eq!(
        (copy.content_type.as_deref(), &*copy.storage_class),
        (Some("text/csv"), "NEARLINE")
    );
    assert_eq!(copy.metadata, entries([("owner", "Zoë"), ("processed records", "3")]));
    assert_eq!(server.requests_of(Kind::Rewrite).len(), 4);

    server.tag("lake", "a", "late", "yes");
    fails(
        archive.copy(&*lake, &source, "c", Condition::Absent, &options).await,
        Conflict,
        &["gs://lake/a"],
    );
}

#[tokio::test]
async fn a_copy_onto_itself_changes_the_class() {
    let server = server();
    server.put_with("lake", "a", "text", Attributes::new().metadata("k", "v"));
    server.inject(Kind::Rewrite, Fault::LoseReply);
    let store = lake(&server).store;
    let source = head(&*store, "a").await;
    let options = CopyOptions { storage_class: Some("COLDLINE".into()), ..CopyOptions::default() };
    let condition = Condition::Matches(source.generation);
    let copy = store.copy(&*store, &source, "a", condition, &options).await.unwrap();
    assert_eq!((copy.storage_class, copy.metadata), (options.storage_class, source.metadata));
}

#[tokio::test]
async fn bytes_are_streamed_between_a_folder_and_a_bucket() {
    let (server, folder, bytes) = (server(), tempfile::tempdir().unwrap(), noise(3 * CHUNK_UNIT));
    std::fs::write(folder.path().join("a"), &bytes).unwrap();
    let (bucket, local) =
        (lake(&server).store, Place::open(folder.path().to_str().unwrap()).unwrap());
    let file = head(&*local.store, &format!("{}a", local.folder())).await;
    let tagged = CopyOptions { metadata: entries([("k", "v")]), storage_class: None };
    let old = create(&*bucket, "a", "old").await.unwrap();
    let replace = Condition::Matches(old.generation);
    let object = bucket.copy(&*local.store, &file, "a", replace, &tagged).await.unwrap();
    assert_eq!(object.metadata, tagged.metadata);

    let back = format!("{}b", local.folder());
    let download =
        async |how| local.store.copy(&*bucket, &object, &back, Condition::Absent, how).await;
    fails(download(&tagged).await, Config, &["metadata"]);
    let plain = CopyOptions::default();
    assert!(read_all(&*local.store, &download(&plain).await.unwrap()).await.unwrap() == bytes);
}

#[tokio::test]
async fn tags_merge_and_are_pinned() {
    let server = server();
    let name = "in//q [2]#7?.csv";
    server.put_with("lake", name, "text", Attributes::new().metadata("old", "1"));
    server.inject(Kind::Patch, Fault::LoseReply);
    let store = lake(&server).store;
    let object = head(&*store, name).await;
    let tagged = store.tag(&object, &entries([("new", "")])).await.unwrap();
    assert_eq!(tagged.metadata, entries([("new", ""), ("old", "1")]));
    fails(store.tag(&object, &entries([("stale", "3")])).await, Conflict, &[name]);
    assert_eq!(server.get("lake", name).unwrap().metadata, tagged.metadata);
}

#[tokio::test]
async fn a_rename_keeps_the_write_id_through_lost_replies() {
    for has_move in [true, false] {
        let server = server();
        if !has_move {
            server.inject(Rule::on(Kind::Move).always(), Fault::Status(400));
        }
        for kind in [Kind::Move, Kind::Rewrite, Kind::Delete] {
            server.inject(kind, Fault::LoseReply);
        }
        let store = lake(&server).store;
        let source = upload(&*store, "_tmp/a", noise(9), &with_id("w")).await.unwrap();
        assert_eq!(store.rename(&source, "a").await.unwrap().metadata[WRITE_ID_KEY], "w");
        assert_eq!(server.names("lake", ""), ["a"]);
        assert_eq!(server.requests_of(Kind::Rewrite).is_empty(), has_move);
    }
}

#[tokio::test]
async fn a_delete_keeps_the_noncurrent_version() {
    let server = server();
    server.create_versioned_bucket("kept");
    let store = open(&Connector::new(connection(&server)).unwrap(), "kept").store;
    let object = create(&*store, "a", "text").await.unwrap();
    store.delete("a", object.generation).await.unwrap();
    assert_eq!((server.names("kept", "").len(), server.versions("kept", "").len()), (0, 1));
}

#[tokio::test]
async fn a_missing_bucket_is_not_a_missing_object() {
    let server = server();
    let store = open(&Connector::new(connection(&server)).unwrap(), "nowhere").store;
    let words = &["gs://nowhere/", "bucket", "does not exist"];
    fails(store.head("a").await, NotFound, words);
    fails(store.list("", Depth::Recursive).try_next().await, NotFound, words);
    fails(create(&*store, "a", "text").await, NotFound, words);
    fails(store.probe().await, NotFound, words);
    assert_eq!(server.requests().len(), 4);
}

#[tokio::test]
async fn names_at_the_root_stay_literal_and_illegal_ones_send_nothing() {
    let server = server();
    let store = lake(&server).store;
    for name in ["/", "/top.csv", "../up", "%2E%2E"] {
        let object = create(&*store, name, name).await.unwrap();
        assert_eq!(read_all(&*store, &object).await.unwrap(), name);
    }
    server.clear_requests();
    for name in ["", ".", "..", "a\nb", &"x".repeat(1025)] {
        fails(create(&*store, name, "text").await, Config, &["1,024 bytes"]);
        fails(store.delete(name, Default::default()).await, Config, &["1,024 bytes"]);
    }
    assert!(server.requests().is_empty());
}

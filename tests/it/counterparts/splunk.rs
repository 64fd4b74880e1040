use std::time::Duration;

use bucketline::{layout::Prefix, pipeline::Boundaries, store::Connection};
use bucketline_testkit::Kind;
use serde_json::json;

use crate::{
    harness::World,
    support::{KMS_KEY, assert_error, committed, ndjson, numbered, only_object, wide},
};

#[test]
fn a_flat_stream_takes_every_setting_at_once() {
    let world = World::new();
    let run = format!(
        "run - gs://lake/logs/app --layout flat --to JSON --roll-size 500MB --roll-age 120 \
         --roll-idle 90 --chunk-size 15728640 --kms-key {KMS_KEY}"
    );
    let lines = ndjson(numbered(0..3));
    world.command(&run).stdin(lines.clone()).run().ok();
    let object = only_object(&world, "gs://lake/logs");
    assert!(object.starts_with("gs://lake/logs/app_part-") && object.ends_with("-0.json"));
    assert_eq!(world.text(&object), lines);
    let stored = world.server.get("lake", object.trim_start_matches("gs://lake/")).unwrap();
    assert!(stored.kms_key.as_ref().is_some_and(|name| name.starts_with(KMS_KEY)));
}

#[test]
fn the_boundaries_have_their_defaults_and_ranges() {
    let Boundaries { size, age, idle, records } = Boundaries::default();
    let seconds = Duration::from_secs;
    assert_eq!((size, age, idle, records), (1_000_000_000, seconds(300), seconds(60), None));
    let world = World::new();
    for (flag, code) in [
        ("--roll-size 1MB", 0),
        ("--roll-size 5000000MB", 0),
        ("--roll-size 5000001MB", 2),
        ("--roll-size 0", 2),
        ("--roll-age 0", 2),
        ("--roll-idle 0", 2),
    ] {
        world.run(&format!("run - out {flag} --dry-run")).code(code);
    }
}

#[test]
fn a_flag_may_stand_between_the_locations() {
    let world = World::new();
    world.put("a.json", ndjson(numbered(0..1)));
    world.put("b.json", ndjson(numbered(1..2)));
    world.run("run").code(2).says("run [OPTIONS] <SRC>... <DST>\n");
    world.run("run a.json --to parquet b.json --quiet out").ok();
    assert_eq!(committed(&world, "out"), numbered(0..2));
}

#[test]
fn prefixes_show_the_date() {
    let time = "2020-03-31T23:59:59Z".parse().unwrap();
    for (prefix, expected) in [
        ("#{datetime:yyyy-MM}", "2020-03"),
        ("#{datetime: yyyy-MM-dd  }", "2020-03-31"),
        ("streaming/my-data/#{datetime:yyyy-MM-dd}", "streaming/my-data/2020-03-31"),
    ] {
        let (root, rest) = Prefix::split(prefix, true).unwrap();
        assert_eq!(format!("{root}{}", rest.render(time).unwrap()), expected);
    }
}

#[test]
fn a_flat_stream_of_bodies_is_text_without_the_other_fields() {
    let world = World::new();
    let events = ndjson([json!({"host": "h", "body": "one\ntwo"}), json!({"body": 3, "n": 4})]);
    world
        .command("run - gs://lake/logs/app --layout flat --to String_Body")
        .stdin(events)
        .run()
        .ok();
    let object = only_object(&world, "gs://lake/logs");
    assert!(object.ends_with("-0.txt"), "{object}");
    assert_eq!(world.text(&object), "one\ntwo\n3\n");
}

#[test]
fn a_stream_goes_up_in_chunks_of_the_chosen_size() {
    assert_eq!(Connection::within(512 << 20).chunk_size, 16 << 20);
    let world = World::new();
    let run = |size| {
        let run = format!("run - gs://lake/logs/app --layout flat --chunk-size {size}");
        world.command(&run).stdin(ndjson(wide(0..600))).run()
    };
    assert_error(run(524_289), 2, &["--chunk-size"]);
    run(524_288).ok();
    let chunks = world.server.requests_of(Kind::UploadChunk);
    assert_eq!(Vec::from_iter(chunks.iter().map(|chunk| chunk.body_size)), [524_288; 2]);
}

#[test]
fn without_a_key_that_of_the_bucket_applies() {
    let (world, ring) = (World::new(), "projects/p/locations/l/keyRings/r/cryptoKeys");
    world.server.create_bucket_with_key("keyed", &format!("{ring}/default"));

    for (bucket, folder, flag, expected) in [
        ("keyed", "a/", String::new(), Some("default")),
        ("keyed", "b/", format!("--kms-key {ring}/own"), Some("own")),
        ("lake", "c/", String::new(), None),
    ] {
        let run = format!("run - gs://{bucket}/{folder}app --layout flat {flag}");
        world.command(&run).stdin("{}\n").run().ok();
        let keys = world.server.list(bucket, folder).into_iter().map(|object| object.kms_key);
        assert_eq!(Vec::from_iter(keys), vec![expected.map(|key| format!("{ring}/{key}")); 2]);
    }
}

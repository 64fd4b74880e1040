//! Endpoints, encryption keys and who pays.

use crate::harness::World;
use crate::support::*;

const KEY: &str = "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";
/// Writes one object that takes two chunks, and a small one.
const RUN: &str = "run t.json gs://lake/out --roll-records 150 --chunk-size 256KiB";

fn prepared() -> World {
    let world = World::new();
    world.put("t.json", ndjson(wide(0..160)));
    world
}

#[test]
fn an_endpoint_override_is_announced_once_and_only_when_it_is_used() {
    let (world, other) = (World::new(), World::new());
    for (world, id) in [(&world, 0), (&other, 1)] {
        world.put("gs://raw/t.json", ndjson(numbered(id..id + 1)));
    }
    for (flags, reached, id) in
        [(String::new(), &world, 0), (format!("--endpoint {}", other.server.url()), &other, 1)]
    {
        let output = world.run(&format!("run gs://raw/t.json gs://lake/out {flags}")).ok();
        assert_eq!(output.stderr.matches(reached.server.url()).count(), 1, "{}", output.stderr);
        assert_eq!(committed(reached, "gs://lake/out"), numbered(id..id + 1));
    }

    world.server.clear_requests();
    world.put("t.json", "{}");
    assert!(!world.run("run t.json out").ok().stderr.contains(world.server.url()));
    assert_eq!(world.server.requests().len(), 0);
}

#[test]
fn a_kms_key_protects_the_data_and_the_manifest() {
    let world = prepared();
    world.run(&format!("{RUN} --kms-key {KMS_KEY}")).ok();
    let keys: Vec<_> =
        world.server.list("lake", "").into_iter().map(|object| object.kms_key).collect();
    assert_eq!(keys, vec![Some(KMS_KEY.to_owned()); 3]);
    world.run("verify gs://lake/out --deep").ok();
}

#[test]
fn a_customer_key_is_needed_to_read_what_it_wrote_and_is_never_shown() {
    let world = prepared();
    world.put("right.key", format!("{KEY}\n"));
    world.put("wrong.key", KEY.replace('M', "N"));
    let written = world.run(&format!("{RUN} --encryption-key-file right.key --json")).ok();
    let objects = world.server.list("lake", "");
    assert_eq!(objects.iter().filter(|object| object.key_sha256.is_some()).count(), 3);
    let mut shown = format!("{written:?}{objects:?}{:?}", world.manifests("gs://lake/out"));

    let read = world.run("cat gs://lake/out --encryption-key-file right.key").ok();
    assert_same(&read.records(), &wide(0..160));
    world.run("verify gs://lake/out --deep --encryption-key-file right.key").ok();
    for flags in ["", "--encryption-key-file wrong.key"] {
        let output = world.run(&format!("cat gs://lake/out {flags}"));
        shown += &output.stderr;
        assert_error(output, 1, &["--encryption-key-file"]);
    }
    assert!(!shown.contains(KEY) && !shown.contains(&KEY.replace('M', "N")));
}

#[test]
fn a_customer_key_can_encrypt_a_copy_of_plain_objects() {
    let world = World::new();
    world.put("my.key", KEY);
    world.put("gs://raw/t.json", ndjson(numbered(0..2)));
    world.run("run gs://raw/t.json gs://lake/t.ndjson --encryption-key-file my.key").ok();
    assert!(world.server.get("lake", "t.ndjson").unwrap().key_sha256.is_some());
    assert_eq!(records(&world, "gs://lake/t.ndjson"), numbered(0..2));
}

#[test]
fn every_request_names_the_billing_project() {
    let world = prepared();
    for command in [RUN, "cat gs://lake/out", "verify gs://lake/out --deep", "check gs://lake/out"]
    {
        world.run(&format!("{command} --billing-project payer")).ok();
    }
    for request in world.server.requests() {
        let payer = request
            .query("userProject")
            .or(request.header("x-goog-user-project").map(String::from));
        assert_eq!(payer.as_deref(), Some("payer"), "{:?} {}", request.kind, request.name);
    }
}

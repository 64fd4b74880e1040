//! What each object command does.

use bucketline_testkit::{Attributes, Kind};
use serde_json::json;

use crate::{harness::World, support::hours_old};

#[test]
fn day_old_objects_are_archived_under_the_date_with_rename() {
    let world = World::new();
    for name in ["in/eu/day.csv", "in/us/day.csv", "in/za/day.csv"] {
        world.server.put_with("raw", name, "same", hours_old(48));
    }
    world.put("gs://raw/in/fresh.csv", "new");
    let flags = "--min-age 1d --order created --if-exists rename --json";
    let events =
        world.run(&format!("mv -r gs://raw/in gs://lake/%DATE%/%FN% {flags}")).ok().records();
    assert_eq!(world.names("gs://raw"), ["in/fresh.csv"]);
    let names = world.names("gs://lake");
    let (date, stamp) = (&names[0][..8], &names[1][13..28]);
    assert!(stamp.starts_with(&format!("{date}_")), "{names:?}");
    let expected = ["day.csv".into(), format!("day_{stamp}.csv"), format!("day_{stamp}_1.csv")];
    assert_eq!(names, expected.map(|name| format!("{date}/{name}")));
    assert_eq!(events.len(), 3);
}

#[test]
fn every_command_gives_its_event() {
    let world = World::new();
    let object = |bucket: &str, name: &str| json!({"bucket": bucket, "name": name});
    let itself = |bucket, name| json!({"object": object(bucket, name)});
    let both = |from, to| json!({"source": from, "target": to});
    for (command, kind, fields, result) in [
        (
            "put gs://raw/a --content 12 --storage-class nearline",
            "created",
            itself("raw", "a"),
            "a",
        ),
        ("tag gs://raw/a done", "changed", itself("raw", "a"), "a"),
        ("set-class gs://raw/a Standard", "changed", itself("raw", "a"), "a"),
        ("cp gs://raw/a gs://raw/b", "copied", both(itself("raw", "a"), itself("raw", "b")), "b"),
        ("mv gs://raw/b gs:///c/", "moved", both(itself("raw", "b"), itself("raw", "c/b")), "c/b"),
        ("rm gs://raw/a", "deleted", itself("raw", "a"), "a"),
    ] {
        let before = world.server.get("raw", result);
        let event = world.run(&format!("{command} --json")).ok().json();
        let stored = world.server.get("raw", result).or(before).unwrap();
        let mut expected = json!({
            "type": format!("gcs-object-{kind}"), "version": 1, "uri": format!("gs://raw/{result}"),
            "creation_timestamp": event["creation_timestamp"].as_i64().unwrap(),
            "generation": stored.generation, "size": 2, "created": event["created"].as_str().unwrap(),
        });
        expected.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        if command.starts_with("set-class") {
            expected["early_deletion"] = true.into();
        }
        assert_eq!(event, expected, "{command}");
    }
    assert_eq!(world.names("gs://raw"), ["c/b"]);
}

#[test]
fn rewrites_run_to_their_end_and_keep_the_properties() {
    let world = World::new();
    let attributes = Attributes::new().content_type("text/csv").storage_class("NEARLINE");
    world.server.put_with("raw", "a.csv", vec![7; 3 << 20], attributes.metadata("owner", "ann"));
    world.server.set_rewrite_step(1 << 20);
    world.run("cp gs://raw/a.csv gs://lake/ --metadata from=%BN% --metadata seen").ok();
    assert_eq!(world.server.requests_of(Kind::Rewrite).len(), 3);
    world.run("set-class gs://raw/a.csv archive").ok();
    for (bucket, class, metadata) in [
        ("lake", "NEARLINE", json!({"owner": "ann", "from": "a", "seen": ""})),
        ("raw", "ARCHIVE", json!({"owner": "ann"})),
    ] {
        let object = world.server.get(bucket, "a.csv").unwrap();
        assert_eq!((object.size(), &*object.storage_class), (3 << 20, class));
        assert_eq!(
            (object.content_type.as_deref(), json!(object.metadata)),
            (Some("text/csv"), metadata)
        );
    }
    world.server.clear_requests();
    world.run("set-class gs://raw/a.csv archive").ok().says("already done");
    assert_eq!(world.server.mutations().len(), 0);
}

#[test]
fn a_taken_name_fails_or_is_overwritten() {
    let world = World::new();
    world.put("gs://raw/a", "new");
    for target in ["gs://lake/a", "out/a"] {
        world.put(target, "old");
        for command in [format!("mv gs://raw/a {target}"), format!("put {target} --content old")] {
            world.run(&command).code(1).says("already exists; use --if-exists");
        }
        assert_eq!(world.text(target), "old");
        world.run(&format!("cp gs://raw/a {target} --if-exists overwrite")).ok();
        assert_eq!(world.text(target), "new");
    }
}

#[test]
fn deleted_and_moved_objects_stay_as_noncurrent_versions() {
    let world = World::new();
    world.server.create_versioned_bucket("kept");
    for command in ["rm gs://kept/a", "mv gs://kept/a gs://kept/b"] {
        world.put("gs://kept/a", "x");
        world.run(command).ok();
    }
    assert_eq!(world.names("gs://kept"), ["b"]);
    assert_eq!(world.server.versions("kept", "a").len(), 2);
}

#[test]
fn a_missing_object_or_bucket_is_no_data() {
    let world = World::new();
    for (command, rest) in
        [("rm", ""), ("mv", "gs://lake/"), ("tag", "t"), ("set-class", "archive"), ("rm -r", "")]
    {
        for uri in
            ["gs://nowhere/a", "gs://raw/a"].iter().take(if command == "rm -r" { 1 } else { 2 })
        {
            let event = world.run(&format!("{command} {uri} {rest} --json")).code(3).json();
            assert_eq!(
                (&event["type"], &event["input"]),
                (&json!("no-data"), &json!({"uri": uri}))
            );
        }
    }
    world.put("gs://raw/a", "x");
    world.run("mv gs://raw/a gs://nowhere/").code(1).says("nowhere");
}

#[test]
fn a_tree_travels_between_folders_and_buckets() {
    let (world, names) = (World::new(), ["_SUCCESS", "eu/day.csv", "us/day.csv"]);
    for name in names {
        world.put(&format!("in/{name}"), name);
    }
    for (from, to) in
        [("in", "gs://raw/in"), ("gs://raw/in", "gs://lake/x"), ("gs://lake/x", "a"), ("a", "b")]
    {
        if from.starts_with("gs://raw") {
            world.put("gs://raw/in/eu/", "");
        }
        world.run(&format!("cp -r {from} {to} --glob *.csv")).ok();
        world.run(&format!("mv -r {from} {to}")).ok();
        assert!(world.names(from).iter().all(|name| name == "eu/"), "{from}");
    }
    assert_eq!(world.names("gs://lake"), ["x/eu/"]);
    assert_eq!(world.names("b"), names);
    assert_eq!(names.map(|name| world.text(&format!("b/{name}"))), names);
}

#[test]
fn the_choosing_flags_narrow_a_listing() {
    let world = World::new();
    for (age, name) in [(1, "in/a.csv"), (3, "in/b.txt"), (2, "in/sub/c.csv"), (1, "in2/d.csv")] {
        world.server.put_with("raw", name, "x", hours_old(24 * age));
    }
    world.run("tag gs://raw/in/a.csv done").ok();
    for (flags, expected) in [
        ("", "a.csv b.txt sub/c.csv"),
        ("--no-recurse", "a.csv b.txt"),
        ("--glob *.csv --skip-tag done", "sub/c.csv"),
        ("--order created --max-objects 2", "b.txt sub/c.csv"),
        ("--since 36h", "a.csv"),
    ] {
        let records = world.run(&format!("ls gs://raw/in --json {flags}")).ok().records();
        let names = records.iter().map(|record| &record["objectKey"].as_str().unwrap()[3..]);
        assert_eq!(Vec::from_iter(names).join(" "), expected, "{flags}");
    }
    world.run("rm gs://raw/in/a.csv --min-age 2d").ok().says("deleted 0 objects");
}

#[test]
fn a_run_can_be_chosen() {
    let world = World::new();
    world.put("a.ndjson", "{\"id\":1}\n");
    let runs = [(); 2].map(|()| world.run("run a.ndjson gs://lake/out --json").ok().json());
    let event = world.run("tag -r gs://lake/out checked --run latest --json").ok().records();
    assert_eq!(event.len(), 1);
    assert!(event[0]["uri"].as_str().unwrap().contains(runs[1]["run"].as_str().unwrap()));
}

//! Promises of docs/coming-from.md that the tests of single features leave open.

use std::time::Duration;

use bucketline::pipeline::Boundaries;
use bucketline_testkit::{Kind, PROJECT, Server};
use serde_json::json;

use crate::{
    harness::World,
    support::{committed, data_names, ndjson, numbered, only_object},
};

#[test]
fn each_write_has_its_own_time_and_manifest_under_one_run_id() {
    let world = World::new();
    let runs = [0, 1].map(|id| {
        world.put(&format!("in/{id}.json"), ndjson(&numbered(id..id + 1)));
        let job = world.command("run in out --state st --json --partition");
        job.arg("{{.Run}}/{{.StartedAt.Format `150405.000`}}").run().ok().json()["run"].clone()
    });
    let names = data_names(&world, "out");
    let folders: Vec<Vec<_>> = names.iter().map(|name| name.split('/').collect()).collect();
    assert_eq!(runs, [folders[0][1], folders[1][1]]);
    assert_eq!(runs[0], runs[1]);
    assert_ne!(folders[0][2], folders[1][2]);
    assert_eq!(Vec::from_iter(world.manifests("out").iter().map(|it| it["run"].clone())), runs);
}

#[test]
fn a_flat_stream_takes_every_setting_at_once() {
    let (world, key) = (World::new(), "projects/p/locations/l/keyRings/r/cryptoKeys/k");
    let run = format!(
        "run - gs://lake/logs/app --layout flat --to JSON --roll-size 500MB --roll-age 120 \
         --roll-idle 90 --chunk-size 15728640 --kms-key {key}"
    );
    let lines = ndjson(&numbered(0..3));
    world.command(&run).stdin(lines.clone()).run().ok();
    let object = only_object(&world, "gs://lake/logs");
    assert!(object.starts_with("gs://lake/logs/app_part-") && object.ends_with("-0.json"));
    assert_eq!(world.text(&object), lines);
    let stored = world.server.get("lake", object.trim_start_matches("gs://lake/")).unwrap();
    assert!(stored.kms_key.as_ref().is_some_and(|name| name.starts_with(key)));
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
    world.put("a.json", ndjson(&numbered(0..1)));
    world.put("b.json", ndjson(&numbered(1..2)));
    world.run("run").code(2).says("run [OPTIONS] <SRC>... <DST>\n");
    world.run("run a.json --to parquet b.json --quiet out").ok();
    assert_eq!(committed(&world, "out"), numbered(0..2));
}

#[test]
fn the_audit_log_may_have_an_endpoint_of_its_own() {
    let (world, logging) = (World::new(), Server::start());
    world.put("gs://raw/in/a.json", "{}");
    let flags =
        format!("--discover audit-log --project {PROJECT} --logging-endpoint {}", logging.url());
    for _ in 0..2 {
        world.run(&format!("run gs://raw/in out --state st {flags}")).ok();
    }
    let asked = |server: &Server| !server.requests_of(Kind::ListLogEntries).is_empty();
    assert_eq!((asked(&logging), asked(&world.server)), (true, false));
}

#[test]
fn a_record_without_an_object_takes_the_configured_one_or_fails() {
    let world = World::new();
    world.put("gs://raw/a", "x");
    world.command("rm -").stdin("{\"tick\":1}\n").run().code(1).says("--source");
    assert_eq!(world.names("gs://raw"), ["a"]);
    world.command("rm - --source gs://raw/a").stdin("{\"tick\":1}\n").run().ok();
    assert_eq!(world.names("gs://raw"), [""; 0]);
}

#[test]
fn an_object_that_has_the_class_is_not_rewritten() {
    let world = World::new();
    world.put("gs://raw/a", "x");
    let generation = || world.server.get("raw", "a").unwrap().generation;
    let first = generation();
    world.run("set-class gs://raw/a nearline").ok();
    let second = generation();
    assert_eq!(world.run("set-class gs://raw/a nearline --json").ok().json()["already_done"], true);
    assert!(first != second && second == generation());
}

#[test]
fn wrong_object_settings_fail_before_any_request() {
    let world = World::new();
    for command in [
        "erase gs://raw/a",
        "cp gs://raw/a gs://raw/b --if-exists merge",
        "tag gs://raw/a =value",
        "set-class gs://raw/a glacier",
    ] {
        world.run(command).code(2);
    }
    assert_eq!(world.server.requests().len(), 0);
}

#[test]
fn each_object_command_needs_only_its_permissions() {
    for (command, needs) in [
        ("rm gs://raw/a", &["get", "delete"][..]),
        ("tag gs://raw/a done", &["get", "update"]),
        ("cp gs://raw/a gs://lake/", &["get", "create"]),
        ("mv gs://raw/a gs://lake/", &["get", "create", "delete"]),
        ("set-class gs://raw/a archive", &["get", "create", "delete"]),
    ] {
        let world = World::new();
        world.put("gs://raw/a", "x");
        let needs: Vec<_> = needs.iter().map(|verb| format!("storage.objects.{verb}")).collect();
        let needs: Vec<_> = needs.iter().map(String::as_str).collect();
        world.server.allow_only(&needs[..needs.len() - 1]);
        world.run(command).code(1);
        world.server.allow_only(&needs);
        world.run(command).ok();
    }
}

#[test]
fn metadata_from_a_record_goes_to_the_target_alone() {
    let record = ndjson(&[json!({"uri": "gs://raw/a", "key": "product", "value": "kettle"})]);
    let flags = "--metadata ${record:value('/key')}=${record:value('/value')} --project p --json";
    for (command, event) in [
        ("put gs://lake/a --content x", "gcs-object-created"),
        ("cp - gs://lake/", "gcs-object-copied"),
        ("mv - gs://lake/", "gcs-object-moved"),
    ] {
        let world = World::new();
        world.put("gs://raw/a", "x");
        let output = world.command(&format!("{command} {flags}")).stdin(record.clone()).run().ok();
        assert_eq!(Vec::from_iter(output.records().iter().map(|it| it["type"].clone())), [event]);
        assert_eq!(world.server.get("lake", "a").unwrap().metadata["product"], "kettle");
        assert!(world.server.get("raw", "a").is_none_or(|source| source.metadata.is_empty()));
    }
}

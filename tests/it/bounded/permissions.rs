//! Jobs need only their own rights, and `check` names the ones that are missing.

use serde_json::json;

use crate::harness::World;
use crate::support::*;

const CREATE: &str = "storage.objects.create";
const DELETE: &str = "storage.objects.delete";
const GET: &str = "storage.objects.get";
const LIST: &str = "storage.objects.list";

/// An account that may create objects under `gs://lake/team-a/`, and do nothing else.
fn create_only() -> World {
    let world = World::new();
    world.server.deny("*");
    world.server.allow_under(CREATE, "lake", "team-a/");
    world
}

#[test]
fn an_account_that_may_only_create_can_run_even_while_requests_fail() {
    let input = wide(0..420);
    for seed in 1..4 {
        let world = create_only();
        world.put("t.json", ndjson(&input));
        world.server.fail_randomly(0.15, seed);
        let flags = format!("--to parquet --roll-records 200 --chunk-size 256KiB {QUICK}");
        world.run(&format!("run t.json gs://lake/team-a {flags}")).ok();
        assert_same(&committed(&world, "gs://lake/team-a"), &input);
    }
}

#[test]
fn an_account_that_may_only_create_can_redo_a_write() {
    let (world, mut input) = (create_only(), wide(0..PAST_THE_SAMPLE));
    input.push(json!({"id": 0.5}));
    world.put("t.json", ndjson(&input));
    run_with_redo(&world, "run t.json gs://lake/team-a --to parquet --roll-records 500");
    let ids =
        |records: &[serde_json::Value]| Vec::from_iter(records.iter().map(|it| it["id"].as_f64()));
    assert!(ids(&committed(&world, "gs://lake/team-a")) == ids(&input));
}

#[test]
fn one_object_is_read_without_the_right_to_list() {
    let world = World::new();
    world.put("gs://raw/in/t.json", ndjson(numbered(0..2)));
    world.server.allow_only(&[GET]);
    assert_eq!(world.run("cat gs://raw/in/t.json").ok().records(), numbered(0..2));
}

#[test]
fn a_denied_run_names_the_permission_and_leaves_nothing() {
    for (permission, bucket) in [(CREATE, "lake"), (LIST, "raw"), (GET, "raw")] {
        let world = World::new();
        world.put("gs://raw/in/t.json", ndjson(numbered(0..2)));
        world.server.deny_under(permission, bucket, "");
        assert_error(
            world.run("run gs://raw/in gs://lake/out"),
            1,
            &[permission, &format!("gs://{bucket}/")],
        );
        assert_untouched(&world, "gs://lake/out");
    }
}

#[test]
fn check_passes_on_a_working_place_and_leaves_no_trace() {
    everywhere(|world, source, destination| {
        world.put(&format!("{source}/t.json"), "{}");
        for place in [source, destination] {
            let report =
                world.run(&format!("check {place} --for read,write,state --json")).ok().json();
            let all = match place.starts_with("gs://") {
                true => json!({CREATE: true, DELETE: true, GET: true, LIST: true}),
                false => json!({"create": true, "delete": true, "get": true, "list": true}),
            };
            assert_eq!(report["permissions"], all);
        }
        assert_eq!(world.names(source), ["t.json"]);
        assert_untouched(world, destination);
    });
}

#[test]
fn check_sees_a_grant_on_a_prefix_and_needs_no_bucket_metadata() {
    let world = create_only();
    let report = world.run("check gs://lake/team-a --json").ok().json();
    assert_eq!(
        report["permissions"],
        json!({CREATE: true, DELETE: false, GET: false, LIST: false})
    );
    let output = world.run("check gs://lake/team-a --for write").ok();
    assert!(output.stdout.contains("storage.objects.list: not permitted"), "{}", output.stdout);

    assert_error(world.run("check gs://lake/team-a --for read"), 1, &[LIST, GET]);
    assert_error(world.run("check gs://lake/team-b --for write"), 1, &[CREATE]);
    assert_error(world.run("check gs://lake/team-b"), 1, &[CREATE, LIST]);
    assert_untouched(&world, "gs://lake");
}

#[test]
fn check_blames_the_permission_that_the_job_needs() {
    let world = World::new();
    world.server.deny("*");
    let output = world.run("check gs://lake/out --for write").code(1).says(CREATE);
    assert!(!output.stderr.contains(LIST), "{}", output.stderr);
}

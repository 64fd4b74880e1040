//! Finding committed writes, and checking them.

use std::ops::Range;

use bucketline_testkit::Kind;
use serde_json::{Value, json};

use crate::harness::{World, eventually};
use crate::support::*;

/// Commits a run with an object per record, and gives its id.
fn commit(world: &World, destination: &str, ids: Range<u64>) -> String {
    world.put("t.json", ndjson(numbered(ids)));
    let output =
        world.run(&format!("run t.json {destination} --roll-records 1 --partition= --json"));
    output.ok().json()["run"].as_str().unwrap().into()
}

#[test]
fn runs_are_listed_oldest_first_and_can_be_read_one_by_one() {
    everywhere(|world, _, destination| {
        let (first, second) = (commit(world, destination, 0..2), commit(world, destination, 2..3));
        let table = world.run(&format!("runs {destination}")).ok().stdout;
        let rows: Vec<Vec<_>> =
            table.lines().map(|line| line.split_whitespace().collect()).collect();
        let cells = rows.iter().map(|row| (row[0], row[3])).collect::<Vec<_>>();
        assert_eq!(cells, [("run", "rows"), (&first, "2"), (&second, "1")]);
        let lines = world.run(&format!("runs {destination} --json")).ok().records();
        assert_eq!(
            lines.iter().map(|line| &line["run"]).collect::<Vec<_>>(),
            [&json!(first), &json!(second)]
        );

        let uris = world.run(&format!("runs {destination} --uris --run latest")).ok().stdout;
        assert_eq!(uris, uri(world, &format!("{destination}/t/{second}.ndjson\n")));
        for (run, ids) in [(&first[..], 0..2), ("latest", 2..3)] {
            assert_eq!(
                world.run(&format!("cat {destination} --run {run}")).ok().records(),
                numbered(ids)
            );
        }
        for command in ["runs", "cat", "verify"] {
            world.run(&format!("{command} {destination} --run unknown")).code(1);
        }
    });
}

#[test]
fn runs_waits_for_a_manifest() {
    let world = World::new();
    assert_eq!(world.run("runs gs://lake/out").ok().stdout, "");
    assert_error(world.run("runs gs://lake/out --wait --timeout 50ms"), 1, &["--timeout"]);

    world.server.clear_requests();
    let waiting = world.command("runs gs://lake/out --wait --uris --poll 20ms").spawn();
    eventually(|| world.server.requests_of(Kind::List).len() > 1);
    let run = commit(&world, "gs://lake/out", 0..1);
    assert_eq!(waiting.wait().ok().stdout, format!("gs://lake/out/t/{run}.ndjson\n"));
}

#[test]
fn verify_finds_missing_altered_and_unlisted_objects() {
    everywhere(|world, _, destination| {
        let (damaged, failed) =
            (commit(world, destination, 0..4), commit(world, destination, 4..5));
        commit(world, destination, 5..6);
        world.run(&format!("verify {destination}")).ok().says("6 records in 6 objects");

        let object = |name: String| uri(world, &format!("{destination}/t/{name}.ndjson"));
        let [missing, same_size, shorter] =
            [1, 2, 3].map(|part| object(format!("{damaged}_000{part}")));
        remove(world, &missing);
        world.put(&same_size, world.text(&same_size).replace("row", "ROW"));
        world.put(&shorter, "{}\n");
        remove(world, &format!("{destination}/_runs/{failed}/_SUCCESS.json"));

        for depth in ["", "--deep"] {
            let report = world.run(&format!("verify {destination} --json {depth}")).code(1).json();
            let altered: Value =
                report["altered"].as_array().unwrap().iter().map(|it| it["uri"].clone()).collect();
            assert_eq!(report["missing"], json!([missing]));
            assert_eq!(altered, json!([same_size, shorter]));
            assert_eq!(report["unlisted"], json!([object(failed.clone())]));
        }
        let output = world.run(&format!("verify {destination}")).code(1);
        assert!(output.stdout.contains(&format!("missing {missing}\n")), "{}", output.stdout);
        world.run(&format!("verify {destination} --run latest")).ok();
    });
}

#[test]
fn only_a_deep_check_reads_objects_and_counts_their_records() {
    let world = World::new();
    let run = commit(&world, "gs://lake/out", 0..1);
    let manifest = format!("gs://lake/out/_runs/{run}/_SUCCESS.json");
    let mut content = world.manifests("gs://lake/out").remove(0);
    content["resources"][0]["rows"] = json!(2);
    world.put(&manifest, content.to_string());

    world.run("verify gs://lake/out").ok();
    assert!(
        world
            .server
            .requests_of(Kind::Download)
            .iter()
            .all(|it| it.name.ends_with("_SUCCESS.json"))
    );
    let output = world.run("verify gs://lake/out --deep").code(1);
    assert!(output.stdout.contains("not 2"), "{}", output.stdout);
}

#[test]
fn verify_does_not_pass_a_place_with_no_manifest_or_a_damaged_one() {
    everywhere(|world, _, destination| {
        world.put(&format!("{destination}/t.json"), "{}");
        assert_error(world.run(&format!("verify {destination}")), 1, &["no manifest"]);
        world.put(&format!("{destination}/_runs/r1/_SUCCESS.json"), "{\"version\":1,");
        for command in ["verify", "runs", "cat"] {
            assert_error(world.run(&format!("{command} {destination}")), 1, &["r1/_SUCCESS.json"]);
        }
    });
}

#[test]
fn a_committed_object_that_is_gone_is_a_warning_and_fails_a_read_of_its_run() {
    everywhere(|world, _, destination| {
        let lost = format!("{}_0001.ndjson", commit(world, destination, 0..3));
        remove(world, &format!("{destination}/t/{lost}"));
        let output = world.run(&format!("cat {destination}")).ok().says("warning: ").says(&lost);
        assert_eq!(output.records(), [numbered(0..1), numbered(2..3)].concat());
        assert_error(world.run(&format!("cat {destination} --run latest")), 1, &[&lost]);
    });
}

#[test]
fn both_versions_of_the_manifest_are_read_as_other_writers_make_them() {
    let text = ndjson(numbered(0..2));
    let file = json!({
        "name": "accounts", "key": "pg/accounts/r1.ndjson", "uri": "gs://lake/pg/accounts/r1.ndjson",
        "rows": 2, "bytes": text.len(), "crc32c": format!("{:08x}", crc32c::crc32c(text.as_bytes())),
    });
    for (version, resource) in
        [(1, file.clone()), (2, json!({"name": "accounts", "files": [file]}))]
    {
        let world = World::new();
        world.put("gs://lake/pg/accounts/r1.ndjson", &text);
        let manifest = json!({"version": version, "run": "r1", "resources": [resource]});
        world.put("gs://lake/pg/_runs/r1/_SUCCESS.json", manifest.to_string());
        world.run("verify gs://lake/pg --deep").ok().says("2 records");
        assert_eq!(world.run("cat gs://lake/pg --run r1").ok().records(), numbered(0..2));
    }
}

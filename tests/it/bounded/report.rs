//! What a run says, and `--dry-run`.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::harness::World;
use crate::support::*;

#[test]
fn json_gives_one_line_whose_counts_match_what_was_stored() {
    everywhere(|world, source, destination| {
        world.put(&format!("{source}/a.json"), ndjson(numbered(0..3)));
        world.put(&format!("{source}/b.json"), ndjson(numbered(3..5)));
        let output = world.run(&format!("run {source} {destination} --roll-records 2 --json")).ok();
        let [summary] = &output.records()[..] else { panic!("{}", output.stdout) };

        let size = |object: &String| world.get(object).unwrap().len();
        let run = world.manifests(destination)[0]["run"].as_str().unwrap().to_owned();
        let expected = json!({
            "run": run,
            "objects_read": 2,
            "rows_read": 5,
            "rows_written": 5,
            "rows_rejected": 0,
            "objects_written": 3,
            "bytes_written": data_objects(world, destination).iter().map(size).sum::<usize>(),
            "manifests": [uri(world, &format!("{destination}/_runs/{run}/_SUCCESS.json"))],
        });
        for (field, value) in expected.as_object().unwrap() {
            assert_eq!(&summary[field], value, "{field}");
        }
    });
}

#[test]
fn a_run_says_what_it_wrote_and_gives_a_query_for_just_that() {
    everywhere(|world, source, destination| {
        world.put(&format!("{source}/t.json"), ndjson(numbered(0..1200)));
        let output = world.run(&format!("run {source} {destination} --to parquet")).ok();
        assert_eq!(output.stdout, "");
        let root = uri(world, destination);
        let run = world.manifests(destination)[0]["run"].as_str().unwrap().to_owned();
        output
            .says("wrote 1,200 records in 1 object")
            .says(&format!("{root}/_runs/{run}/_SUCCESS.json"))
            .says(&format!("SELECT * FROM read_parquet('{root}/in/**/{run}*.parquet');"));
    });
}

#[test]
fn the_query_keeps_a_name_from_acting_as_sql_or_as_a_pattern() {
    let world = World::new();
    world.put("t.json", "{}");
    world
        .run("run t.json gs://lake/it's[1].ndjson")
        .ok()
        .says("read_json('gs://lake/it''s[[]1].ndjson');");
}

#[test]
fn quiet_leaves_only_errors() {
    let world = World::new();
    world.put("t.json", "{}");
    assert_eq!(world.run("run t.json out --quiet").ok().stderr, "");
    assert_error(world.run("run absent.json out --quiet"), 1, &["absent.json"]);
}

#[test]
fn a_dry_run_lists_what_it_would_read_and_changes_nothing() {
    everywhere(|world, source, destination| {
        for name in ["a.json", "b.json", "_SUCCESS"] {
            world.put(&format!("{source}/{name}"), "{}\n");
        }
        let uris = ["a.json", "b.json"].map(|name| uri(world, &format!("{source}/{name}")));
        let run = format!("run {source} {destination} --dry-run");
        let output = world.run(&run).ok().says(&uri(world, destination));
        assert_eq!(output.stdout.lines().collect::<Vec<_>>(), uris);
        let plan = world.run(&format!("{run} --json --run-id nightly")).ok().json();
        assert_eq!((&plan["objects"], &plan["bytes"]), (&json!(uris), &json!(6)));
        assert_error(world.run(&format!("{run} --partition {{{{.Nope}}}}")), 2, &["Nope"]);
        world.run(&format!("check {destination} --dry-run")).ok();

        assert_eq!(world.server.mutations().len(), 0);
        assert!(!world.path("out").exists());
    });
}

#[test]
fn reading_our_own_output_says_nothing_of_its_manifests() {
    let world = World::new();
    world.put("a.json", "{}");
    world.run("run a.json out").ok();
    assert_eq!(world.run("cat out").ok().stderr, "");
}

#[test]
fn json_logs_have_what_cloud_logging_reads() {
    let world = World::new();
    world.put("in/a.ndjson", "{\"id\":1}\nbroken\n");
    let entries = |args: &str, code| -> Vec<Value> {
        let stderr = world.run(&format!("{args} --log-format JSON")).code(code).stderr;
        stderr.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
    };
    let run = entries("run in out --state state --rejects bad", 3);
    assert!(run.iter().all(|it| it["time"].as_str().unwrap().parse::<Timestamp>().is_ok()));
    let about =
        |word| run.iter().find(|it| it["message"].as_str().unwrap().contains(word)).unwrap();
    assert_eq!(
        (&about("committed")["severity"], &about("committed")["rows"]),
        (&json!("INFO"), &json!(1))
    );
    assert_eq!(about("1 reject")["severity"], "WARNING");
    assert_eq!(entries("run --config absent.yaml", 2)[0]["severity"], "ERROR");
}

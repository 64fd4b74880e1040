//! `--rejects` and `--max-rejects`.

use bucketline_testkit::{Fault, Kind, Rule};
use serde_json::json;

use crate::{
    harness::World,
    support::{ids, ndjson, numbered},
};

fn mixed_world() -> World {
    let world = World::new();
    world.put("gs://raw/in/a.ndjson", ndjson(numbered(0..3)));
    world.put(
        "gs://raw/in/b.ndjson",
        ndjson(numbered(3..9)) + "{\"id\":\n" + &ndjson(numbered(9..11)),
    );
    world.put("gs://raw/in/c.parquet", "PAR1 and then no footer");
    world
}

#[test]
fn bad_records_and_objects_are_kept_with_their_place_and_reason() {
    for flags in ["", "--to parquet", "--state st --roll-records 4"] {
        let world = mixed_world();
        let run = format!("run gs://raw/in gs://lake/out --json --rejects gs://lake/bad {flags}");
        let summary = world.run(&run).code(3).says("2 rejects").json();
        let counts = ["rows_read", "rows_written", "rows_rejected", "objects_rejected"];
        assert_eq!(counts.map(|key| &summary[key]), [12, 11, 1, 1], "{flags}");
        assert_eq!(ids(&world.run("cat gs://lake/out").ok().records()), Vec::from_iter(0..11));

        let [record, object] = &world.run("cat gs://lake/bad").ok().records()[..] else { panic!() };
        let generation = world.server.get("raw", "in/b.ndjson").unwrap().generation;
        let place = [&record["uri"], &record["generation"], &record["line"], &record["raw"]];
        assert_eq!(
            place,
            [&json!("gs://raw/in/b.ndjson"), &json!(generation), &json!(7), &json!("{\"id\":")]
        );
        assert_eq!([&object["kind"], &object["uri"]], ["object", "gs://raw/in/c.parquet"]);
        assert!(object["reason"].as_str().unwrap().contains("footer"), "{object}");
    }
}

#[test]
fn past_the_budget_nothing_is_committed() {
    for (budget, code) in [("1", 1), ("2", 3), ("15%", 1), ("16%", 3)] {
        let world = mixed_world();
        let output = world
            .run(&format!("run gs://raw/in out --rejects bad --max-rejects {budget}"))
            .code(code);
        if code == 1 {
            output.says("past --max-rejects");
            assert_eq!([world.names("out"), world.names("bad")].concat(), [""; 0]);
        }
    }
    mixed_world().run("run gs://raw/in out --max-rejects 5").code(2).says("--rejects");
}

#[test]
fn a_file_that_could_not_hold_the_rejects_is_refused() {
    for name in ["bad.txt", "bad.csv", "bad.parquet"] {
        let run = mixed_world().run(&format!("run gs://raw/in out --rejects {name}"));
        run.code(2).says("--rejects are written as JSON");
    }
}

#[test]
fn a_rejected_object_is_skipped_until_it_is_retried() {
    let world = World::new();
    world.put("in/wide.csv", "a,b,c\n1,2,3\n");
    let run = |flags| world.run(&format!("run in out --state st --rejects bad --json {flags}"));
    assert_eq!(run("--max-columns 2").code(3).json()["objects_rejected"], 1);
    run("").ok().says("rejected as unreadable");
    assert_eq!(world.run("state retry st in/wide.csv --json").ok().json()["reopened"], true);
    assert_eq!(
        [run("").ok().json()["rows_written"].clone(), run("").ok().json()["rows_written"].clone()],
        [1, 0]
    );
}

#[test]
fn a_fault_of_the_network_or_of_permission_is_never_a_reject() {
    // Large enough to be decoded before its checksum is known.
    let large = format!("[{}{{}}]", format!("{{\"pad\":\"{}\"}},", "x".repeat(90)).repeat(60_000));
    for fault in [Fault::FlipByte(0), Fault::FlipByte(1), Fault::Status(403), Fault::Status(503)] {
        let world = World::new();
        world.put("gs://raw/in/a.json", &large);
        world.server.inject(Rule::on(Kind::Download).always(), fault.clone());
        world.run("run gs://raw/in out --rejects bad --max-retries 1").code(1);
        assert_eq!([world.names("out"), world.names("bad")].concat(), [""; 0], "{fault:?}");
    }
}

#[test]
fn a_redo_counts_its_rejects_afresh() {
    let world = World::new();
    let filler = format!("1,{}\n", "x".repeat(1000)).repeat(6000);
    world.put("a.csv", format!("id,pad\n1,2,3\n{filler}007,y\n"));
    let summary =
        world.run("run a.csv out --to parquet --rejects bad --json").code(3).says("afresh").json();
    assert_eq!([&summary["rows_written"], &summary["rows_rejected"]], [6001, 1]);
    assert_eq!(world.run("cat bad").ok().records().len(), 1);
}

#[test]
fn cat_keeps_rejects_too() {
    let world = mixed_world();
    assert_eq!(
        ids(&world.run("cat gs://raw/in --rejects bad").code(3).records()),
        Vec::from_iter(0..11)
    );
    assert_eq!(world.run("cat bad").ok().records().len(), 2);
}

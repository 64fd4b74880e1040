//! Looking at records and their types.

use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::harness::World;
use crate::support::*;

#[test]
fn cat_prints_its_sources_in_the_order_given_as_ndjson() {
    let world = World::new();
    world.put("z.csv", "id,note\n1,\n");
    world.put("gs://raw/a.json", "[\n  {\"id\": 2,\n   \"price\": 1.50}\n]");
    let output = world.run("cat z.csv gs://raw/a.json").ok();
    assert_eq!(output.records(), [json!({"id": 1, "note": null}), json!({"id": 2, "price": 1.5})]);
    assert!(output.stdout.contains("1.50"), "{}", output.stdout);
}

#[test]
fn cat_and_schema_read_any_format_from_standard_input() {
    let world = World::new();
    world.put("t.csv", "id,label\n0,row 0\n");
    world.run("run t.csv t.parquet").ok();
    for input in
        [world.get("t.csv").unwrap(), gzip(ndjson(numbered(0..1))), world.get("t.parquet").unwrap()]
    {
        assert_eq!(
            world.command("cat -").stdin(input.clone()).run().ok().records(),
            numbered(0..1)
        );
        assert_eq!(
            world.command("schema -").stdin(input).run().ok().stdout,
            "id: int64\nlabel: string\n"
        );
    }
}

#[test]
fn parsing_flags_settle_what_cannot_be_guessed() {
    for (input, flags, expected) in [
        ("1,a\n", "--no-header", json!({"column_1": 1, "column_2": "a"})),
        ("a:b\n1:x,y\n", "--delimiter :", json!({"a": 1, "b": "x,y"})),
        ("a,b\n-,NA\n", "--null - --null NA", json!({"a": null, "b": null})),
        ("[a],b\n1,2\n", "--from CSV", json!({"[a]": 1, "b": 2})),
    ] {
        let output = World::new().command(&format!("cat - {flags}")).stdin(input).run().ok();
        assert_eq!(output.records(), [expected], "{flags}");
    }
}

#[test]
fn cat_ends_quietly_when_its_reader_has_seen_enough() {
    let world = World::new();
    world.put("t.json", ndjson(wide(0..500)));
    let mut process = world.command("cat t.json").spawn();
    let first = BufReader::new(process.child().stdout.take().unwrap()).lines().next();
    assert_eq!(first.unwrap().unwrap(), wide(0..1)[0].to_string());
    assert_eq!(process.wait().ok().stderr, "");
}

#[test]
fn schema_looks_at_every_record_of_every_source() {
    let world = World::new();
    world.put("a.json", ndjson(wide(0..PAST_THE_SAMPLE)) + "{\"id\":0.5,\"tags\":[\"x\"]}\n");
    world.put("gs://raw/b.csv", "paid on\n2025-03-01\n");
    let output = world.run("schema a.json gs://raw/b.csv").ok();
    assert_eq!(
        output.stdout,
        "id: float64\nnoise: string\ntags: list<string>\n\"paid on\": date\n"
    );
}

#[test]
fn an_edited_schema_decides_the_types_of_a_run() {
    let world = World::new();
    world.put("t.json", r#"{"id":1,"unit price":2.5,"user":{"tags":["a"]},"none":null}"#);
    let columns = world.run("schema t.json --json").ok().json()["columns"].clone();
    assert_eq!(columns[1], json!({"name": "unit price", "type": "float64"}));

    let edited = world.run("schema t.json").ok().stdout.replace("float64", "decimal(9,2)");
    world.put("types.txt", &edited);
    world.run("run t.json t.parquet --schema types.txt").ok();
    assert_eq!(world.run("schema t.parquet").ok().stdout, edited);
    let expected = json!({"id": 1, "unit price": "2.50", "user": {"tags": ["a"]}, "none": null});
    assert_eq!(records(&world, "t.parquet"), [expected]);
}

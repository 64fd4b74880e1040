//! CSV, Avro and `string_body` output, from the command line and back.

use crate::{harness::World, support::only_object};

const ROWS: &str = concat!(
    r#"{"id":1,"a b":"x,\"y\"\r\nz","day":"2026-01-02","at":"2026-01-02T03:04:05.000006Z"}"#,
    "\n",
    r#"{"id":null,"a b":null,"day":null,"at":null}"#,
    "\n",
    r#"{"id":-3,"a b":"","day":"1969-12-31","at":"1970-01-01T00:00:00Z"}"#,
    "\n",
);

fn world_with(rows: &str) -> World {
    let world = World::new();
    world.put("in.ndjson", rows);
    world
}

/// Writes `rows` with `flags`, checks the write, and reads it back.
#[track_caller]
fn round_trip(rows: &str, flags: &str) {
    let world = world_with(rows);
    world.run(&format!("run in.ndjson gs://lake/out --partition= {flags}")).ok();
    world.run("verify gs://lake/out --deep").ok();
    let read = world.run("cat gs://lake/out").ok();
    assert_eq!(read.stdout, rows, "{flags}");
}

#[test]
fn tables_come_back_with_every_codec() {
    for codec in ["none", "gzip", "zstd"] {
        round_trip(ROWS, &format!("--to csv --compression {codec}"));
    }
    for codec in ["none", "snappy", "gzip", "zstd"] {
        round_trip(ROWS, &format!("--to avro --compression {codec}"));
    }
}

#[test]
fn a_lone_csv_column_keeps_nulls_and_delimiters() {
    for rows in [
        "{\"v\":null}\n{\"v\":\"a\"}\n{\"v\":\"\"}\n{\"v\":\" \"}\n{\"v\":null}\n",
        "{\"v\":null}\n",
        "{\"a;b\":\"c;d\"}\n{\"a;b\":\"e|f\"}\n",
    ] {
        round_trip(rows, "--to csv");
    }
}

#[test]
fn listed_csv_keeps_its_types_and_nothing_in_it_is_guessed() {
    for rows in [
        r#"{"s":"12","d":"31/12/2025","n":"1,234.5","t":"true","l":[1],"o":{"k":"7"},"j":"1"}
           {"s":"3","d":null,"n":null,"t":null,"l":[],"o":null,"j":1}"#,
        r#"{"sep=;":"a;b"} {"sep=;":"1;2"}"#,
        r#"{"a":null,"":null} {"a":"x","":"y"} {"a":"1","":"2"}"#,
        r#"{"[{":1}"#,
    ] {
        let rows: String = rows.split_whitespace().map(|row| format!("{row}\n")).collect();
        let world = world_with(&rows);
        world.run("run in.ndjson out --partition= --to csv").ok();
        for source in ["out".into(), only_object(&world, "out")] {
            assert_eq!(world.run(&format!("cat {source}")).ok().stdout, rows);
        }
    }
}

#[test]
fn avro_gives_back_names_and_json() {
    let rows = concat!(
        r#"{"a-b":1,"a_b":[1,"x"],"é":{"1":{},"":1.5},"n":12345678901234567890.12}"#,
        "\n",
        r#"{"a-b":"1","a_b":[],"é":null,"n":-0.25}"#,
        "\n",
    );
    round_trip(rows, "--to avro");
}

#[test]
fn formulas_are_announced_once_and_kept() {
    let world = world_with("{\"note\":\"=1+1\"}\n{\"note\":\"@a\"}\n");
    let run = world.run("run in.ndjson out --to csv --roll-records 1").ok();
    assert_eq!(run.says("--csv-formulas").stderr.matches("column \"note\"").count(), 1);
    assert!(!world.run("run in.ndjson a.csv --csv-formulas keep").ok().stderr.contains("warning"));
    assert_eq!(world.text("a.csv"), "note\n=1+1\n@a\n");
    world.run("run in.ndjson b.csv --csv-formulas ESCAPE").ok();
    assert_eq!(world.text("b.csv"), "note\n\"'=1+1\"\n\"'@a\"\n");
    world.run("run in.ndjson c.csv --csv-formulas fail").code(1).says("column \"note\"");
    assert_eq!(world.get("c.csv"), None);
}

#[test]
fn a_body_with_a_line_break_counts_as_one_row() {
    let world = world_with("{\"body\":\"a\\nb\",\"x\":1}\n{\"body\":\"\"}\n{\"body\":[1.0]}\n");
    let run = world.run("run in.ndjson out --to String_Body --json").ok().says("line break");
    assert_eq!((&run.json()["rows_read"], &run.json()["rows_written"]), (&3.into(), &3.into()));
    assert_eq!(world.manifests("out")[0]["resources"][0]["rows"], 3);
    let name = world.names("out").into_iter().find(|name| name.ends_with(".txt")).unwrap();
    assert_eq!(world.text(&format!("out/{name}")), "a\nb\n\n[1.0]\n");
    world.run("verify out --deep").ok();
}

#[test]
fn deep_verification_misses_no_body() {
    let world = world_with("{\"body\":\"a\"}\n");
    world.run("run in.ndjson out --to string_body").ok();
    let name = world.names("out").into_iter().find(|name| name.ends_with("_SUCCESS.json")).unwrap();
    let mut manifest = world.manifests("out").remove(0);
    manifest["resources"][0]["rows"] = 2.into();
    world.put(&format!("out/{name}"), manifest.to_string());
    let report = world.run("verify out --deep").code(1);
    assert!((report.stdout + &report.stderr).contains("it has 1 records, not 2"));
}

#[test]
fn a_record_without_a_body_commits_nothing() {
    let world = world_with("{\"body\":\"a\"}\n{\"text\":\"b\"}\n");
    world.run("run in.ndjson gs://lake/out --to string_body").code(1).says("`body` is missing");
    assert!(world.names("gs://lake/out").is_empty());
}

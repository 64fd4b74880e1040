//! Which objects a source stands for.

use bucketline_testkit::Kind;
use serde_json::{Value, json};

use crate::harness::World;
use crate::support::*;

/// Stores an object whose one record holds `name`.
fn put_named(world: &World, folder: &str, name: &str) {
    world.put(&format!("{folder}/{name}"), json!({ "name": name }).to_string());
}

fn names_in(records: &[Value]) -> Vec<&str> {
    records.iter().map(|record| record["name"].as_str().unwrap()).collect()
}

#[test]
fn every_legal_name_is_read_literally() {
    everywhere(|world, source, destination| {
        let mut names =
            vec!["q [2].json", "q 2.json", "5%25+off.json", "job#7", "why?.json", "*.json"];
        names.extend(["\u{e9}.json", "e\u{301}.json", "a&b=c.json", "back\\slash.json"]);
        if source.starts_with("gs://") {
            names.extend(["/x.json", "../y.json", "./z.json"]);
        }
        names.sort();
        names.iter().for_each(|name| put_named(world, source, name));

        world.run(&format!("run {source} {destination}")).ok();
        assert_eq!(names_in(&committed(world, destination)), names);
        let each = names.iter().map(|name| format!("{source}/{name}"));
        let output = each.fold(world.command("cat"), |command, name| command.arg(name)).run().ok();
        assert_eq!(names_in(&output.records()), names);
    });
}

#[test]
fn a_name_may_start_with_a_slash() {
    let world = World::new();
    put_named(&world, "gs://raw", "/top.json");
    put_named(&world, "gs://raw", "top.json");
    assert_eq!(names_in(&world.run("cat gs://raw//top.json").ok().records()), ["/top.json"]);
    assert_eq!(names_in(&world.run("cat gs://raw").ok().records()), ["/top.json", "top.json"]);
}

#[test]
fn odd_names_survive_in_destinations_and_resources() {
    everywhere(|world, source, destination| {
        let (source, destination) =
            (format!("{source}/5%25+é[1].json"), format!("{destination}/a#1?b&c%2F"));
        world.put(&source, ndjson(numbered(0..2)));
        world.run(&format!("run {source} {destination}")).ok();
        assert!(data_names(world, &destination)[0].starts_with("5%25+é[1]/dt="));
        assert_eq!(committed(world, &destination), numbered(0..2));
        world.run(&format!("verify {destination} --deep")).ok();
        assert_eq!(world.run(&format!("cat {destination}")).ok().records(), numbered(0..2));
    });
}

#[test]
fn placeholders_and_markers_are_skipped_and_counted() {
    everywhere(|world, source, destination| {
        // Only what lies below the source can be hidden.
        let folder = format!("{source}/_landing/d");
        let mut placeholders = vec!["sub_$folder$"];
        placeholders
            .extend(source.starts_with("gs://").then_some(["", "sub/"]).into_iter().flatten());
        placeholders.iter().for_each(|name| world.put(&format!("{folder}/{name}"), ""));
        for name in ["_SUCCESS", ".p0.crc", "_temporary/0/p.json", "p0.json"] {
            put_named(world, &folder, name);
        }
        put_named(world, &format!("{folder}2"), "neighbour.json");

        let output = world.run(&format!("run {folder} {destination} --json")).ok();
        let skipped = json!({"placeholder": placeholders.len(), "hidden": 3});
        assert_eq!(output.says("--include-hidden").json()["skipped"], skipped);
        assert_eq!(names_in(&committed(world, destination)), ["p0.json"]);
        assert_eq!(world.run(&format!("cat {folder} --include-hidden")).ok().records().len(), 4);
    });
}

#[test]
fn an_exact_name_wins_over_the_folder_of_that_name() {
    let world = World::new();
    ["in", "in/a.json", "in.bak"].iter().for_each(|name| put_named(&world, "gs://raw", name));
    assert_eq!(names_in(&world.run("cat gs://raw/in").ok().records()), ["in"]);
    assert_eq!(names_in(&world.run("cat gs://raw/in/").ok().records()), ["in/a.json"]);
}

#[test]
fn nothing_to_read_is_an_error_only_on_request() {
    everywhere(|world, source, destination| {
        world.put(&format!("{source}/_SUCCESS"), "");
        let run = format!("run {source} {destination} --json");
        assert_error(world.run(&format!("{run} --fail-if-empty")), 1, &["--fail-if-empty"]);
        assert_untouched(world, destination);
        assert_eq!(world.run(&run).ok().json()["rows_read"], 0);
    });
}

#[test]
fn flags_choose_and_order_the_objects_across_listing_pages() {
    let world = World::new();
    for (name, hours, team) in
        [("a.json", 1, "red"), ("b.jsonl", 30, "blue"), ("sub/c.json", 5, "red")]
    {
        let attributes = hours_old(hours).metadata("team", team);
        world.server.put_with(
            "raw",
            &format!("in/{name}"),
            json!({ "name": name }).to_string(),
            attributes,
        );
    }
    world.server.short_pages(1);
    world.server.empty_pages(true);
    for (flags, expected) in [
        ("", &["a.json", "b.jsonl", "sub/c.json"][..]),
        ("--order created", &["b.jsonl", "sub/c.json", "a.json"]),
        ("--glob *.json", &["a.json", "sub/c.json"]),
        ("--no-recurse", &["a.json", "b.jsonl"]),
        ("--since 24h --min-age 2h", &["sub/c.json"]),
        ("--tag team=blue", &["b.jsonl"]),
        ("--skip-tag team=blue --limit 1", &["a.json"]),
    ] {
        let output = world.run(&format!("cat gs://raw/in {flags}")).ok();
        assert_eq!(names_in(&output.records()), expected, "{flags}");
    }
}

#[test]
fn the_partition_folders_of_other_tools_become_columns() {
    everywhere(|world, source, destination| {
        world.put(&format!("{source}/team=r%26d%2Feu/p.csv"), "id\n1\n");
        world.put(&format!("{source}/team=__HIVE_DEFAULT_PARTITION__/p.json"), "{\"id\":2}");
        let expected = [json!({"id": 2, "team": null}), json!({"id": 1, "team": "r&d/eu"})];
        for format in ["ndjson", "parquet"] {
            world.run(&format!("run {source} {destination}/{format} --to {format}")).ok();
            assert_eq!(committed(world, &format!("{destination}/{format}")), expected);
        }
    });
}

#[test]
fn a_destination_inside_the_source_is_not_read_again() {
    everywhere(|world, source, _| {
        put_named(world, source, "a.json");
        for _ in 0..2 {
            assert_eq!(
                world.run(&format!("run {source} {source}/done --json")).ok().json()["rows_read"],
                1
            );
        }
    });
}

#[test]
fn a_file_is_converted_into_its_own_folder_but_a_folder_not_onto_itself() {
    everywhere(|world, source, _| {
        put_named(world, source, "orders.json");
        put_named(world, source, "parts.json/0.json");
        for rest in [format!("/parts.json {source}"), format!(" {source} --resource %BN%")] {
            assert_error(world.run(&format!("run {source}{rest}")), 2, &["its own source"]);
        }
        assert_eq!(world.names(source).len(), 2);

        world.run(&format!("run {source}/orders.json {source}")).ok();
        assert_eq!(names_in(&listed(world, source)[0].1), ["orders.json"]);
    });
}

#[test]
fn an_object_that_vanishes_after_the_listing_is_reported_and_the_rest_is_committed() {
    let world = World::new();
    ["a.json", "b.json", "c.json"].iter().for_each(|name| put_named(&world, "gs://raw/in", name));
    world.server.before(|request, server| {
        if request.kind == Kind::Download && server.get("raw", "in/b.json").is_some() {
            server.delete("raw", "in/b.json");
        }
        None
    });
    let output = world.run("run gs://raw/in out --json").code(3).says("gs://raw/in/b.json");
    assert_eq!(output.json()["missing"], json!(["gs://raw/in/b.json"]));
    assert_eq!(names_in(&committed(&world, "out")), ["a.json", "c.json"]);
}

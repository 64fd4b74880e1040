//! A job's published types stay as they are.

use parquet::file::reader::FileReader;
use serde_json::json;

use super::{LAKE, job, watch, written};
use crate::{
    harness::{World, eventually},
    support::{committed, data_objects, open_parquet, rescued},
};

/// The names and physical types of the columns of each object, oldest first.
fn columns(world: &World) -> Vec<String> {
    let describe = |location: &String| {
        let file = open_parquet(world, location);
        let columns = file.metadata().file_metadata().schema_descr().columns().iter();
        columns
            .map(|c| format!("{} {}", c.name(), c.physical_type()))
            .collect::<Vec<_>>()
            .join(", ")
    };
    data_objects(world, LAKE).iter().map(describe).collect()
}

/// A job that has published `id` and `n` as integers, and has a record that fits neither.
fn drifting(flags: &str) -> World {
    let world = World::new();
    world.put("gs://raw/in/a.json", r#"{"id":0,"n":1}"#);
    written(&world, flags);
    world.put("gs://raw/in/b.json", r#"{"new":true,"n":"many","id":1}"#);
    world
}

#[test]
fn new_columns_go_last_and_values_that_do_not_fit_are_rescued() {
    let world = drifting("--to parquet");
    job(&world, "--to parquet").code(3);
    world.put("gs://raw/in/c.json", r#"{"id":2}"#);
    written(&world, "--to parquet");
    let first = "id INT64, n INT64, _rescued BYTE_ARRAY";
    let later = format!("{first}, new BOOLEAN");
    assert_eq!(columns(&world), [first, &later, &later]);
    let records = committed(&world, LAKE);
    assert_eq!(
        Vec::from_iter(records.iter().map(rescued)),
        [json!(null), json!({"n": "many"}), json!(null)]
    );
    assert_eq!((&records[1]["n"], &records[1]["new"]), (&json!(null), &json!(true)));
}

#[test]
fn types_hold_between_the_writes_of_one_process_too() {
    let world = World::new();
    let process = watch(&world, "--to parquet --roll-records 1");
    for (count, n) in (1..).zip([json!(1), json!(0.5)]) {
        world.put(&format!("gs://raw/in/{count}.json"), json!({"n": n}).to_string());
        eventually(|| world.manifests(LAKE).len() == count);
    }
    process.stop().code(3);
    assert_eq!(columns(&world), ["n INT64, _rescued BYTE_ARRAY"; 2]);
    assert_eq!(rescued(&committed(&world, LAKE)[1]), json!({"n": 0.5}));
}

#[test]
fn published_types_hold_under_each_policy() {
    for (policy, code, second) in [
        ("evolve", 3, Some(json!({"id": null, "_rescued": {"id": "x7"}, "note": "new"}))),
        ("rescue", 3, Some(json!({"id": null, "_rescued": {"id": "x7", "note": "new"}}))),
        ("fail", 1, None),
    ] {
        let world = World::new();
        let run = format!("run in out --to parquet --state st --on-drift {policy}");
        world.put("in/1.ndjson", "{\"id\":1}\n");
        world.run(&run).ok();
        world.put("in/2.ndjson", "{\"id\":\"x7\",\"note\":\"new\"}\n");
        world.run(&run).code(code);
        let uris = world.run("runs out --uris").ok().stdout;
        let records: Vec<_> =
            uris.lines().map(|uri| world.command("cat").arg(uri).run().ok().json()).collect();
        assert_eq!(
            records,
            Vec::from_iter([json!({"id": 1, "_rescued": null})].into_iter().chain(second))
        );
    }
}

//! `state show`, `state explain` and `state reset`.

use bucketline_testkit::Kind;
use serde_json::{Value, json};

use super::{JOB, LAKE, add, assert_landed, job, kill_at, written};
use crate::{harness::World, support::assert_error};

fn show(world: &World) -> Value {
    world.run("state show state --json").ok().json()
}

#[test]
fn show_and_explain_say_where_the_job_stands() {
    let world = World::new();
    assert_error(world.run("state show state"), 1, &["no state"]);
    for (name, ids) in [("a.csv", 0..2), ("b.csv", 2..6), ("c.csv", 6..7), ("d.txt", 7..8)] {
        add(&world, name, ids);
    }
    let run = job(&world, "--limit 3 --glob *.csv").ok().json()["run"].clone();
    let shown = show(&world);
    let expected =
        json!({"run": run, "objects": 2, "half_read": ["gs://raw/in/b.csv"], "owned": false});
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(shown[key], *value));
    for (object, words) in [
        ("in/a.csv", "next: skip it: already read"),
        ("in/b.csv", "next: read the rest"),
        ("in/c.csv", "next: read generation"),
        ("in/d.txt", "--glob"),
        ("in/e.csv", "does not exist"),
        ("in2/a.csv", "outside"),
    ] {
        let said = world.run(&format!("state explain state gs://raw/{object}")).ok().stdout;
        assert!(said.contains(words), "{object}: {said}");
        let by_flag = world.run(&format!("state explain gs://raw/{object} --state state"));
        assert_eq!(by_flag.ok().stdout, said);
    }
    world.run("state explain state").code(2);
    world.run("state explain state gs://raw/in/a.csv --state state").code(2);
}

#[test]
fn reset_forgets_what_was_read_but_not_an_unpublished_write() {
    let world = World::new();
    add(&world, "a.csv", 0..2);
    assert!(kill_at(&world, JOB, &world.server.hold(Kind::Move)));
    assert_eq!(show(&world)["pending_rows"], 2);
    assert_error(world.run("state reset state"), 1, &["--force"]);
    world.run("state reset state --force").ok();
    assert_eq!(written(&world, ""), 2);
    assert_landed(&world, LAKE, 0..2);

    world.run("state reset state --dry-run").ok();
    assert_eq!(written(&world, ""), 0);
    world.run("state reset state").ok();
    assert_eq!(written(&world, ""), 2);
}

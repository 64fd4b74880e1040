//! `cat --state` may repeat a record, but never skips one.

use std::io::{BufRead, BufReader};

use super::{add, ids};
use crate::{
    harness::World,
    support::{await_reading, ndjson, wide},
};

const CAT: &str = "cat gs://raw/in --state state";

#[test]
fn each_run_prints_what_follows_the_last() {
    let world = World::new();
    let cat = |flags| ids(&world.run(&format!("{CAT} {flags}")).ok().records());
    add(&world, "a.csv", 0..3);
    add(&world, "b.csv", 3..5);
    assert_eq!(cat("--limit 2"), [0, 1]);
    assert_eq!(cat("--limit 2"), [2, 3]);
    add(&world, "0.csv", 5..6);
    assert_eq!(cat(""), [4, 5]);
    assert_eq!(cat(""), [0; 0]);
}

#[test]
fn records_that_a_closed_pipe_or_a_kill_kept_from_being_printed_are_not_done() {
    for is_killed in [false, true] {
        let world = World::new();
        world.put("gs://raw/in/a.json", ndjson(wide(0..300)));
        let mut process = world.command(CAT).spawn();
        let mut reader = BufReader::new(process.child().stdout.take().unwrap());
        reader.read_line(&mut String::new()).unwrap();
        if is_killed {
            process.child().kill().unwrap();
        }
        drop(reader);
        assert_eq!(process.wait().status.success(), !is_killed);
        assert_eq!(ids(&world.run(CAT).ok().records()), Vec::from_iter(0..300));
    }
}

#[test]
fn a_failure_loses_nothing_that_was_not_printed() {
    let world = World::new();
    world.put("gs://raw/in/a.json", "{\"id\":0}\n");
    world.put("gs://raw/in/b.json", "{\"id\":1}\n{\"id\":");
    let mut printed = ids(&world.run(CAT).code(1).records());
    world.put("gs://raw/in/b.json", "{\"id\":1}\n{\"id\":2}\n");
    printed.extend(ids(&world.run(CAT).ok().records()));
    printed.sort_unstable();
    printed.dedup();
    assert_eq!(printed, [0, 1, 2]);
}

#[test]
fn a_watch_that_is_stopped_remembers_what_it_printed() {
    let world = World::new();
    add(&world, "a.csv", 0..2);
    let process = world.command(&format!("{CAT} --watch --poll 50ms")).spawn();
    await_reading(&world);
    assert_eq!(ids(&process.stop().ok().records()), [0, 1]);
    assert_eq!(world.run(CAT).ok().stdout, "");
}

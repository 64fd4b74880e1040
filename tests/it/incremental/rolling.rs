//! When a continuous run commits, and how it ends.

use bucketline_testkit::{Kind, Rule};
use rustix::process::Signal;
use serde_json::Value;

use super::{JOB, LAKE, add, assert_landed, at_once, csv, watch, writes, written};
use crate::{
    harness::{World, eventually},
    support::{assert_error, assert_untouched, await_reading, ndjson, wide},
};

#[test]
fn a_write_ends_at_roll_records_across_objects() {
    let world = World::new();
    add(&world, "a.csv", 0..5);
    add(&world, "b.csv", 5..6);
    add(&world, "c.csv", 6..13);
    written(&world, "--roll-records 3");
    assert_eq!(writes(&world, LAKE), [3, 3, 3, 3, 1]);
    assert_landed(&world, LAKE, 0..13);
}

#[test]
fn objects_end_within_a_tenth_of_roll_size() {
    // Parquet guesses the size of its first 1,024 rows, so its objects must be larger than those.
    let cases =
        [("--to ndjson", 200, 300), ("--compression gzip", 100, 300), ("--to parquet", 5000, 5200)];
    at_once(cases, |(format, kilobytes, rows)| {
        let world = World::new();
        world.put("gs://raw/in/t.json", ndjson(wide(0..rows)));
        written(&world, &format!("{format} --roll-size {kilobytes}KB"));
        assert_landed(&world, LAKE, 0..rows);
        let size = |manifest: &Value| manifest["resources"][0]["bytes"].as_u64().unwrap();
        let sizes: Vec<_> = world.manifests(LAKE).iter().map(size).collect();
        let ((last, full), near) =
            (sizes.split_last().unwrap(), kilobytes * 900..=kilobytes * 1100);
        assert!(full.len() >= 2 && last <= near.end(), "{sizes:?}");
        assert!(full.iter().all(|size| near.contains(size)), "{sizes:?}");
    });
}

#[test]
fn the_timers_commit_with_no_further_input_and_never_an_empty_write() {
    at_once(["--roll-idle 200ms", "--roll-age 200ms"], |timer| {
        let world = World::new();
        let process = watch(&world, timer);
        for (count, (name, ids)) in (1..).zip([("b.csv", 0..3), ("a.csv", 3..5)]) {
            await_reading(&world);
            add(&world, name, ids);
            eventually(|| writes(&world, LAKE).len() == count);
        }
        await_reading(&world);
        process.stop().ok();
        assert_eq!(writes(&world, LAKE), [3, 2]);
        assert_landed(&world, LAKE, 0..5);
    });
}

#[test]
fn sigterm_commits_what_a_watch_has_read_and_a_restart_reads_on() {
    let world = World::new();
    for (name, ids) in [("a.csv", 0..3), ("b.csv", 3..5)] {
        let (process, before) = (watch(&world, ""), writes(&world, LAKE));
        add(&world, name, ids.clone());
        await_reading(&world);
        assert_eq!(writes(&world, LAKE), before);
        assert_eq!(process.stop().ok().json()["rows_written"], ids.end - ids.start);
    }
    assert_landed(&world, LAKE, 0..5);
}

#[test]
fn a_commit_that_outlasts_the_grace_period_fails_and_is_finished_by_the_next_run() {
    let world = World::new();
    add(&world, "a.csv", 0..3);
    let gate = world.server.hold(Kind::Move);
    let process = watch(&world, "--roll-records 3 --shutdown-grace 100ms");
    gate.wait_for_request();
    process.stop().code(1).says("--shutdown-grace");
    assert_eq!(written(&world, ""), 0);
    assert_landed(&world, LAKE, 0..3);
}

#[test]
fn a_job_that_is_stopped_before_its_end_does_not_exit_as_done() {
    let world = World::new();
    add(&world, "a.csv", 0..3);
    let gate = world.server.hold(Rule::on(Kind::Download));
    let mut process = world.command(JOB).spawn();
    gate.wait_for_request();
    process.signal(Signal::TERM);
    process.wait().code(1).says("stopped early");
    assert_eq!(written(&world, ""), 3);
}

#[test]
fn a_watch_without_state_keeps_one_in_the_home_folder() {
    let world = World::new();
    for (count, (name, ids)) in (1..).zip([("a.csv", 0..2), ("b.csv", 2..3)]) {
        world.put(&format!("in/{name}"), csv(ids));
        let process = world.command("run in out --watch --poll 50ms --roll-idle 50ms").spawn();
        eventually(|| writes(&world, "out").len() == count);
        process.stop().ok().says("home/.local/state/bucketline/");
    }
    assert_landed(&world, "out", 0..3);
}

#[test]
fn a_bounded_run_with_state_writes_what_is_new_as_one_run() {
    let world = World::new();
    add(&world, "a.csv", 0..5);
    written(&world, "--mode bounded --roll-records 2");
    add(&world, "b.csv", 5..6);
    written(&world, "--mode bounded");
    assert_eq!(writes(&world, LAKE), [5, 1]);
    assert_landed(&world, LAKE, 0..6);
}

#[test]
fn boundaries_that_cannot_work_are_refused_before_anything_is_written() {
    let world = World::new();
    add(&world, "a.csv", 0..1);
    for (flags, word) in [
        ("--state state --roll-records 0", "--roll-records"),
        ("--state state --roll-size 0", "--roll-size"),
        ("--state state --roll-age 0s", "--roll-age"),
        ("--roll-idle 1s", "--state"),
        ("--watch --mode bounded", "--watch"),
    ] {
        assert_error(world.run(&format!("run gs://raw/in {LAKE} {flags}")), 2, &[word]);
    }
    assert_untouched(&world, LAKE);
    assert_eq!(world.names("state"), [""; 0]);
}

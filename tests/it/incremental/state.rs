//! Who may use a state, retries under one run id, and the `state` commands.

use bucketline_testkit::{Fault, Kind, Rule};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::{
    BUCKET_JOB, JOB, LAKE, add, assert_landed, at_once, csv, job, kill_at, writes, written,
};
use crate::{
    harness::{World, eventually},
    support::{QUICK, assert_error, everywhere, remove},
};

fn show(world: &World) -> Value {
    world.run("state show state --json").ok().json()
}

#[test]
fn a_second_live_owner_exits_with_75_before_it_writes() {
    at_once([(JOB, "state"), (BUCKET_JOB, "gs://raw/state")], |(args, state)| {
        let world = World::new();
        add(&world, "a.csv", 0..2);
        let gate = world.server.hold(Rule::on(Kind::Download).name_contains("a.csv"));
        // The lease must outlast any hiccup of the machine.
        let args = args.replace("2s", "9s");
        let first = world.command(&args).spawn();
        gate.wait_for_request();
        at_once([args.clone(), format!("state reset {state}")], |rival| {
            assert_error(world.run(&rival), 75, &[state, "another live process"]);
        });
        assert_eq!(world.names(LAKE), [""; 0]);
        gate.release();
        first.wait().ok();
        assert_landed(&world, LAKE, 0..2);
    });
}

#[test]
fn an_owner_that_wakes_after_a_takeover_adds_nothing() {
    let staging = || Rule::mutations().name_contains("_tmp/");
    let rules: [fn() -> Rule; 2] = [staging, || Rule::on(Kind::Move)];
    at_once(rules, |rule| {
        let world = World::new();
        add(&world, "a.csv", 0..4);
        let (gate, args) = (world.server.hold(rule()), format!("{BUCKET_JOB} --roll-records 2"));
        let mut old = world.command(&args).spawn();
        gate.wait_for_request();
        old.signal(Signal::STOP);
        world.run(&args).ok();
        gate.release();
        old.signal(Signal::CONT);
        old.wait().code(75);
        world.run(&args).ok();
        assert_landed(&world, LAKE, 0..4);
    });
}

#[test]
fn many_small_objects_take_few_saves_and_never_meet_the_rate_limit() {
    let world = World::new();
    (0..2000).for_each(|id| add(&world, &format!("{id:04}.csv"), id..id + 1));
    world.server.throttle_writes(true);
    world.run(BUCKET_JOB).ok();
    assert_eq!(writes(&world, LAKE), [2000]);
    assert!(world.server.requests().iter().all(|request| request.status != Some(429)));
    assert_eq!(world.run(BUCKET_JOB).ok().json()["skipped"], json!({"already_read": 2000}));
    assert_landed(&world, LAKE, 0..2000);
}

#[test]
fn state_that_is_corrupt_newer_or_foreign_is_never_a_fresh_start() {
    let damages = [
        ("state/_head.json", Some("{"), 1, "corrupt"),
        ("state/_head.json", None, 1, "corrupt"),
        ("state/_head.json", Some(r#"{"bucketline_state":2}"#), 2, "version 2"),
        ("state/_parts/1-2", Some("x"), 1, "corrupt"),
        ("state/_parts/1-2", None, 1, "corrupt"),
    ];
    for (name, text, code, word) in damages {
        let world = World::new();
        add(&world, "a.csv", 0..2);
        written(&world, "");
        text.map_or_else(|| remove(&world, name), |text| world.put(name, text));
        world.server.clear_requests();
        for args in [JOB, "state show state"] {
            assert_error(world.run(args), code, &["state", word]);
        }
        assert!(world.server.mutations().is_empty());
        world.run("state reset state").code(if word == "corrupt" { 0 } else { 2 });
    }

    let world = World::new();
    add(&world, "a.csv", 0..2);
    written(&world, "");
    for args in ["run gs://raw/in2 gs://lake/out", "run gs://raw/in out", "cat gs://raw/in"] {
        let output = world.run(&format!("{args} --state state"));
        assert_error(output, 2, &["another job", "gs://raw/in to gs://lake/out"]);
    }
    world.run("run gs://raw/in/ gs://lake/out/ --state ./state/").ok().says("no new records");
}

#[test]
fn when_retries_run_out_the_job_stops_and_the_next_run_delivers_each_record_once() {
    let cases = [
        (JOB, "in/b.csv", Fault::Status(503)),
        (JOB, "_tmp/", Fault::Reset),
        (JOB, "_SUCCESS", Fault::Status(503)),
        (BUCKET_JOB, "_parts/", Fault::Status(503)),
    ];
    at_once(cases, |(args, name, fault)| {
        let (world, args) = (World::new(), format!("{args} {QUICK} --max-retries 2"));
        add(&world, "a.csv", 0..2);
        world.run(&args).ok();
        add(&world, "b.csv", 2..4);
        let rule = Rule::any().when(|request| request.is_mutation() || request.name == "in/b.csv");
        world.server.inject(rule.name_contains(name).always(), fault);
        assert_error(world.run(&args), 1, &[name]);
        assert_eq!(writes(&world, LAKE), [2]);
        world.server.clear_faults();
        world.run(&args).ok();
        assert_landed(&world, LAKE, 0..4);
    });
}

#[test]
fn a_job_delivers_each_record_once_over_a_bad_network() {
    at_once(0..6, |seed| {
        let world = World::new();
        (0..5).for_each(|n| add(&world, &format!("{n}.csv"), n * 3..n * 3 + 3));
        world.server.fail_randomly(0.25, seed);
        let args = if seed == 0 { BUCKET_JOB } else { JOB };
        world.run(&format!("{args} {QUICK} --max-retries 30 --roll-records 8")).ok();
        assert_landed(&world, LAKE, 0..15);
    });
}

#[test]
fn a_retry_under_a_run_id_replaces_a_failed_run_and_leaves_a_finished_one() {
    everywhere(|world, source, destination| {
        let run = || world.run(&format!("run {source} {destination} --run-id night --json"));
        world.put(&format!("{source}/a.csv"), csv(0..2) + "2,\"torn");
        run().code(1);
        world.put(&format!("{source}/a.csv"), csv(0..3));
        let first = run().ok().json();
        world.put(&format!("{source}/b.csv"), csv(3..4));
        let again = run().ok().says("already committed").json();
        assert_eq!((&again["rows_written"], &again["manifests"]), (&json!(0), &first["manifests"]));
        assert_landed(world, destination, 0..3);
    });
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

#[test]
fn the_same_bytes_are_new_again_after_their_object_was_deleted_by_the_job() {
    let world = World::new();
    let process = super::watch(&world, "--after-read rm --roll-idle 50ms");
    for _ in 0..2 {
        add(&world, "a.csv", 0..2);
        eventually(|| world.names("gs://raw/in").is_empty());
    }
    process.stop().ok();
    assert_landed(&world, LAKE, [0, 1, 0, 1]);
}

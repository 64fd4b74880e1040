//! Who may use a state, and how often it is saved.

use bucketline_testkit::{Kind, Rule};
use rustix::process::Signal;
use serde_json::json;

use super::{BUCKET_JOB, JOB, LAKE, add, assert_landed, at_once, writes, written};
use crate::{
    harness::World,
    support::{assert_error, remove},
};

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

//! `kill -9` around every request that changes something, and at random times.

use std::{thread, time::Instant};

use bucketline_testkit::Rule;
use serde_json::Value;

use super::{BUCKET_JOB, JOB, LAKE, at_once, command, csv, ids, kill_at, writes};
use crate::{
    harness::World,
    support::{data_names, data_objects, entries, listed, records},
};

const ARCHIVE: &str = "--after-read 'mv gs://archive/read/%FN%'";
const MOVE_ON: &str = "--after-write 'mv gs://lake/moved/%FN%'";
const REJECTS: &str = "--rejects gs://archive/rejects";
/// A restart in another second writes to another folder, where a second copy would not collide.
const BY_TIME: &str = "--partition at={{.StartedAt}}";
const RECORDS: u64 = 7;

/// A job whose writes end inside its objects, and what it must leave behind.
struct Scenario(String);

#[derive(Clone, Copy, Debug)]
enum Moment {
    /// The request is not applied until the job has been run again.
    Before,
    After,
}

impl Scenario {
    fn has(&self, flag: &str) -> bool {
        self.0.contains(flag.split(' ').next().unwrap())
    }

    fn inputs(&self) -> [(&str, String); 2] {
        let bad = |row: &str| if self.has(REJECTS) { format!("bad,{row},\n") } else { "".into() };
        let first = csv(0..4).replace("1,row 1\n", &format!("{}1,row 1\n", bad("early")));
        [("a.csv", first + &bad("last")), ("b.csv", csv(4..RECORDS) + &bad("final"))]
    }

    fn world(&self) -> World {
        let world = World::new();
        world.server.create_bucket("archive");
        for (name, text) in self.inputs() {
            world.put(&format!("gs://raw/in/{name}"), text);
        }
        world
    }

    fn finish(&self, world: &World) {
        let output = command(world, &self.0).run();
        let has_remarks = self.has(REJECTS) && output.status.code() == Some(3);
        output.code(if has_remarks { 3 } else { 0 });
        self.check(world);
        assert_eq!(world.names("gs://lake/out/_tmp"), [""; 0]);
        assert_eq!(world.names("gs://archive/rejects/_tmp"), [""; 0]);
    }

    fn check(&self, world: &World) {
        let folder = if self.has(MOVE_ON) { "gs://lake/moved" } else { LAKE };
        let globbed = data_objects(world, folder);
        assert_eq!(
            world.server.names("lake", "").iter().filter(|n| !n.contains("/_")).count(),
            globbed.len()
        );
        let entries = entries(world, LAKE);
        let uris: Vec<_> = entries.iter().map(|entry| entry["uri"].as_str().unwrap()).collect();
        assert_eq!(uris, globbed);
        assert_eq!(ids(&read(world, &globbed)), Vec::from_iter(0..RECORDS));

        let (holder, other) = ("gs://raw/in", "gs://archive/read");
        let (holder, other) = if self.has(ARCHIVE) { (other, holder) } else { (holder, other) };
        assert_eq!(world.names(other), [""; 0]);
        assert_eq!(world.names(holder), ["a.csv", "b.csv"]);
        for (name, text) in self.inputs() {
            assert_eq!(world.text(&format!("{holder}/{name}")), text);
        }
        if self.has(REJECTS) {
            let rejects = read(world, &data_objects(world, "gs://archive/rejects"));
            let raw: Vec<_> =
                rejects.iter().map(|reject| reject["raw"].as_str().unwrap()).collect();
            assert_eq!(raw, ["bad,early,", "bad,last,", "bad,final,"]);
        }
    }

    /// Says whether the job got as far as that request.
    fn kill_and_finish(&self, step: usize, moment: Moment) -> bool {
        let world = self.world();
        let gate = world.server.hold(Rule::mutations().skip(step).always());
        let was_reached = kill_at(&world, &self.0, &gate);
        if matches!(moment, Moment::After) {
            gate.release();
        }
        self.finish(&world);
        gate.release();
        self.check(&world);
        was_reached
    }
}

fn read(world: &World, objects: &[String]) -> Vec<Value> {
    objects.iter().flat_map(|location| records(world, location)).collect()
}

fn kill_at_every_request(args: String) {
    let scenario = Scenario(args + " --roll-records 3");
    let rehearsal = scenario.world();
    scenario.finish(&rehearsal);
    assert_eq!(
        data_names(&rehearsal, "gs://lake/out").len() + rehearsal.names("gs://lake/moved").len(),
        3
    );
    // With a lease, a job mostly sleeps. Its renewals add requests, so only a job that ends before
    // its step shows that all were tried.
    let width =
        if scenario.has("--lease") { rehearsal.server.mutations().len() / 2 + 2 } else { 2 };
    for first in (0..).step_by(width) {
        let points =
            (first..first + width).flat_map(|step| [(step, Moment::Before), (step, Moment::After)]);
        let reached = at_once(points, |(step, moment)| scenario.kill_and_finish(step, moment));
        if reached.ends_with(&[false, false]) {
            return assert!(first + width > 8, "three writes take more requests than that");
        }
    }
}

#[test]
fn with_state_in_a_folder() {
    kill_at_every_request(format!("{JOB} {BY_TIME}"));
}

#[test]
fn with_state_in_a_bucket_and_all_that_a_commit_can_owe() {
    kill_at_every_request(format!("{BUCKET_JOB} {BY_TIME} {ARCHIVE} {MOVE_ON} {REJECTS}"));
}

#[test]
fn with_a_run_id() {
    kill_at_every_request(format!("run gs://raw/in {LAKE} --run-id night --lease 2s {BY_TIME}"));
}

#[test]
fn with_sources_archived_after_reading() {
    kill_at_every_request(format!("{JOB} {ARCHIVE}"));
}

#[test]
fn with_objects_moved_after_writing() {
    kill_at_every_request(format!("{JOB} {MOVE_ON}"));
}

#[test]
fn with_actions_that_would_rename_a_second_copy() {
    kill_at_every_request(
        format!("{JOB} {ARCHIVE} {MOVE_ON}").replace("%'", "% --if-exists rename'"),
    );
}

#[test]
fn with_rejects() {
    kill_at_every_request(format!("{JOB} {REJECTS}"));
}

#[test]
fn at_random_times_with_a_local_destination() {
    let args = "run in out --state state --roll-records 20 --to parquet";
    let start = || {
        let world = World::new();
        (0..8).for_each(|n| world.put(&format!("in/{n}.csv"), csv(n * 75..(n + 1) * 75)));
        world
    };
    let (rehearsal, began) = (start(), Instant::now());
    rehearsal.run(&format!("{args} --limit 40")).ok();
    let (span, world) = (began.elapsed(), start());
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..16 {
        let process = world.command(args).spawn();
        thread::sleep(span.mul_f64(random.f64() * 1.5));
        process.kill();
    }
    world.run(args).ok();
    let (names, objects): (Vec<_>, Vec<_>) = listed(&world, "out").into_iter().unzip();
    assert_eq!(ids(&objects.concat()), Vec::from_iter(0..600));
    assert_eq!(data_names(&world, "out"), names);
    assert_eq!(world.names("out/_tmp"), [""; 0]);
    assert_eq!(writes(&world, "out"), [20; 30]);
}

//! Jobs that meet a bad network, and runs that are tried again.

use bucketline_testkit::{Fault, Rule};
use serde_json::json;

use super::{BUCKET_JOB, JOB, LAKE, add, assert_landed, at_once, csv, writes};
use crate::{
    harness::World,
    support::{QUICK, assert_error, everywhere},
};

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

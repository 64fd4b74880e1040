//! Finding objects through Cloud Audit Logs and Pub/Sub.

use std::time::Duration;

use bucketline_testkit::{Fault, Kind, Rule};

use super::{JOB, LAKE, add, assert_landed, at_once, job, kill_at, watch, writes, written};
use crate::{
    harness::{World, eventually},
    support::{QUICK, assert_error, listings},
};

const AUDIT: &str = "--discover audit-log --project test-project";
const PUBSUB: &str = "--discover pubsub --subscription projects/test-project/subscriptions/s";
const SUBSCRIPTION: &str = "projects/test-project/subscriptions/s";

/// A job that has read one object, from before the feeds began, by its first listing.
fn following(feed: &str) -> World {
    let world = World::new();
    add(&world, "first.csv", 0..1);
    world.server.enable_audit_log("raw");
    world.server.create_subscription("s", "raw");
    assert_eq!(written(&world, feed), 1);
    world.server.clear_requests();
    world
}

#[test]
fn a_restart_reads_what_the_feed_tells_once_in_creation_order_and_without_a_listing() {
    at_once([AUDIT, PUBSUB], |feed| {
        let world = following(feed);
        world.server.duplicate_notifications(true);
        add(&world, "z.csv", 1..2);
        add(&world, "replaced.csv", 90..91);
        world.server.advance_clock(Duration::from_secs(1));
        add(&world, "replaced.csv", 2..3);
        add(&world, "deleted.csv", 91..92);
        world.server.delete("raw", "in/deleted.csv");
        world.put("gs://raw/in2/outside.csv", "id\n92\n");
        assert_eq!(written(&world, feed), 2);
        assert_eq!(written(&world, feed), 0);
        assert_landed(&world, LAKE, 0..3);
        assert_eq!(listings(&world).len(), 0);
        assert!(feed == AUDIT || world.server.unacknowledged(SUBSCRIPTION) == 0);
    });
}

#[test]
fn late_log_entries_are_found_behind_empty_pages() {
    let world = following(AUDIT);
    world.server.delay_log_entries(Duration::from_mins(5));
    add(&world, "late.csv", 2..3);
    world.server.delay_log_entries(Duration::ZERO);
    add(&world, "prompt.csv", 1..2);
    assert_eq!(written(&world, AUDIT), 1);
    world.server.advance_clock(Duration::from_mins(5));
    world.server.short_pages(1);
    world.server.empty_pages(true);
    assert_eq!(written(&world, AUDIT), 1);
    assert_landed(&world, LAKE, 0..3);
    assert_eq!(listings(&world).len(), 0);
}

#[test]
fn a_watch_asks_the_log_at_most_once_a_second_and_outlasts_a_spent_quota() {
    let world = following(AUDIT);
    world.server.inject(Kind::ListLogEntries, Fault::Status(429));
    let (began, process) =
        (world.server.now(), watch(&world, &format!("{AUDIT} --roll-idle 50ms")));
    let answers = || {
        let calls = world.server.requests_of(Kind::ListLogEntries);
        calls.iter().filter(|call| call.status == Some(200)).count() as i64
    };
    eventually(|| answers() >= 2);
    add(&world, "a.csv", 1..2);
    eventually(|| writes(&world, LAKE).len() == 2);
    process.stop().ok();
    assert!(answers() <= 1 + world.server.now().duration_since(began).as_secs());
    assert_landed(&world, LAKE, 0..2);
}

#[test]
fn a_message_is_acknowledged_only_after_its_commit() {
    let rules: [fn() -> Rule; 3] = [
        || Rule::mutations().name_contains("_tmp/"),
        || Rule::mutations().name_contains("_SUCCESS"),
        || Rule::on(Kind::Acknowledge),
    ];
    at_once(rules, |rule| {
        let world = following(PUBSUB);
        add(&world, "a.csv", 1..3);
        assert!(kill_at(&world, &format!("{JOB} {PUBSUB}"), &world.server.hold(rule())));
        assert_eq!(world.server.unacknowledged(SUBSCRIPTION), 1);
        world.server.redeliver(SUBSCRIPTION);
        written(&world, PUBSUB);
        assert_eq!(world.server.unacknowledged(SUBSCRIPTION), 0);
        assert_landed(&world, LAKE, 0..3);
    });
}

#[test]
fn an_object_that_a_run_did_not_finish_is_not_forgotten_by_the_feed() {
    let cases =
        [AUDIT, PUBSUB].map(|f| ["--limit 1", "--max-objects 1", "--min-age 1h"].map(|c| (f, c)));
    at_once(cases.concat(), |(feed, cut)| {
        let world = following(feed);
        add(&world, "a.csv", 1..3);
        add(&world, "b.csv", 3..4);
        assert!(written(&world, &format!("{feed} {cut}")) < 3);
        world.server.redeliver(SUBSCRIPTION);
        written(&world, feed);
        assert_landed(&world, LAKE, 0..4);
        assert_eq!(listings(&world).len(), 0);
    });
}

#[test]
fn a_listing_finds_what_the_feed_missed() {
    at_once([AUDIT, PUBSUB], |feed| {
        let world = following(feed);
        world.server.delay_log_entries(Duration::from_hours(9));
        add(&world, "missed.csv", 1..2);
        world.server.create_subscription("s", "raw");
        assert_eq!(written(&world, feed), 0);
        assert_eq!(written(&world, &format!("{feed} --relist 1ms")), 1);
        assert_landed(&world, LAKE, 0..2);
    });
}

#[test]
fn a_feed_that_cannot_be_used_is_an_error_that_names_the_cause() {
    let world = following(PUBSUB);
    world.server.deny("logging.privateLogEntries.list");
    for (flags, code, word) in [
        ("--discover audit-log", 2, "--project"),
        ("--discover pubsub", 2, "--subscription"),
        ("--discover pubsub --subscription ../s", 2, "--subscription"),
        ("--discover pubsub --subscription nope --project test-project", 1, "subscriptions/nope"),
        (AUDIT, 1, "logging.privateLogEntries.list"),
    ] {
        assert_error(job(&world, &format!("{flags} {QUICK}")), code, &[word]);
    }
    assert_error(world.run(&format!("run in out --state other {AUDIT}")), 2, &["bucket"]);
}

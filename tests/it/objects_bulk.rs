//! Many objects at once: the limit on requests, and the batches that keep within it.

use std::time::Duration;

use bucketline_testkit::{Fault, Kind, Request, Rule};

use crate::harness::World;

const OBJECTS: usize = 120;
const MOVE: &str = "mv -r gs://raw/in gs://lake/ --concurrency 4 --retry-interval 2ms";

/// Names that need escaping in a batch, each its object's content.
fn names() -> Vec<String> {
    (0..OBJECTS).map(|number| format!("{number:03} --é?#%")).collect()
}

fn world() -> World {
    let world = World::new();
    names().iter().for_each(|name| world.put(&format!("gs://raw/in/{name}"), name));
    world.server.set_latency(Duration::from_millis(2));
    world
}

#[track_caller]
fn assert_all_moved(world: &World) {
    let moved = world.server.list("lake", "");
    assert_eq!(Vec::from_iter(moved.iter().map(|object| object.text().to_owned())), names());
    assert_eq!((world.names("gs://lake"), world.names("gs://raw")), (names(), vec![]));
}

fn batched(kind: Kind) -> Rule {
    Rule::on(kind).when(|request| request.batched)
}

#[test]
fn each_object_is_looked_at_copied_and_deleted_and_few_requests_carry_that() {
    let world = world();
    world.run(MOVE).ok().says("moved 120 objects");
    assert_all_moved(&world);
    let requests = world.server.requests();
    for name in names() {
        let own = Vec::from_iter(requests.iter().filter(|it| it.name.ends_with(&name)));
        let [look, copy, .., delete] = own[..] else { panic!("{own:?}") };
        assert_eq!(
            [look, copy, delete].map(|it| it.kind),
            [Kind::Stat, Kind::Rewrite, Kind::Delete]
        );
        let pin = delete.query("ifGenerationMatch").unwrap();
        assert_eq!(copy.query("ifSourceGenerationMatch"), Some(pin));
    }
    assert_eq!(world.server.requests_of(Kind::Rewrite).len(), OBJECTS);
    assert!(requests.iter().filter(|it| it.batched).count() > OBJECTS / 2);
}

#[test]
fn no_more_requests_are_in_flight_than_the_concurrency() {
    for (command, most, sends_batches) in [
        ("mv -r gs://raw/in gs://lake/", 4, true),
        ("mv -r gs://raw/in gs://lake/", 1, false),
        ("mv - gs://lake/", 4, true),
        ("mv - gs://lake/ --dry-run", 4, false),
        ("mv - out/", 1, false),
        ("rm -r gs://raw/in", 4, true),
    ] {
        let world = world();
        let records = world.run("ls gs://raw/in --json").ok().stdout;
        world.server.short_pages(25);
        let run = world.command(&format!("{command} --concurrency {most}")).stdin(records);
        run.run().ok().says("120 objects");
        assert!(world.server.most_in_flight() <= most, "{command}");
        assert_eq!(!world.server.requests_of(Kind::Batch).is_empty(), sends_batches, "{command}");
    }
}

#[test]
fn a_move_outlasts_faults_of_batches_and_of_their_calls() {
    for (rule, fault) in [
        (Rule::on(Kind::Batch).always(), Fault::Status(500)),
        (Rule::on(Kind::Batch).times(9), Fault::LoseReply),
        (Rule::on(Kind::Batch).times(9), Fault::CutDownload(300)),
        (batched(Kind::Stat).times(9), Fault::Status(503)),
        (batched(Kind::Delete).times(9), Fault::StatusAfterApplying(503)),
        (batched(Kind::Delete).skip(3), Fault::Reset),
    ] {
        let world = world();
        world.server.inject(rule, fault.clone());
        world.run(MOVE).ok().says("moved 120 objects");
        assert_all_moved(&world);
        assert!(world.server.requests().iter().any(|it| it.faulted), "{fault:?}");
    }
}

#[test]
fn a_server_that_lacks_batches_is_soon_sent_none() {
    for (rule, status) in [
        (Rule::on(Kind::Batch), 404),
        (Rule::on(Kind::Batch), 501),
        (Rule::on(Kind::Batch), 200),
        (batched(Kind::Stat), 404),
        (batched(Kind::Delete), 400),
    ] {
        let world = world();
        world.server.inject(rule.always(), Fault::Status(status));
        world.run(MOVE).ok().says("moved 120 objects");
        assert_all_moved(&world);
        // Only the 16 objects that were under way can have met the refusal.
        let refused = world.server.requests().iter().filter(|it| it.faulted).count();
        assert!((1..=16).contains(&refused), "{status}: {refused}");
    }
}

#[test]
fn batches_go_on_after_a_forbidden_call() {
    let world = world();
    world.server.inject(batched(Kind::Delete), Fault::Status(403));
    world.run(MOVE).ok().says("moved 120 objects");
    assert_all_moved(&world);
    let later = world.server.requests().into_iter().skip_while(|it| !it.faulted);
    assert!(later.filter(|it| it.batched).count() > OBJECTS / 2);
}

#[test]
fn a_refused_batch_is_not_taken_for_a_delete_whose_answer_was_lost() {
    let world = world();
    world.server.inject(batched(Kind::Delete).always(), Fault::Status(400));
    world.server.before(|request, server| {
        if request.kind == Kind::Delete && !request.batched {
            server.delete("raw", &request.name);
        }
        None
    });
    world.run("rm -r gs://raw/in --concurrency 4").says("deleted 0 objects");
    assert!(world.server.requests().iter().any(|it| it.faulted));
}

#[test]
fn a_throttled_move_comes_down_to_one_object_at_a_time() {
    let world = world();
    let mut refused = std::collections::HashSet::new();
    world.server.before(move |request, _| {
        let is_first = request.kind == Kind::Delete && refused.insert(request.name.clone());
        is_first.then_some(Fault::Status(429))
    });
    world.run(MOVE).ok();
    assert_all_moved(&world);
    let requests = world.server.requests();
    assert!(requests.iter().any(|it| it.batched && it.status == Some(429)));
    let last = &requests[requests.len() - 100..];
    assert!(last.is_sorted_by_key(|it| &it.name), "{last:?}");
}

#[test]
fn an_object_replaced_under_a_batch_is_left_alone() {
    for kind in [Kind::Stat, Kind::Delete] {
        let (world, mut is_first) = (world(), true);
        world.server.before(move |request: &Request, server| {
            if request.kind == kind && request.batched && std::mem::take(&mut is_first) {
                server.put("raw", &request.name, "new");
            }
            None
        });
        let output = world.run(&format!("{MOVE} --on-error reject")).code(3);
        output.says("replaced meanwhile").says("moved 119 objects");
        let [left] = &world.server.list("raw", "")[..] else { panic!("one object must stay") };
        assert_eq!(left.text(), "new");
        // The look alone stops the move, so a server that ignores conditions loses nothing.
        let is_touched = world.server.mutations().iter().any(|it| it.name == left.name);
        assert_eq!(is_touched, kind == Kind::Delete);
    }
}

#[test]
fn a_move_killed_inside_a_batch_is_completed_by_a_rerun() {
    for (kind, calls) in [(Kind::Stat, 5), (Kind::Delete, 0), (Kind::Delete, 11)] {
        let world = world();
        let gate = world.server.hold(batched(kind).skip(calls));
        assert!(world.command(MOVE).kill_at(&gate));
        let stands = |name: &String| {
            let places = [format!("gs://raw/in/{name}"), format!("gs://lake/{name}")];
            places.iter().any(|place| world.get(place).is_some())
        };
        assert!(names().iter().all(stands));
        world.run(MOVE).ok();
        // The dead process's calls arrive late.
        gate.release();
        assert_all_moved(&world);
    }
}

//! `gc` removes what failed runs without state left, and nothing else.

use std::time::Duration;

use bucketline_testkit::{Kind, Rule};

use super::{JOB, LAKE, add, kill_at, written};
use crate::{
    harness::World,
    support::{backdate, data_objects, only_object},
};

const STATELESS: &str = "run gs://raw/in gs://lake/out";

/// Runs `args` up to its manifest, and gives the data object that it leaves.
fn fail(world: &World, args: &str, destination: &str) -> String {
    let before = data_objects(world, destination);
    assert!(kill_at(world, args, &world.server.hold(Rule::mutations().name_contains("_SUCCESS"))));
    data_objects(world, destination).into_iter().find(|it| !before.contains(it)).unwrap()
}

#[test]
fn only_the_old_objects_of_failed_runs_without_state_are_removed() {
    let world = World::new();
    let today = world.server.now();
    world.server.freeze_clock(today - Duration::from_hours(25));
    add(&world, "a.csv", 0..2);
    world.run(STATELESS).ok();
    let garbage = fail(&world, STATELESS, LAKE);
    fail(&world, JOB, LAKE);
    assert!(kill_at(&world, &format!("{STATELESS} --state other"), &world.server.hold(Kind::Move)));
    fail(&world, "run gs://raw/in gs://lake/out/inner", "gs://lake/out/inner");
    world.run("run gs://raw/in gs://lake/elsewhere").ok();
    world.run("cp -r gs://lake/elsewhere/in gs://lake/out/copied/").ok();
    world.put(&garbage.replace("/in/", "/lookalike/"), "{}\n");
    world.put("gs://lake/out/in/notes.txt", "mine");
    world.server.freeze_clock(today - Duration::from_hours(23));
    fail(&world, STATELESS, LAKE);

    let mut names = world.names(LAKE);
    for flags in ["", "--delete --dry-run"] {
        assert_eq!(world.run(&format!("gc {LAKE} {flags}")).ok().stdout.trim(), garbage);
        assert_eq!(world.names(LAKE), names);
    }
    assert_eq!(world.run(&format!("gc {LAKE} --delete --json")).ok().json()["uri"], garbage);
    names.retain(|name| !garbage.ends_with(&format!("out/{name}")));
    assert_eq!(world.names(LAKE), names);
    assert_eq!(written(&world, ""), 0);
}

#[test]
fn a_part_of_a_destination_holds_no_garbage_although_it_has_no_manifests() {
    let world = World::new();
    world.server.freeze_clock(world.server.now() - Duration::from_hours(25));
    add(&world, "a.csv", 0..2);
    // A file does not say which destination it was written to, so a part of a folder is refused.
    for (destination, code_for_a_part) in [(LAKE, 0), ("out", 2)] {
        world.run(&format!("run gs://raw/in {destination}")).ok();
        let names = world.names(destination);
        if destination == "out" {
            backdate(&world, &only_object(&world, "out"));
        }
        for (part, code) in [("", 0), ("/in", code_for_a_part)] {
            assert_eq!(
                world.run(&format!("gc {destination}{part} --delete")).code(code).stdout,
                ""
            );
        }
        assert_eq!(world.names(destination), names);
    }
}

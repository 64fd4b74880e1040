//! `--events`, `--after-write` and `--after-read`.

use serde_json::json;

use crate::harness::World;

fn world() -> World {
    let world = World::new();
    world.put("gs://raw/in/eu/day.csv", "id\n1\n2\n");
    world.put("gs://raw/in/us/day.csv", "id\n3\n");
    world
}

#[test]
fn events_feed_the_object_commands() {
    let world = world();
    let events = world.run("run gs://raw/in gs://lake/out --events -").ok();
    let key =
        world.manifests("gs://lake/out")[0]["resources"][0]["key"].as_str().unwrap().to_owned();
    let event = events.json();
    let facts = [&event["type"], &event["bucket"], &event["objectKey"], &event["recordCount"]];
    assert_eq!(facts, [&json!("gcs-object-written"), &json!("lake"), &json!(key), &json!(3)]);

    let target = "gs://${record:value('/bucket')}/${record:value('/objectKey')}.recordcount";
    let put =
        world.command("put").arg(target).arg("--content").arg("${record:value('/recordCount')}");
    put.stdin(events.stdout.clone()).run().ok();
    assert_eq!(world.text(&format!("gs://lake/{key}.recordcount")), "3");

    let tag = world.command("tag -").arg("processed records=${record:value('/recordCount')}");
    tag.stdin(events.stdout.clone()).run().ok();
    assert_eq!(world.server.get("lake", &key).unwrap().metadata["processed records"], "3");

    let target = "gs://lake/completed/${record:value('/objectKey')}";
    world.command("mv -").arg(target).stdin(events.stdout).run().ok();
    assert_eq!(world.names("gs://lake/completed"), [key]);
}

#[test]
fn events_go_to_a_folder_or_a_file_and_never_for_a_failed_run() {
    let world = world();
    world
        .run("run gs://raw/in gs://lake/a --state st --roll-records 2 --events gs://lake/events")
        .ok();
    let counts = world.run("cat gs://lake/events").ok().records();
    assert_eq!(counts.iter().map(|event| &event["recordCount"]).collect::<Vec<_>>(), [2, 1]);

    world.run("run gs://raw/in out --events log/events.ndjson").ok();
    world.put("gs://raw/in/z.json", "{");
    world.run("run gs://raw/in out --events log/events.ndjson").code(1);
    assert_eq!(world.text("log/events.ndjson").lines().count(), 1);
}

#[test]
fn the_manifest_names_objects_where_they_end_up() {
    for (target, is_checked) in
        [("gs://lake/out/done/", true), ("gs://lake/done/", true), ("gs://raw/done/", false)]
    {
        let world = world();
        let run =
            world.command("run gs://raw/in gs://lake/out --state st --events - --after-write");
        let event = run.arg(format!("mv {target}")).run().ok().json();
        let uris = world.run("runs gs://lake/out --uris").ok().stdout;
        assert!(uris.starts_with(target) && event["uri"] == uris.trim(), "{uris} {event}");
        assert_eq!(world.text(uris.trim()).lines().count(), 3);
        assert_eq!(world.names("gs://lake/out/in"), [""; 0]);
        let report = world.run("verify gs://lake/out --json").ok().json();
        assert_eq!(report["unchecked"] == json!([]), is_checked);
    }
}

#[test]
fn a_reader_is_told_of_objects_that_were_moved_out_of_their_root() {
    let world = world();
    let run =
        world.command("run gs://raw/in gs://lake/out --run-id a --partition all --after-write");
    run.arg("mv gs://lake/done/").run().ok();
    world.run("run gs://raw/in gs://lake/out --run-id b").ok();
    assert_eq!(world.run("cat gs://lake/out").ok().says("gs://lake/done/").records().len(), 3);
    for source in ["out", "out/in", "out/in/all"] {
        world
            .run(&format!("cat gs://lake/{source} --run a"))
            .code(1)
            .says("--after-write moved it");
    }
    assert!(!world.run("cat gs://lake/out --run b").ok().stderr.contains("gs://lake/done/"));
}

#[test]
fn wrong_actions_are_refused_before_anything_is_written() {
    for (flag, action, cause) in [
        ("--after-write", "rm", "cannot be rm"),
        ("--after-read", "shred", "shred"),
        ("--after-read", "mv gs://raw/%SN%.done", "would be read again"),
    ] {
        let world = world();
        world
            .command("run gs://raw/in gs://lake/out")
            .arg(flag)
            .arg(action)
            .run()
            .code(2)
            .says(cause);
        assert_eq!((world.names("gs://lake/").len(), world.names("gs://raw/in").len()), (0, 2));
    }
}

#[test]
fn an_archive_inside_the_source_is_not_read_again() {
    for source in ["gs://raw/in", "in"] {
        let world = world();
        let run = || {
            let run = world.command(&format!("run {source} out --state st --json --after-read"));
            run.arg(format!("mv {source}/done/")).run().ok()
        };
        world.put(&format!("{source}/eu/day.csv"), "id\n1\n2\n");
        world.put(&format!("{source}/us/day.csv"), "id\n3\n");
        assert_eq!([run(), run()].map(|it| it.json()["rows_written"].clone()), [3, 0]);
        assert_eq!(world.names(source), ["done/eu/day.csv", "done/us/day.csv"]);
        // What takes the name of an archived object is new, even with the same bytes.
        world.put(&format!("{source}/us/day.csv"), "id\n3\n");
        assert_eq!(run().says("its records count as new").json()["rows_written"], 1);
    }
}

#[test]
fn a_taken_target_parks_the_action_until_it_is_retried() {
    let world = world();
    let run =
        world.command("run gs://raw/in out --state st --after-read").arg("mv gs://raw/done/%FN%");
    run.run().code(3).says("state retry");
    let [left] = &world.names("gs://raw/in")[..] else { panic!("one source must stay") };
    let explained = world.run(&format!("state explain st gs://raw/in/{left} --json")).ok().json();
    assert!(explained["parked"].as_str().unwrap().contains("done/day.csv"), "{explained}");
    for (object, count) in [(left.as_str(), 1), ("other.csv", 0)] {
        let plan = world.run(&format!("state retry st gs://raw/in/{object} --dry-run")).ok();
        assert_eq!(plan.stderr.matches("would retry").count(), count, "{object}");
    }
    world.run("state retry st").code(3);

    world.server.delete("raw", "done/day.csv");
    assert_eq!(world.run("state retry st --json").ok().json()["actions_done"], 1);
    assert_eq!(world.names("gs://raw/"), ["done/day.csv"]);
    assert_eq!(world.run("cat out").ok().records().len(), 3);
}

#[test]
fn a_parked_action_can_be_retried_under_another_name() {
    let world = world();
    let run = world.command("run gs://raw/in out --state st --after-read");
    run.arg("mv gs://raw/done/%FN%").run().code(3).says("takes --if-exists");
    world.run("run gs://raw/in out --state st").ok().says("parked actions wait");
    world.run("state retry st --if-exists rename").ok();
    assert_eq!((world.names("gs://raw/in").len(), world.names("gs://raw/done").len()), (0, 2));
}

#[test]
fn only_objects_that_were_committed_to_their_end_are_acted_on() {
    let world = world();
    world.run("run gs://raw/in out --state st --limit 1 --after-read rm").ok();
    assert_eq!(world.names("gs://raw/in").len(), 2);
    world.put("gs://raw/in/zz.json", "[{\"id\":4},");
    world.run("run gs://raw/in other --after-read rm").code(1);
    assert_eq!(world.names("gs://raw/in").len(), 3);
    world.run("run gs://raw/in out --state st --after-read rm --rejects bad").code(3);
    assert_eq!(world.names("gs://raw/in"), ["zz.json"]);
}

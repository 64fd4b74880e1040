//! A write is seen whole or not at all, whatever stops it and whoever writes beside it.

use std::time::Duration;

use bucketline_testkit::{Fault, Kind, Rule};
use rustix::process::Signal;

use crate::harness::{World, eventually};
use crate::support::*;

#[test]
fn objects_are_only_ever_created_and_the_manifest_goes_last() {
    let world = World::new();
    world.put("t.json", ndjson(wide(0..450)));
    world.run("run t.json gs://lake/out --roll-records 200 --chunk-size 256KiB").ok();

    let mutations = world.server.mutations();
    assert!(mutations.last().unwrap().name.ends_with("/_SUCCESS.json"));
    let creations =
        mutations.iter().filter(|it| matches!(it.kind, Kind::Upload | Kind::StartUpload));
    let conditions: Vec<_> = creations.map(|request| request.query("ifGenerationMatch")).collect();
    assert_eq!(conditions, vec![Some("0".to_owned()); 4]);
    let write = &world.manifests("gs://lake/out")[0]["write"];
    for object in world.server.list("lake", "out/t/") {
        assert!(object.metadata.values().any(|value| value == write), "{:?}", object.metadata);
    }
}

#[test]
fn runs_at_the_same_moment_keep_each_others_rows() {
    everywhere(|world, source, destination| {
        let shares = [0..500, 500..1000, 1000..1500, 1500..2000];
        shares.iter().for_each(|ids| {
            world.put(&format!("{source}/{}", ids.start), ndjson(numbered(ids.clone())))
        });
        let start = |ids: std::ops::Range<u64>| {
            world.command(&format!("run {source}/{} {destination} --resource t", ids.start)).spawn()
        };
        for process in shares.map(start) {
            process.wait().ok();
        }
        let mut records = committed(world, destination);
        records.sort_by_key(|record| record["id"].as_u64());
        assert_same(&records, &numbered(0..2000));
    });
}

#[test]
fn a_kill_at_any_request_leaves_only_whole_objects_and_no_false_manifest() {
    let input = wide(0..330);
    let text = ndjson(&input);
    let run = "run t.json gs://lake/out --compression gzip --roll-records 300 --chunk-size 256KiB";
    let start = || {
        let world = World::new();
        world.put("t.json", &text);
        world
    };
    let rehearsal = start();
    rehearsal.run(run).ok();
    for step in 0..rehearsal.server.mutations().len() {
        let world = start();
        let gate = world.server.hold(Rule::mutations().skip(step).always());
        assert!(world.command(run).kill_at(&gate));
        // The dead process's request arrives late.
        gate.release();

        for object in data_objects(&world, "gs://lake/out") {
            let rows = records(&world, &object).len();
            assert_eq!(rows, if object.contains("_0001") { 30 } else { 300 }, "step {step}");
        }
        if world.manifests("gs://lake/out").is_empty() {
            world.run(run).ok();
        }
        assert!(world.run("cat gs://lake/out").ok().stdout == text, "step {step}");
    }
}

#[test]
fn a_run_that_is_stopped_halfway_shows_nothing() {
    let first = ndjson(wide(0..PAST_THE_SAMPLE));
    for signal in [Signal::KILL, Signal::TERM, Signal::INT] {
        everywhere(|world, _, destination| {
            world.put("gs://raw/in/a.json", &first);
            world.put("gs://raw/in/b.json", "{}");
            let _gate = world.server.hold(Rule::on(Kind::Download).name_contains("b.json"));
            let run = format!("run gs://raw/in {destination} --chunk-size 256KiB --resource %BN%");
            let mut process = world.command(&run).spawn();
            let chunks = || world.server.requests_of(Kind::UploadChunk).len();
            eventually(|| chunks() + world.names(destination).len() > 0);
            process.signal(signal);
            let output = process.wait();
            if signal == Signal::KILL {
                assert_eq!(data_names(world, destination), [""; 0]);
                assert_eq!(world.manifests(destination).len(), 0);
            } else {
                assert_error(output, 1, &["nothing was committed"]);
                assert_untouched(world, destination);
            }
        });
    }
}

#[test]
fn a_part_that_fails_means_no_manifest_and_readers_skip_the_other_parts() {
    let world = World::new();
    world.put("t.json", ndjson(numbered(0..4)));
    let run = "run t.json gs://lake/out --roll-records 1";
    world.run(run).ok();
    // The other parts have time to land.
    world.server.before(|request, _| {
        request.name.contains("_0002").then(|| {
            std::thread::sleep(Duration::from_millis(50));
            Fault::Status(403)
        })
    });
    assert_error(world.run(run), 1, &["_0002"]);
    world.server.clear_faults();

    assert_eq!(world.manifests("gs://lake/out").len(), 1);
    for source in ["gs://lake/out", "gs://lake/out/t"] {
        assert_eq!(world.run(&format!("cat {source}")).ok().records(), numbered(0..4));
    }
}

#[test]
fn no_error_deletes_data_once_the_manifest_was_sent() {
    let world = World::new();
    world.put("t.json", ndjson(numbered(0..4)));
    world.server.inject(Rule::on(Kind::Upload).name_contains("_SUCCESS"), Fault::LoseReply);
    let afterwards = Rule::any().name_contains("_SUCCESS");
    world.server.inject(afterwards.always(), Fault::Status(503));
    assert_error(
        world.run(&format!("run t.json gs://lake/out --max-retries 2 {QUICK}")),
        1,
        &["_SUCCESS"],
    );
    assert_eq!(committed(&world, "gs://lake/out"), numbered(0..4));
}

//! Passing faults cost time, and lasting ones stop the run. Neither loses or doubles a record.

use bucketline_testkit::{Fault, Kind, Rule};

use crate::harness::World;
use crate::support::*;

const RUN: &str = "run t.json gs://lake/out --chunk-size 256KiB --retry-interval 1ms";

/// A world with an input that takes three chunks to upload.
fn prepared() -> (World, Vec<serde_json::Value>) {
    let (world, input) = (World::new(), wide(0..300));
    world.put("t.json", ndjson(&input));
    (world, input)
}

#[test]
fn every_record_lands_once_while_15_percent_of_requests_fail() {
    let input = wide(0..600);
    for (seed, format) in [(1, "parquet"), (2, "ndjson"), (3, "parquet"), (4, "json")] {
        let world = World::new();
        for (number, records) in input.chunks(20).enumerate() {
            world.put(&format!("gs://raw/in/{number:02}.json"), ndjson(records));
        }
        world.server.short_pages(7);
        world.server.fail_randomly(0.15, seed);
        let flags = format!("--to {format} --roll-records 250 --chunk-size 256KiB {QUICK} --json");
        let summary = world.run(&format!("run gs://raw/in gs://lake/out {flags}")).ok().json();
        assert!(summary["retries"].as_u64().unwrap() > 0);
        assert_eq!(summary["rows_written"], input.len());
        assert_same(&committed(&world, "gs://lake/out"), &input);
        world.run(&format!("verify gs://lake/out --deep {QUICK}")).ok();
    }
}

#[test]
fn each_step_of_an_upload_outlasts_a_series_of_faults() {
    let (world, input) = prepared();
    let faults =
        [Fault::ResetMidBody(10), Fault::Status(408), Fault::Status(429), Fault::Status(503)];
    let steps = [Kind::StartUpload, Kind::UploadChunk, Kind::FinalizeUpload, Kind::Upload];
    for kind in steps {
        faults.iter().for_each(|fault| world.server.inject(kind, fault.clone()));
    }
    world.run(RUN).ok();
    assert_same(&committed(&world, "gs://lake/out"), &input);
    for kind in steps {
        let faulted =
            world.server.requests_of(kind).iter().filter(|request| request.faulted).count();
        assert_eq!(faulted, faults.len(), "{kind:?}");
    }
}

#[test]
fn a_retry_that_meets_its_own_success_needs_no_right_but_to_create() {
    for rights in [&["*"][..], &["storage.objects.create"]] {
        for fault in [Fault::LoseReply, Fault::StatusAfterApplying(503)] {
            let (world, input) = prepared();
            world.put("u.json", ndjson(numbered(0..2)));
            world.server.allow_only(rights);
            world.server.inject(Rule::on(Kind::Upload).name_contains("_SUCCESS"), fault.clone());
            for name in ["/t/", "/u/"] {
                world
                    .server
                    .inject(Rule::on(Kind::FinalizeUpload).name_contains(name), fault.clone());
            }
            world.run(&RUN.replace("t.json", "t.json u.json")).ok();
            assert_same(&committed(&world, "gs://lake/out"), &[input, numbered(0..2)].concat());
            assert_eq!(
                world.server.mutations().iter().filter(|request| request.faulted).count(),
                3
            );
        }
    }
}

#[test]
fn one_file_is_told_from_a_rival_by_its_upload_session_alone() {
    let world = World::new();
    world.server.allow_only(&["storage.objects.create"]);
    world.server.late_preconditions(true);
    for (id, code) in [(0, 0), (1, 1)] {
        world.put("t.json", ndjson(numbered(id..id + 1)));
        world.server.inject(Kind::FinalizeUpload, Fault::LoseReply);
        world.run(&format!("run t.json gs://lake/t.ndjson {QUICK}")).code(code);
        assert_eq!(records(&world, "gs://lake/t.ndjson"), numbered(0..1));
    }
}

#[test]
fn other_bytes_under_our_name_are_a_conflict_and_stay_as_they_are() {
    for step in [Kind::StartUpload, Kind::FinalizeUpload] {
        let (world, _) = prepared();
        world.server.before(move |request, server| {
            (request.kind == step && server.get("lake", &request.name).is_none()).then(|| {
                server.put("lake", &request.name, "theirs");
                Fault::Reset
            })
        });
        assert_error(world.run(RUN), 1, &["gs://lake/out/t/", "exists"]);
        assert_eq!(world.text(&only_object(&world, "gs://lake/out")), "theirs");
        assert_eq!(world.manifests("gs://lake/out").len(), 0);
    }
}

#[test]
fn a_lasting_fault_names_the_object_and_the_cause_and_commits_nothing() {
    for step in [Kind::StartUpload, Kind::UploadChunk, Kind::FinalizeUpload] {
        let (world, _) = prepared();
        world.server.inject(Rule::on(step).always(), Fault::Status(503));
        let output = world.run(&format!("{RUN} --max-retries 3"));
        assert!(!output.stderr.contains("upload_id"), "{}", output.stderr);
        assert_error(output, 1, &["gs://lake/out/t/", "503"]);
        assert_eq!(world.names("gs://lake/out"), [""; 0]);
        assert_eq!(world.server.requests_of(step).len(), 4, "{step:?}");
    }
}

#[test]
fn bytes_that_change_on_the_way_up_are_never_stored() {
    let (world, _) = prepared();
    world.server.inject(Rule::on(Kind::UploadChunk).always(), Fault::FlipUploadedByte(1000));
    assert_error(world.run(RUN), 1, &["gs://lake/out/t/", "CRC32C"]);
    assert_untouched(&world, "gs://lake/out");
}

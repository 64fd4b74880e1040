use bucketline_testkit::{Kind, Rule};

use crate::{
    harness::World,
    support::{data_names, ids, ndjson, numbered, wide, writes},
};

#[test]
fn each_write_has_its_own_time_and_manifest_under_one_run_id() {
    let world = World::new();
    let runs = [0, 1].map(|id| {
        world.put(&format!("in/{id}.json"), ndjson(numbered(id..id + 1)));
        let job = world.command("run in out --state st --json --partition");
        job.arg("{{.Run}}/{{.StartedAt.Format `150405.000`}}").run().ok().json()["run"].clone()
    });
    let names = data_names(&world, "out");
    let folders: Vec<Vec<_>> = names.iter().map(|name| name.split('/').collect()).collect();
    assert_eq!(runs, [folders[0][1], folders[1][1]]);
    assert_eq!(runs[0], runs[1]);
    assert_ne!(folders[0][2], folders[1][2]);
    assert_eq!(Vec::from_iter(world.manifests("out").iter().map(|it| it["run"].clone())), runs);
}

#[test]
fn check_reads_the_metadata_of_the_bucket() {
    let world = World::new();
    let report = world.run("check gs://lake --json").ok().json();
    assert_eq!([&report["location"], &report["storage_class"]], ["US", "STANDARD"]);
    assert_eq!(world.server.requests_of(Kind::GetBucket).len(), 1);
}

#[test]
fn no_object_is_finalized_before_the_last_chunk_of_any_and_none_after_the_manifest() {
    let world = World::new();
    ["a.json", "b.json"].iter().for_each(|name| world.put(name, ndjson(wide(0..300))));
    let gate = world.server.hold(Rule::on(Kind::FinalizeUpload).always());
    let run = world.command("run a.json b.json gs://lake/out --chunk-size 256KiB").spawn();
    gate.wait_for_request();
    assert_eq!(world.server.open_uploads(), 2);
    assert_eq!(world.names("gs://lake/out"), [""; 0]);
    gate.release();
    run.wait().ok();
    let mut kinds = Vec::from_iter(world.server.mutations().iter().map(|request| request.kind));
    kinds.retain(|kind| *kind != Kind::StartUpload);
    let commit = [Kind::FinalizeUpload, Kind::FinalizeUpload, Kind::Upload];
    assert_eq!(kinds, [&[Kind::UploadChunk; 4][..], &commit].concat());
}

#[test]
fn the_latest_bounded_run_stands_for_those_before_it() {
    let world = World::new();
    for snapshot in [0..3, 1..2] {
        world.put("accounts.json", ndjson(numbered(snapshot)));
        world.run("run accounts.json gs://lake/pg").ok();
    }
    assert_eq!(ids(&world.run("cat gs://lake/pg --run latest").ok().records()), [1]);
    assert_eq!(writes(&world, "gs://lake/pg"), [3, 1]);
}

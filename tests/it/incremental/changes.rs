//! Which objects are new, as a source changes between runs and during them.

use bucketline_testkit::{Attributes, Fault, Kind, Rule};
use serde_json::json;

use super::{JOB, LAKE, add, assert_landed, csv, job, kill_at, watch, writes, written};
use crate::{
    harness::{World, eventually},
    support::{
        QUICK, assert_error, await_reading, backdate, committed, everywhere, hours_old, ids,
    },
};

#[test]
fn only_new_objects_are_read_whatever_their_names() {
    everywhere(|world, source, destination| {
        let run = || world.run(&format!("run {source} {destination} --state state --json")).ok();
        for (name, ids) in [("p9.csv", 0..2), ("p10.csv", 2..5), ("a/p1.csv", 5..6)] {
            world.put(&format!("{source}/{name}"), csv(ids));
            assert_eq!(run().json()["objects_read"], 1);
        }
        assert_eq!(run().says("no new records").json()["skipped"], json!({"already_read": 3}));
        assert_landed(world, destination, 0..6);
        assert_eq!(writes(world, destination), [2, 3, 1]);
        let manifests = world.manifests(destination);
        assert!(manifests.iter().all(|manifest| manifest["run"] == manifests[0]["run"]));
    });
}

#[test]
fn an_object_that_a_listing_missed_is_read_later_whatever_its_time() {
    let world = World::new();
    add(&world, "m.csv", 0..1);
    add(&world, "n.csv", 1..2);
    world.server.short_pages(1);
    world.server.empty_pages(true);
    let is_source = || Rule::on(Kind::List).name_contains("in/");
    world.server.inject(is_source().skip(1), Fault::Status(503));
    let gate = world.server.hold(is_source().skip(2));
    let process = world.command(&format!("{JOB} {QUICK}")).spawn();
    gate.wait_for_request();
    add(&world, "a.csv", 3..4);
    add(&world, "z.csv", 2..3);
    gate.release();
    process.wait().ok();
    assert_landed(&world, LAKE, 0..3);

    let tie = Attributes::new().created(world.server.get("raw", "in/z.csv").unwrap().created);
    world.server.put_with("raw", "in/y.csv", csv(4..5), tie);
    assert!(job(&world, "").ok().json()["list_calls"].as_u64().unwrap() >= 10);
    assert_landed(&world, LAKE, 0..5);
}

#[test]
fn on_change_decides_what_a_new_generation_means() {
    for (policy, after_a_touch, after_a_change) in
        [("reread", 0, Some(2)), ("always", 2, Some(2)), ("IGNORE", 0, Some(0)), ("fail", 0, None)]
    {
        let (world, flag) = (World::new(), format!("--on-change {policy}"));
        add(&world, "stock.csv", 0..2);
        assert_eq!(written(&world, &flag), 2);
        world.server.tag("raw", "in/stock.csv", "seen", "yes");
        assert_eq!(written(&world, &flag), 0, "{policy}");
        world.run("set-class gs://raw/in/stock.csv NEARLINE").ok();
        assert_eq!(written(&world, &flag), after_a_touch, "{policy}");
        add(&world, "stock.csv", 2..4);
        match after_a_change {
            Some(rows) => assert_eq!(written(&world, &flag), rows, "{policy}"),
            None => assert_error(job(&world, &flag), 1, &["in/stock.csv", "--on-change"]),
        }
    }
}

#[test]
fn a_local_file_is_read_again_only_if_its_bytes_changed() {
    let world = World::new();
    let run = || world.run("run in out --state state --json").ok().json();
    world.put("in/a.csv", csv(0..2));
    run();
    backdate(&world, "in/a.csv");
    assert_eq!(run()["skipped"], json!({"same_content": 1}));
    world.put("in/a.csv", csv(2..4));
    run();
    assert_landed(&world, "out", 0..4);
}

#[test]
fn what_a_flag_left_out_is_read_once_it_is_wanted() {
    let world = World::new();
    for (id, (name, attributes)) in (0..).zip([
        ("tagged.csv", hours_old(5).metadata("ready", "yes")),
        ("globbed.csv", hours_old(5)),
        ("old.csv", hours_old(50)),
        ("young.csv", hours_old(0)),
        ("top.csv", hours_old(5)),
        ("sub/first.csv", hours_old(7)),
        ("sub/a.csv", hours_old(5)),
        ("sub/held.csv", hours_old(5).metadata("hold", "")),
        ("_hidden.csv", hours_old(5)),
    ]) {
        world.server.put_with("raw", &format!("in/{name}"), csv(id..id + 1), attributes);
    }
    for flags in [
        "--tag ready=yes",
        "--glob g*",
        "--min-age 24h",
        "--since 1h",
        "--no-recurse",
        "--order created --max-objects 1",
        "--skip-tag hold",
        "",
        "--include-hidden",
    ] {
        let plan = job(&world, &format!("{flags} --dry-run")).ok().json();
        assert_eq!(plan["objects"].as_array().unwrap().len(), 1, "{flags}");
        assert_eq!(written(&world, flags), 1, "{flags}");
    }
    assert_landed(&world, LAKE, 0..9);
    assert_error(job(&world, "--fail-if-empty"), 1, &["--fail-if-empty"]);
}

#[test]
fn objects_that_go_or_change_after_the_listing_are_reported_and_their_successors_read() {
    let world = World::new();
    add(&world, "a.csv", 0..2);
    add(&world, "gone.csv", 90..92);
    add(&world, "replaced.csv", 92..94);
    world.server.before(|request, server| {
        if request.kind == Kind::Download && server.get("raw", "in/gone.csv").is_some() {
            server.delete("raw", "in/gone.csv");
            server.put("raw", "in/replaced.csv", csv(2..4));
        }
        None
    });
    let missing = json!(["gs://raw/in/gone.csv", "gs://raw/in/replaced.csv"]);
    assert_eq!(job(&world, "").code(3).json()["missing"], missing);
    assert_eq!(written(&world, ""), 0);
    assert_landed(&world, LAKE, 0..4);
}

#[test]
fn a_half_read_object_is_resumed_in_a_copy_and_reported_once_if_it_is_gone() {
    let world = World::new();
    add(&world, "a.csv", 0..9);
    written(&world, "--limit 2");
    add(&world, "a.csv", 0..9);
    written(&world, "--limit 2");
    add(&world, "a.csv", 4..6);
    assert_eq!(job(&world, "").code(3).json()["missing"], json!(["gs://raw/in/a.csv"]));
    assert_eq!(written(&world, ""), 0);
    assert_landed(&world, LAKE, 0..6);
}

#[test]
fn a_redo_reads_the_copy_that_replaced_an_uncommitted_object() {
    let world = World::new();
    add(&world, "a.csv", 0..2);
    let process = watch(&world, "--to parquet --roll-records 3");
    eventually(|| !world.server.requests_of(Kind::Download).is_empty());
    add(&world, "a.csv", 0..2);
    await_reading(&world);
    world.put("gs://raw/in/b.csv", "id,label,more\n2,row 2,x\n");
    eventually(|| !writes(&world, LAKE).is_empty());
    process.stop().says("afresh");
    let mut landed = ids(&committed(&world, LAKE));
    landed.sort_unstable();
    assert_eq!(landed, [0, 1, 2]);
}

#[test]
fn a_job_that_reads_another_jobs_output_takes_only_committed_writes() {
    let world = World::new();
    add(&world, "a.csv", 0..4);
    let manifest = world.server.hold(Rule::mutations().name_contains("_SUCCESS").skip(1));
    assert!(kill_at(&world, &format!("{JOB} --roll-records 2"), &manifest));
    let follow = || world.run("run gs://lake/out/in next --state next-state --json").ok().json();
    assert_eq!(follow()["skipped"]["uncommitted"], 1);
    assert_landed(&world, "next", 0..2);
    job(&world, "").ok().says("finished the write of an earlier process");
    follow();
    assert_landed(&world, "next", 0..4);
}

#[test]
fn a_watch_reads_each_manifest_of_its_source_once() {
    let world = World::new();
    let process = watch(&world, "--roll-records 1");
    for id in 0..3 {
        world.put("drop.csv", csv(id..id + 1));
        world.run("run drop.csv gs://raw/in").ok();
        eventually(|| writes(&world, LAKE).len() as u64 > id);
    }
    process.stop().ok();
    let downloads = world.server.requests_of(Kind::Download);
    assert_eq!(downloads.len(), 3 + 3, "an object and a manifest for each drop");
}

#[test]
fn the_same_bytes_are_new_again_after_their_object_was_deleted_by_the_job() {
    let world = World::new();
    let process = watch(&world, "--after-read rm --roll-idle 50ms");
    for _ in 0..2 {
        add(&world, "a.csv", 0..2);
        eventually(|| world.names("gs://raw/in").is_empty());
    }
    process.stop().ok();
    assert_landed(&world, LAKE, [0, 1, 0, 1]);
}

//! Reads that are cut, stalled, corrupted or overtaken by a new version.

use bucketline_testkit::{Attributes, Fault, Kind, Rule};

use crate::harness::{Output, World};
use crate::support::*;

/// A world whose bucket holds an object that is too large to be fetched whole.
fn with_large_object() -> World {
    let world = World::new();
    world.put("gs://raw/big.json", &*LARGE);
    world
}

fn copy(world: &World, flags: &str) -> Output {
    world.run(&format!("run gs://raw/big.json out {QUICK} {flags}"))
}

#[track_caller]
fn assert_copied(world: &World) {
    assert!(world.text(&only_object(world, "out")) == *LARGE);
}

#[test]
fn a_download_resumes_after_any_number_of_cuts_while_it_makes_progress() {
    for fetch in ["stream", "download"] {
        let world = with_large_object();
        world.server.inject(Rule::on(Kind::Download).always(), Fault::CutDownload(400_000));
        copy(&world, &format!("--max-retries 2 --fetch {fetch}")).ok();
        assert_copied(&world);

        let generation = world.server.get("raw", "big.json").unwrap().generation.to_string();
        let downloads = world.server.requests_of(Kind::Download);
        assert!(downloads.len() > 10);
        assert!(
            downloads
                .iter()
                .all(|request| request.query("generation").as_ref() == Some(&generation))
        );
    }
}

#[test]
fn a_stalled_download_is_retried() {
    let world = with_large_object();
    world.server.inject(Kind::Download, Fault::StallDownload(100_000));
    copy(&world, "--stall-timeout 500ms").ok();
    assert_copied(&world);
}

#[test]
fn a_slow_consumer_is_not_a_stall() {
    let world = with_large_object();
    let mut process =
        world.command("cat gs://raw/big.json --stall-timeout 500ms --max-retries 1").spawn();
    std::thread::sleep(std::time::Duration::from_millis(1500));
    assert_eq!(process.child().try_wait().unwrap(), None);
    assert!(process.wait().ok().stdout == *LARGE);
}

#[test]
fn two_versions_of_an_object_are_never_spliced() {
    let world = with_large_object();
    world.server.after(|request, server| {
        (request.kind == Kind::Download).then(|| {
            server.put("raw", "big.json", LARGE.replace("\"id\"", "\"ID\""));
            Fault::CutDownload(LARGE.len() as u64 * 9 / 10)
        })
    });
    assert_error(copy(&world, ""), 1, &["gs://raw/big.json", "replaced"]);
    assert_untouched(&world, "out");
}

#[test]
fn a_corrupted_download_is_never_committed() {
    // Each flip lands inside a string, where only a checksum can notice it.
    for text in [&LARGE[..], LARGE.split_inclusive('\n').next().unwrap()] {
        let world = World::new();
        world.put("gs://raw/big.json", text);
        world.server.inject(Rule::on(Kind::Download).always(), Fault::FlipByte(1000));
        assert_error(copy(&world, "--max-retries 2"), 1, &["gs://raw/big.json", "CRC32C"]);
        assert_untouched(&world, "out");
    }
}

#[test]
fn an_object_with_a_content_encoding_is_fetched_as_stored_and_decoded_here() {
    let records = wide(0..50);
    let once = gzip(ndjson(&records));
    for (stored, second_fault) in
        [(gzip(&once), None), (once.clone(), None), (once, Some(Fault::IgnoreRange))]
    {
        let (world, half) = (World::new(), stored.len() as u64 / 2);
        world.server.put_with(
            "raw",
            "big.json",
            stored,
            Attributes::new().content_encoding("gzip"),
        );
        world.server.inject(Kind::Download, Fault::CutDownload(half));
        second_fault.into_iter().for_each(|fault| world.server.inject(Kind::Download, fault));
        copy(&world, "").ok();
        assert_same(&committed(&world, "out"), &records);
        assert!(world.server.requests_of(Kind::Download).len() > 1);
    }
}

#[test]
fn a_large_parquet_object_is_read_in_spite_of_cuts() {
    let world = with_large_object();
    world.run("run gs://raw/big.json gs://raw/big.parquet --compression none").ok();
    world.server.inject(Rule::on(Kind::Download).always(), Fault::CutDownload(1_000_000));
    assert!(world.run(&format!("cat gs://raw/big.parquet {QUICK}")).ok().stdout == *LARGE);
}

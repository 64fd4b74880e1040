use bucketline_testkit::{Fault, Kind, Rule};

use super::support::{assert_ids, lines};
use crate::harness::World;

const RUN: &str = "run - gs://lake/out --chunk-size 256KiB --retry-interval 1ms";
const CHUNK: u64 = 256 << 10;
const ROWS: u64 = 30_000;

/// Kills a job while the server holds the request that `rule` picks.
fn cut_off(world: &World, args: &str, rule: Rule) {
    let gate = world.server.hold(rule);
    assert!(world.command(args).stdin(lines(0..ROWS)).kill_at(&gate));
    gate.release();
}

fn sixth_chunk() -> Rule {
    Rule::from(Kind::UploadChunk).skip(5)
}

fn bytes_sent(world: &World) -> u64 {
    let requests = world.server.requests().into_iter();
    let data = requests.filter(|it| it.name.ends_with(".ndjson") && it.kind != Kind::StartUpload);
    data.map(|request| request.body_size).sum()
}

#[test]
fn a_restart_resends_no_more_than_the_chunk_in_flight() {
    let world = World::new();
    cut_off(&world, RUN, sixth_chunk());
    world.run(RUN).ok().says("finished the write of an earlier process");
    assert_ids(&world, "gs://lake/out", 0..ROWS);
    let size = lines(0..ROWS).len() as u64;
    assert!((size..=size + CHUNK).contains(&bytes_sent(&world)));
    assert_eq!(world.names("home").iter().find(|name| name.contains("outbox")), None);
}

#[test]
fn an_expired_session_starts_again_by_itself() {
    let world = World::new();
    cut_off(&world, RUN, sixth_chunk());
    world.server.expire_uploads();
    world.run(RUN).ok();
    assert_ids(&world, "gs://lake/out", 0..ROWS);
}

#[test]
fn an_upload_that_ended_unnoticed_is_not_doubled() {
    for expire in [false, true] {
        let world = World::new();
        cut_off(&world, RUN, Kind::FinalizeUpload.into());
        if expire {
            world.server.advance_clock(std::time::Duration::from_secs(8 * 24 * 3600));
        }
        world.run(RUN).ok();
        assert_ids(&world, "gs://lake/out", 0..ROWS);
        assert_eq!(world.manifests("gs://lake/out").len(), 1);
    }
}

#[test]
fn gzip_that_was_cut_off_still_decodes_to_its_end() {
    let world = World::new();
    let args = format!("{RUN} --compression gzip");
    cut_off(&world, &args, Kind::StartUpload.into());
    world.run(&args).ok();
    world.run("verify gs://lake/out --deep").ok();
    assert_eq!(world.manifests("gs://lake/out")[0]["resources"][0]["rows"], ROWS);
}

#[test]
fn only_the_servers_offset_is_believed() {
    let world = World::new();
    world.server.inject(Kind::UploadChunk, Fault::KeepOnly(0));
    world.server.inject(Rule::from(Kind::UploadChunk).skip(2), Fault::ResetMidBody(1000));
    world.server.inject(sixth_chunk(), Fault::Status(410));
    world.server.inject(Kind::FinalizeUpload, Fault::LoseReply);
    world.command(RUN).stdin(lines(0..ROWS)).run().ok();
    assert_ids(&world, "gs://lake/out", 0..ROWS);
}

#[test]
fn an_outage_stops_the_job_and_the_next_start_delivers() {
    let world = World::new();
    world.server.inject(sixth_chunk().times(2), Fault::Status(503));
    let run = world.command(&format!("{RUN} --max-retries 0")).stdin(lines(0..ROWS)).run();
    let run = run.code(1).says("the next start delivers it");
    assert!(!run.stderr.contains("upload_id"));
    world.run(RUN).ok();
    assert_ids(&world, "gs://lake/out", 0..ROWS);
    assert!(bytes_sent(&world) <= lines(0..ROWS).len() as u64 + 2 * CHUNK);
}

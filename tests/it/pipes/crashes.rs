use std::io::Write;

use flate2::{Compression, write::GzEncoder};

use super::support::{assert_ids, ids, kill_at, lines, objects, pieces};
use crate::harness::{World, eventually};

fn crash(world: &World, args: &str, input: &str) {
    let mut job = world.command(args).open_stdin().spawn();
    job.send(input);
    kill_at(world, job, "home", input.len());
}

#[test]
fn a_torn_record_is_reported_and_never_joined_to_the_next_input() {
    let cases = [
        ("{\"id\":0}\n{\"id\":1}\n{\"id\":", "{\"id\":2}\n"),
        ("id,n\n0,5\n1,5\n7,12", "id,n\n2,5\n"),
        ("{\"id\":0}\n{\"id\":1}\n12", "{\"id\":2}\n"),
        ("id;a,b\n0;1\n1;1\n7;1", "id;a,b\n2;1\n"),
    ];
    for (before, after) in cases {
        let world = World::new();
        crash(&world, "run - out", before);
        world.command("run - out").stdin(after).run().code(3).says("torn");
        assert_ids(&world, "out", 0..3);
        let kept = world.names("home").into_iter().find(|name| name.contains("unread-")).unwrap();
        assert_eq!(world.text(&format!("home/{kept}")).trim(), before.lines().last().unwrap());
        world.run("run - out").ok();
        assert_ids(&world, "out", 0..3);
    }
}

#[test]
fn a_kill_between_records_tears_nothing() {
    for (input, rows) in [("{\"id\":0}\n", 1), ("id,n\n0,5\n", 1), ("id,n\n", 0)] {
        let world = World::new();
        crash(&world, "run - out", input);
        world.run("run - out").ok();
        assert_ids(&world, "out", 0..rows);
    }
}

#[test]
fn a_torn_record_goes_to_the_rejects_if_there_are_any() {
    let world = World::new();
    crash(&world, "run - out", "id,n\n0,5\n7,12");
    let summary = world.run("run - out --rejects bad --json").code(3).json();
    assert_eq!((&summary["rows_written"], &summary["rows_rejected"]), (&1.into(), &1.into()));
    let reject = &objects(&world, "bad")[0][0];
    assert_eq!((&reject["raw"], &reject["line"]), (&"7,12".into(), &3.into()));
}

#[test]
fn sigterm_inside_a_record_keeps_its_bytes() {
    let world = World::new();
    let mut job = world.command("run - out").open_stdin().spawn();
    job.send("id,n\n0,5\n7,12");
    eventually(|| !pieces(&world, "home").is_empty());
    job.stop().code(3).says("the 4 bytes are kept in");
    assert_ids(&world, "out", 0..1);
}

#[test]
fn what_any_dead_pipe_left_is_delivered_by_the_next_start() {
    let world = World::new();
    let mut first = world.command("run - out").open_stdin().spawn();
    first.send(lines(0..5));
    eventually(|| !pieces(&world, "home").is_empty());
    crash(&world, "run - out", &lines(5..20));
    kill_at(&world, first, "home", lines(0..5).len());
    world.command("run - out --resource other").stdin(lines(99..100)).run().ok();
    world.command("run - out").stdin(lines(20..30)).run().ok();
    assert_ids(&world, "out/stdin", 0..30);
    assert_eq!(ids(&world, "out/other"), [99]);
}

#[test]
fn a_bad_record_stops_the_job_until_it_may_be_rejected() {
    for bad in ["{\"id\":0}\n{\"id\":oops}\n{\"id\":1}\n", "[{\"id\":0},{\"id\":1},{\"id\""] {
        let world = World::new();
        world.command("run - out").stdin(bad).run().code(1).says("--rejects");
        world.command("run - out").stdin(lines(9..10)).run().code(1).says("--rejects");
        assert_ids(&world, "out", 0..0);
        world.command("run - out --rejects bad").stdin(lines(2..3)).run().code(3);
        world.run("run - out").ok();
        assert_ids(&world, "out", 0..3);
        assert_eq!(objects(&world, "bad").concat().len(), 1);
    }
}

#[test]
fn gzip_that_breaks_off_fails_the_run_after_its_whole_records() {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(lines(0..10).as_bytes()).unwrap();
    gzip.flush().unwrap();
    let world = World::new();
    world.command("run - out").stdin(gzip.get_ref().clone()).run().code(1).says("truncated");
    assert_ids(&world, "out", 0..10);
}

#[test]
fn a_spool_that_cannot_grow_stops_the_job_and_loses_nothing_that_it_took() {
    let world = World::new();
    let mut job = world.command("run - out --spool spool --spool-limit 1MB").open_stdin().spawn();
    job.send(lines(0..10));
    eventually(|| !pieces(&world, "spool").is_empty());
    let first = world.names("spool").into_iter().find(|name| name.ends_with("0000")).unwrap();
    let second = world.path(&format!("spool/{first}")).with_file_name(format!("{:020}", 31_250));
    std::os::unix::fs::symlink("/dev/full", second).unwrap();
    job.send(lines(10..400));
    job.wait().code(1).says("--spool");
    let whole = lines(0..400)[..31_250].matches('\n').count();
    assert_ids(&world, "out", 0..whole as u64);
}

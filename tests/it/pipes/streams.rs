use std::{fs, os::unix::fs::PermissionsExt, thread};

use rustix::fs::{CWD, Mode, mkfifoat};

use super::support::{assert_ids, lines, objects, pieces};
use crate::harness::{World, eventually};

#[test]
fn a_pipe_lands_in_a_bucket_or_a_folder_and_leaves_no_input_behind() {
    for destination in ["gs://lake/out", "out"] {
        let world = World::new();
        let run = world.command(&format!("run - {destination} --json")).stdin(lines(0..1000)).run();
        let run = run.ok().says("keeping the state in").says(".local/state/bucketline");
        assert_eq!(run.json()["rows_written"], 1000);
        assert_ids(&world, &format!("{destination}/stdin"), 0..1000);
        assert_eq!(world.names(destination).len(), 2);
        assert_eq!(world.names("home").iter().find(|name| name.contains("/v1-")), None);
        world.run(&format!("verify {destination} --deep")).ok();
    }
}

#[test]
fn an_empty_pipe_writes_nothing() {
    let world = World::new();
    world.run("run - gs://lake/out --compression gzip").ok().says("no new records");
    assert_eq!(world.names("gs://lake/out"), [""; 0]);
}

#[test]
fn timers_fire_without_input_and_sigterm_commits_the_rest() {
    for timer in ["--roll-idle 300ms", "--roll-age 300ms"] {
        let world = World::new();
        let mut job = world.command(&format!("run - gs://lake/out {timer}")).open_stdin().spawn();
        job.send(lines(0..3));
        eventually(|| world.manifests("gs://lake/out").len() == 1);
        job.send(lines(3..5));
        job.stop().ok();
        let sizes: Vec<_> = objects(&world, "gs://lake/out").iter().map(Vec::len).collect();
        assert_eq!(sizes, [3, 2]);
    }
}

#[test]
fn the_spool_is_private() {
    let world = World::new();
    let gate = world.server.hold(bucketline_testkit::Kind::FinalizeUpload);
    let job = world.command("run - gs://lake/out --spool spool").stdin(lines(0..3)).spawn();
    gate.wait_for_request();
    let names = world.names("spool");
    assert!(names.iter().any(|name| name.ends_with(".session")), "{names:?}");
    for name in names {
        let path = world.path(&format!("spool/{name}"));
        let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(&path), mode(path.parent().unwrap())), (0o600, 0o700), "{name}");
    }
    gate.release();
    job.wait().ok();
}

#[test]
fn types_widen_within_a_write_however_often_they_change() {
    let world = World::new();
    let mut job = world.command("run - out --to parquet").open_stdin().spawn();
    let mut sent = 0;
    for id in 0..8 {
        let line = format!("{{\"id\":{id},\"column{id}\":true}}\n");
        job.send(&line);
        sent += line.len() as u64;
        eventually(|| pieces(&world, "home").iter().any(|&(_, end)| end == sent));
        thread::sleep(std::time::Duration::from_millis(100));
    }
    job.wait().ok();
    let records = world.run("cat out").ok().records();
    assert_eq!(records.len(), 8);
    for record in records {
        assert_eq!(record[format!("column{}", record["id"])], true);
    }
}

#[test]
fn two_pipes_into_one_destination_both_work() {
    let world = World::new();
    let mut first = world.command("run - gs://lake/out").open_stdin().spawn();
    first.send(lines(0..500));
    eventually(|| !pieces(&world, "home").is_empty());
    world.command("run - gs://lake/out").stdin(lines(500..1000)).run().ok();
    first.wait().ok();
    assert_ids(&world, "gs://lake/out", 0..1000);
}

#[test]
fn a_second_pipe_with_the_same_state_is_busy() {
    let world = World::new();
    let mut first = world.command("run - out --state state").open_stdin().spawn();
    first.send(lines(0..1));
    eventually(|| !pieces(&world, "state").is_empty());
    world.command("run - out --state state").stdin(lines(1..2)).run().code(75);
    first.wait().ok();
    assert_ids(&world, "out", 0..1);
    world.run("state show state").ok();
}

#[test]
fn a_named_pipe_is_read_like_standard_input_or_refused() {
    let world = World::new();
    let fifo = world.path("fifo");
    mkfifoat(CWD, &fifo, Mode::RWXU).unwrap();
    world.run("cat fifo").code(2).says("is a pipe");
    let job = world.command("run fifo out").spawn();
    thread::spawn(move || fs::write(fifo, lines(0..10)));
    job.wait().ok();
    world.command("run /dev/fd/0 out").stdin(lines(10..20)).run().ok();
    assert_ids(&world, "out", 0..20);
}

#[test]
fn a_pipe_can_become_one_file() {
    let world = World::new();
    world.command("run - one.ndjson").stdin("id\n1\n2\n").arg("--from=csv").run().ok();
    assert_eq!(world.text("one.ndjson"), "{\"id\":1}\n{\"id\":2}\n");
}

#[test]
fn wrong_usage_is_refused_before_anything_is_read() {
    let cases = [
        ("run out", "SRC and DST"),
        ("run --exec true in out", "give only DST"),
        ("run --exec true out --mode continuous", "commits once"),
        ("run - out --spool-limit 1KB", "at least 1MB"),
        ("run - out --spool gs://lake/spool", "local folder"),
        ("run in out --spool spool", "need a pipe"),
        ("run - out --limit 5", "--limit"),
        ("run - out --watch", "not a pipe"),
    ];
    let world = World::new();
    for (args, cause) in cases {
        world.run(args).code(2).says(cause);
    }
    assert_eq!(world.names("."), [""; 0]);
}

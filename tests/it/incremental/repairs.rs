//! Objects whose end was rejected, and what is sent under their names afterwards.

use bucketline_testkit::Kind;
use serde_json::json;

use super::{JOB, LAKE, assert_landed, csv, job, watch};
use crate::{
    harness::World,
    support::{await_reading, backdate, committed, everywhere, gzip, ids, ndjson, wide},
};

const RECORDS: u64 = 1500;

/// A compressed file of several blocks, and two cuts of it that each hold some whole records.
fn uploads() -> [Vec<u8>; 3] {
    let whole = gzip(ndjson(wide(0..RECORDS)));
    [2, 3, 4].map(|quarters| whole[..whole.len() * quarters / 4].to_vec())
}

#[test]
fn a_cut_off_upload_that_is_repeated_is_read_on_from_where_it_broke() {
    everywhere(|world, source, destination| {
        let mut landed = 0;
        for (upload, code) in uploads().iter().zip([3, 3, 0]) {
            world.put(&format!("{source}/a.ndjson.gz"), upload);
            let run = world.run(&format!("run {source} {destination} --state st --rejects bad"));
            let warns = run.code(code).stderr.contains("could not be read to the end");
            assert_eq!(warns, code == 3);
            let now = committed(world, destination).len();
            assert!(now > landed, "{now} after {landed}");
            landed = now;
        }
        assert_landed(world, destination, 0..RECORDS);
    });
}

#[test]
fn a_repeat_waits_for_the_commit_of_the_records_before_the_cut() {
    let (world, [cut, _, whole]) = (World::new(), uploads());
    world.put("gs://raw/in/a.ndjson.gz", cut);
    let process = watch(&world, "--rejects bad");
    await_reading(&world);
    let downloads = world.server.requests_of(Kind::Download).len();
    world.put("gs://raw/in/a.ndjson.gz", whole);
    await_reading(&world);
    assert_eq!(world.server.requests_of(Kind::Download).len(), downloads, "waiting is free");
    process.stop().code(3);
    assert!(committed(&world, LAKE).len() < RECORDS as usize);
    world.run(&format!("{JOB} --rejects bad")).ok();
    assert_landed(&world, LAKE, 0..RECORDS);
}

#[test]
fn a_corrected_file_is_read_on_only_if_it_starts_with_the_broken_one() {
    let broken = csv(0..2) + "2,\"to";
    for (corrected, expected, warns) in [
        (broken.clone() + "rn\"\n", vec![0, 1, 2], false),
        (csv(5..12), Vec::from_iter((0..2).chain(5..12)), true),
    ] {
        let world = World::new();
        let run = || world.run(&format!("{JOB} --rejects bad"));
        world.put("gs://raw/in/a.csv", &broken);
        run().code(3);
        world.put("gs://raw/in/a.csv", corrected);
        assert_eq!(run().ok().stderr.contains("all its records count as new"), warns);
        assert_eq!(ids(&committed(&world, LAKE)), expected);
    }
}

#[test]
fn a_file_that_was_cut_in_its_last_record_is_read_on_from_that_record() {
    for (name, cut, rest) in [
        ("a.csv", "id,label\n0,a\nbad\n1,b\n2", ",c\n3,d\n"),
        ("a.ndjson", "{\"id\":0}\n{\"id\":1}\n{\"id\":", "2}\n{\"id\":3}\n"),
        ("a.json", "[{\"id\":0},{\"id\":1},{\"id\":", "2},{\"id\":3}]"),
    ] {
        for (flags, retries) in
            [("", false), ("", true), ("--after-read rm", false), ("--roll-records 1", false)]
        {
            everywhere(|world, source, destination| {
                let object = format!("{source}/{name}");
                let run = format!("run {source} {destination} --state st --rejects bad {flags}");
                world.put(&object, cut);
                world.run(&run).code(3);
                world.put(&object, format!("{cut}{rest}"));
                if retries {
                    world.run(&format!("state retry st {object}")).ok();
                }
                world.run(&run).ok();
                assert_landed(world, destination, 0..4);
            });
        }
    }
}

#[test]
fn a_log_that_was_cut_in_the_first_line_of_a_record_is_read_on_from_that_line() {
    let (world, cut) = (World::new(), "at 0 up\nat 1 up\nat 2");
    let flags = r"--rejects bad --from text --text-begin ^at --text-pattern '^at (?<id>\d) up'";
    world.put("gs://raw/in/a.log", cut);
    job(&world, flags).code(3);
    world.put("gs://raw/in/a.log", format!("{cut} up\nat 3 up\n"));
    job(&world, flags).ok();
    assert_landed(&world, LAKE, 0..4);
}

#[test]
fn a_cut_line_that_only_looks_like_the_start_of_a_record_splits_none() {
    let flags = r"--rejects bad --from text --text-begin ^at\b --text-pattern '^at (?<text>.+)'";
    for (line, cut) in [("attic", 2), ("até", 3)] {
        let (world, whole) = (World::new(), format!("at the\n{line}\n"));
        world.put("gs://raw/in/a.log", &whole.as_bytes()[.."at the\n".len() + cut]);
        job(&world, flags).code(3);
        world.put("gs://raw/in/a.log", whole);
        job(&world, flags).ok().says("all its records count as new");
        assert_eq!(committed(&world, LAKE).pop().unwrap()["text"], format!("the\n{line}"));
    }
}

#[test]
fn a_repeat_that_vanishes_unread_leaves_the_place_to_its_successor() {
    let world = World::new();
    world.put("gs://raw/in/a.csv", csv(0..2) + "2");
    job(&world, "--rejects bad").code(3);
    world.put("gs://raw/in/a.csv", csv(0..3) + "3");
    let mut is_replaced = false;
    world.server.before(move |request, server| {
        // The first download only compares the start, by a range.
        let reads = request.kind == Kind::Download && request.header("range").is_none();
        if reads && !std::mem::replace(&mut is_replaced, true) {
            server.put("raw", "in/a.csv", csv(0..5));
        }
        None
    });
    assert_eq!(
        job(&world, "--rejects bad").code(3).json()["missing"],
        json!(["gs://raw/in/a.csv"])
    );
    assert_landed(&world, LAKE, 0..5);
}

#[test]
fn a_cut_file_that_was_misread_makes_no_later_record_be_passed_over() {
    let scraps = "{\"parts\":[\n{\"x\":1},\n{\"x\":2},\n{\"x\":";
    for (name, cut, rest) in [
        ("a.json", scraps, "3}]}\n{\"id\":1}\n{\"id\":2}\n"),
        ("a.csv", "Sales\nNorth\nid,name,x\n1,a", ",x\n2,b,y\n"),
    ] {
        for first in ["", "--limit 1"] {
            let world = World::new();
            let run = |flags| world.run(&format!("run in out --state st --rejects bad {flags}"));
            world.put(&format!("in/{name}"), cut);
            run(first).done();
            run("").done();
            world.put(&format!("in/{name}"), format!("{cut}{rest}"));
            run("").done();
            let whole = committed(&world, "out").into_iter().filter(|it| it["id"].is_u64());
            assert_eq!(ids(&Vec::from_iter(whole)), [1, 2], "{name} {first}");
        }
    }
}

#[test]
fn cat_without_state_reads_on_in_a_repeated_upload() {
    let world = World::new();
    world.put("gs://raw/in/a.json", "[{\"id\":0},{\"id\":");
    let process = world.command("cat gs://raw/in --watch --poll 50ms --rejects bad").spawn();
    await_reading(&world);
    world.put("gs://raw/in/a.json", "[{\"id\":0},{\"id\":1}]");
    await_reading(&world);
    assert_eq!(ids(&process.stop().records()), [0, 1]);
}

#[test]
fn a_broken_local_file_that_is_touched_is_not_read_again() {
    let world = World::new();
    let run = || world.run("run in out --state st --rejects bad --json");
    world.put("in/a.csv", csv(0..2) + "2,\"torn");
    run().code(3);
    backdate(&world, "in/a.csv");
    assert_eq!(run().ok().json()["rows_written"], json!(0));
    assert_landed(&world, "out", 0..2);
}

#[test]
fn a_retry_says_that_it_does_not_bring_rejected_records_back() {
    let world = World::new();
    world.put("in/a.csv", csv(0..2) + "2,one,too many\n");
    world.run("run in out --state st --rejects bad").code(3);
    world.run("state retry st").ok().says("send it in a new object");
}

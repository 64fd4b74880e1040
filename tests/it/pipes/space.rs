//! Inputs several times as large as the spool.

use std::ops::Range;

use super::support::{assert_ids, kill_at, lines, objects, pieces};
use crate::{
    harness::{World, eventually},
    support::gzip,
};

const SMALL: &str = "--spool spool --spool-limit 1MB";
const ROWS: u64 = 25_000;

fn each(ids: Range<u64>, record: impl Fn(u64) -> String) -> String {
    ids.map(record).collect()
}

fn csv(ids: Range<u64>) -> String {
    each(ids, |id| format!("{id};\"x\n{id:090}\"\n"))
}

/// Flags, and the ids up to `ROWS` in some format.
fn inputs() -> Vec<(&'static str, Vec<u8>)> {
    let array = |ids| format!("[{}]\n", lines(ids).trim_end().replace('\n', ","));
    let xml = |ids| each(ids, |id| format!("<r><id>{id}</id><pad>x{id:070}</pad></r>"));
    let (half, table) = (ROWS / 2, format!("id;pad\n{}", csv(0..ROWS)));
    let utf16 = format!("\u{feff}{table}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let pages = |page: fn(String) -> String| each(0..50, |n| page(array(n * 500..n * 500 + 500)));
    let two_parents = format!("<d><a>{}</a><b>{}</b></d>", xml(0..half), xml(half..ROWS));
    vec![
        ("", lines(0..ROWS).into()),
        ("", array(0..ROWS).into()),
        ("", pages(|page| page).into()),
        ("--json-path /items", pages(|page| format!("{{\"items\":{page}}}")).into()),
        ("", gzip(&table)),
        ("", table.into()),
        ("", utf16),
        ("--xml-record r", two_parents.into()),
        ("--from kv", each(0..ROWS, |id| format!("id={id} pad=x{id:090}\n")).into()),
    ]
}

#[test]
fn every_text_format_passes_through_a_small_spool() {
    for (flags, input) in inputs() {
        let world = World::new();
        world.command(&format!("run - out {SMALL} {flags}")).stdin(input).run().ok();
        assert_ids(&world, "out", 0..ROWS);
        assert!(world.manifests("out").len() > 2);
    }
}

#[test]
fn a_restart_reads_on_past_freed_space_in_every_text_format() {
    // The first process gets these as they are spooled, so the place of the kill is known.
    for (flags, input) in inputs().into_iter().filter(|(_, input)| input.is_ascii()) {
        let world = World::new();
        let args = format!("run - out {SMALL} {flags}");
        let mut job = world.command(&args).open_stdin().spawn();
        job.send(&input);
        eventually(|| world.manifests("out").len() > 2);
        kill_at(&world, job, "spool", input.len());
        assert!(pieces(&world, "spool").iter().map(|(size, _)| size).sum::<u64>() <= 1_000_000);
        world.run(&args).done();
        assert_ids(&world, "out", 0..ROWS);
    }
}

#[test]
fn avro_and_binary_read_on_past_freed_space() {
    let world = World::new();
    world.put("in.ndjson", lines(0..ROWS));
    world.run("run in.ndjson in.avro --compression none").ok();
    let avro = world.get("in.avro").unwrap();
    world.put("layout", "id: long\npad: skip(92)\n");
    let binary = (0..ROWS).flat_map(|id| id.to_be_bytes().into_iter().chain([0; 92])).collect();
    for (out, flags, input) in [("a", "", avro), ("b", "--binary-layout layout", binary)] {
        let args = format!("run - {out} --spool {out}-spool --spool-limit 1MB {flags}");
        let mut job = world.command(&args).open_stdin().spawn();
        job.send(&input);
        kill_at(&world, job, &format!("{out}-spool"), input.len());
        world.run(&args).ok();
        assert_ids(&world, out, 0..ROWS);
    }
}

#[test]
fn lines_are_counted_across_freed_space() {
    let world = World::new();
    let input = lines(0..ROWS) + "oops\n";
    world.command(&format!("run - out {SMALL}")).stdin(input).run().code(1).says("line 25001");
    world.run(&format!("run - out {SMALL} --rejects bad")).code(3);
    assert_eq!(objects(&world, "bad")[0][0]["line"], 25_001);
    assert_ids(&world, "out", 0..ROWS);
}

#[test]
fn a_spool_that_no_commit_can_free_says_what_to_raise() {
    let world = World::new();
    let large = format!("{}{{\"id\":5,\"pad\":\"{}\"}}\n", lines(0..5), "x".repeat(2_000_000));
    let run = world.command(&format!("run - out {SMALL}")).stdin(large).run();
    run.code(1).says("raise --spool-limit");
    assert_ids(&world, "out", 0..5);

    let run = world.command(&format!("run - one {SMALL} --mode bounded")).stdin(lines(0..ROWS));
    run.run().code(1).says("raise --spool-limit");
    assert_eq!(world.names("one"), [""; 0]);
}

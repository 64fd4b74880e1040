//! Going on inside an object, and fetching large ones.

use bucketline_testkit::{Fault, Kind, Rule};
use serde_json::json;

use super::{JOB, LAKE, assert_landed, at_once, csv, job, kill_at, writes, written};
use crate::{
    harness::World,
    support::{
        LARGE, PAST_THE_SAMPLE, QUICK, assert_error, assert_same, committed, gzip, ndjson,
        numbered, wide,
    },
};

fn converted(text: &str, extension: &str) -> Vec<u8> {
    let world = World::new();
    world.put("t.ndjson", text);
    world.run(&format!("run t.ndjson converted.{extension}")).ok();
    world.get(&format!("converted.{extension}")).unwrap()
}

#[test]
fn each_format_is_resumed_at_the_record_where_the_last_run_ended() {
    let records = numbered(0..10);
    let (lines, array) = (ndjson(&records), json!(records).to_string());
    let xml = (0..10).map(|id| format!("<o><id>{id}</id></o>")).collect::<String>();
    let cases: [(&str, Vec<u8>, &str); 12] = [
        ("t.csv", csv(0..10).into(), ""),
        (
            "quoted.csv",
            csv(0..10)
                .replace("row", "\"two\r\nlines")
                .replace("s ", "s\",")
                .replace("label", "a,b")
                .into(),
            "",
        ),
        ("titled.csv", format!("\u{feff}Report\n\n{}", csv(0..10).replace(',', ";")).into(), ""),
        ("t.csv.gz", gzip(csv(0..10)), ""),
        ("t.ndjson", lines.clone().into(), ""),
        ("members.gz", [gzip(ndjson(&records[..5])), gzip(ndjson(&records[5..]))].concat(), ""),
        ("array.json", array.clone().into(), ""),
        ("nested.json", format!(r#"{{"meta":{{}},"items":{array}}}"#).into(), "--json-path /items"),
        ("t.parquet", converted(&lines, "parquet"), ""),
        ("t.avro", converted(&lines, "avro"), ""),
        ("t.ndjson.zst", converted(&lines, "ndjson.zst"), ""),
        ("t.xml", format!("<all>{xml}</all>").into(), "--xml-record o --type id=int64"),
    ];
    at_once(0..cases.len(), |case| {
        let ((name, bytes, flags), world) = (&cases[case], World::new());
        world.put(&format!("gs://raw/in/{name}"), bytes);
        let counts = ["--limit 4", "--limit 6", ""]
            .map(|limit| written(&world, &format!("{flags} {limit}")));
        assert_eq!(counts, [4, 6, 0], "{name}");
        assert_landed(&world, LAKE, 0..10);
    });
}

#[test]
fn a_killed_job_goes_on_inside_a_large_object() {
    let records = wide(0..PAST_THE_SAMPLE);
    let rows: String = records.iter().map(|r| format!("{},{}\n", r["id"], r["noise"])).collect();
    let cases: [(&str, Vec<u8>, &str); 3] = [
        ("t.csv", format!("id,noise\n{rows}").into(), ""),
        ("t.json", json!({"meta": {}, "items": records}).to_string().into(), "--json-path /items"),
        ("t.ndjson.gz", gzip(&*LARGE), ""),
    ];
    at_once(0..cases.len(), |case| {
        let ((name, bytes, flags), world) = (&cases[case], World::new());
        world.put(&format!("gs://raw/in/{name}"), bytes);
        let flags = format!("{flags} --roll-records 900");
        let second_write = world.server.hold(Rule::on(Kind::Move).skip(1));
        assert!(kill_at(&world, &format!("{JOB} {flags}"), &second_write));
        assert_eq!(written(&world, &flags), 800, "{name}");
        assert_landed(&world, LAKE, 0..PAST_THE_SAMPLE);
    });
}

#[test]
fn a_large_parquet_object_is_resumed_by_ranges() {
    let world = World::new();
    // A file of up to 16 MiB is read whole.
    let noise: String =
        wide(0..50).iter().map(|record| record["noise"].as_str().unwrap()).collect();
    let rows: String =
        (0..180).map(|id| format!("{{\"id\":{id},\"t\":\"{noise}{id}\"}}\n")).collect();
    world.put("gs://raw/in/t.parquet", converted(&rows, "parquet"));
    assert_eq!([written(&world, "--limit 100"), written(&world, "")], [100, 80]);
    assert_landed(&world, LAKE, 0..180);
    let downloads = world.server.requests_of(Kind::Download);
    assert!(downloads.iter().all(|request| request.header("range").is_some()));
}

#[test]
fn a_generation_that_is_replaced_while_it_streams_is_never_joined_to_the_next() {
    let world = World::new();
    world.put("gs://raw/in/t.json", &*LARGE);
    let mut is_first = true;
    world.server.after(move |request, server| {
        (request.kind == Kind::Download && std::mem::take(&mut is_first)).then(|| {
            server.put("raw", "in/t.json", ndjson(wide(9000..9002)));
            Fault::CutDownload(LARGE.len() as u64 * 7 / 10)
        })
    });
    job(&world, QUICK).code(3).says("gs://raw/in/t.json");
    let landed = committed(&world, LAKE);
    let old = landed.len() as u64 - 2;
    assert!((1..PAST_THE_SAMPLE).contains(&old), "{old}");
    assert_same(&landed, &[wide(0..old), wide(9000..9002)].concat());
    assert_eq!(written(&world, ""), 0);
}

#[test]
fn a_damaged_download_or_record_commits_nothing_of_its_write() {
    let world = World::new();
    world.put("gs://raw/in/a.csv", csv(0..3));
    world.server.inject(Rule::on(Kind::Download).always(), Fault::FlipByte(12));
    assert_error(job(&world, QUICK), 1, &["gs://raw/in/a.csv"]);
    world.server.clear_faults();
    world.put("gs://raw/in/b.csv", csv(3..5) + "5,\"never closed\n6,row 6\n");
    assert_error(job(&world, ""), 1, &["gs://raw/in/b.csv", "line 4"]);
    assert_eq!(writes(&world, LAKE), [0; 0]);
    world.put("gs://raw/in/b.csv", csv(3..7));
    written(&world, "");
    assert_landed(&world, LAKE, 0..7);
}

#[test]
fn downloads_stay_within_their_limit_and_leave_nothing_on_disk() {
    let world = World::new();
    world.put("gs://raw/in/a.json", &*LARGE);
    world.put("gs://raw/in/b.json", &*LARGE);
    let flags = |limit| format!("--fetch download --download-dir disk --download-limit {limit}");
    assert_error(job(&world, &flags("5MB")), 1, &["gs://raw/in/a.json", "--download-limit"]);

    // While the first copy is unfinished, there is no room to begin the second.
    world.server.inject(Kind::Download, Fault::CutDownload(1_000_000));
    let rest = world.server.hold(Kind::Download);
    assert!(kill_at(&world, &format!("{JOB} {}", flags("8MB")), &rest));
    assert!(world.server.requests().iter().all(|request| request.name != "in/b.json"));
    assert_eq!(world.names("disk"), [""; 0]);

    assert_eq!(written(&world, &format!("{} --limit 2000", flags("8MB"))), 2000);
    written(&world, &flags("8MB"));
    assert_landed(&world, LAKE, (0..PAST_THE_SAMPLE).chain(0..PAST_THE_SAMPLE));
    assert_eq!(world.names("disk"), [""; 0]);
}

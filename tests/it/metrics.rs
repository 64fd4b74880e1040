//! `--metrics`.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
};

use bucketline_testkit::{Fault, Kind, Rule};
use jiff::Timestamp;

use crate::{
    harness::{Invocation, Process, World, eventually},
    support::{PAST_THE_SAMPLE, QUICK, assert_error, assert_untouched, ndjson, wide},
};

type Samples = BTreeMap<String, f64>;

/// A process that serves metrics.
struct Watched {
    process: Process,
    address: String,
    last: Samples,
}

impl Watched {
    fn start(invocation: Invocation) -> Self {
        let mut process = invocation.arg("--metrics=0").spawn();
        let mut line = String::new();
        BufReader::with_capacity(1, process.child().stderr.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();
        let address = line.split('/').nth(2).expect(&line).to_owned();
        assert!(address.starts_with("127.0.0.1:"), "{line}");
        Self { process, address, last: Samples::new() }
    }

    fn get(&self, path: &str) -> String {
        let (mut stream, mut reply) = (TcpStream::connect(&self.address).unwrap(), String::new());
        write!(stream, "GET {path} HTTP/1.1\r\nhost: test\r\n\r\n").unwrap();
        stream.read_to_string(&mut reply).unwrap();
        reply
    }

    /// The samples now, none of whose counters may have fallen.
    fn scrape(&mut self) -> &Samples {
        let reply = self.get("/metrics");
        let lines =
            reply.lines().filter_map(|line| line.strip_prefix("bucketline_")?.split_once(' '));
        let now: Samples = lines.map(|(name, it)| (name.into(), it.parse().unwrap())).collect();
        for (name, earlier) in self.last.iter().filter(|(name, _)| name.ends_with("_total")) {
            assert!(now[name] >= *earlier, "{name} fell from {earlier} to {}", now[name]);
        }
        self.last = now;
        &self.last
    }

    #[track_caller]
    fn reaches(&mut self, name: &str, value: f64) -> &Samples {
        eventually(|| self.scrape()[name] == value);
        &self.last
    }
}

#[test]
fn a_watch_says_what_it_has_read_and_written() {
    let world = World::new();
    let text = "{\"id\":1}\nbroken\n{\"id\":2}\n";
    world.put("gs://raw/in/a.ndjson", text);
    world.put("gs://raw/in/_hidden", "");
    world.server.inject(Rule::on(Kind::Download).name_contains("a.ndjson"), Fault::Status(503));
    let args = "run gs://raw/in gs://lake/out --state state --rejects bad --watch --poll 1h";
    let start = Timestamp::now().as_second() as f64;
    let mut job = Watched::start(world.command(&format!("{args} --roll-idle 200ms {QUICK}")));

    job.reaches("commits_total", 1.0);
    let samples = job.scrape();
    let entry = &world.manifests("gs://lake/out")[0]["resources"][0];
    let expected = [
        ("rows_read_total", 3.0),
        ("rows_written_total", 2.0),
        ("rows_rejected_total", 1.0),
        ("objects_found_total", 1.0),
        ("objects_read_total", 1.0),
        ("objects_rejected_total", 0.0),
        ("objects_written_total", 1.0),
        ("objects_skipped{reason=\"hidden\"}", 1.0),
        ("bytes_read_total", text.len() as f64),
        ("bytes_written_total", entry["bytes"].as_f64().unwrap()),
        ("retries_total", 1.0),
        ("lag_seconds", 0.0),
    ];
    for (name, value) in expected {
        assert_eq!(samples[name], value, "{name}");
    }
    assert!(samples["last_commit_timestamp_seconds"] >= start);
    let requests = samples["request_duration_seconds_count"];
    assert!(requests > 3.0 && samples["request_duration_seconds_sum"] > 0.0);
    assert_eq!(samples["request_duration_seconds_bucket{le=\"60\"}"], requests);

    assert!(job.get("/healthz").starts_with("HTTP/1.1 200"));
    assert!(job.get("/other").starts_with("HTTP/1.1 404"));
    job.process.stop().code(3);
}

#[test]
fn a_redo_takes_no_count_back_and_doubles_none() {
    let world = World::new();
    world.put("gs://raw/in/a.ndjson", ndjson(wide(0..PAST_THE_SAMPLE)));
    world.put("gs://raw/in/b.ndjson", "{\"id\":\"text\"}\n");
    let download = |name| Rule::on(Kind::Download).name_contains(name);
    let again = world.server.hold(download("a.ndjson").skip(1));
    let late = world.server.hold(download("b.ndjson"));
    let manifest = world.server.hold(Rule::mutations().name_contains("_SUCCESS"));
    let run = world.command("run gs://raw/in gs://lake/out --to parquet");
    let mut job = Watched::start(run.env("RAYON_NUM_THREADS", "1"));

    job.reaches("objects_read_total", 1.0);
    late.release();
    again.wait_for_request();
    assert!(job.scrape()["rows_read_total"] >= PAST_THE_SAMPLE as f64);
    again.release();
    manifest.wait_for_request();
    assert_eq!(job.scrape()["rows_read_total"], PAST_THE_SAMPLE as f64 + 1.0);
    manifest.release();
    job.process.wait().ok().says("afresh");
}

#[test]
fn lag_and_disk_show_while_a_download_waits() {
    let world = World::new();
    let text = ndjson(wide(0..2 * PAST_THE_SAMPLE));
    world.put("gs://raw/in/a.ndjson", &text);
    let gate = world.server.hold(Kind::Download);
    let args = "cat gs://raw/in --watch --poll 20ms --fetch download --download-dir copies";
    let mut job = Watched::start(world.command(args));
    assert!(job.reaches("download_disk_bytes", text.len() as f64)["lag_seconds"] > 0.0);

    world.server.delete("raw", "in/a.ndjson");
    gate.release();
    let samples = job.reaches("objects_missing_total", 1.0);
    assert_eq!((samples["download_disk_bytes"], samples["lag_seconds"]), (0.0, 0.0));
}

#[test]
fn a_pipe_shows_what_its_spool_holds() {
    let world = World::new();
    let mut job = Watched::start(world.command("run - out --state state --from json").open_stdin());
    job.process.send("{\"id\":1}\n");
    job.reaches("spool_disk_bytes", 9.0);
    job.reaches("rows_read_total", 1.0);
}

#[test]
fn a_bad_or_busy_address_is_refused_before_anything_is_written() {
    let world = World::new();
    world.put("in.csv", "id\n1\n");
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    assert_error(
        world.run(&format!("run in.csv out --state out/state --metrics {port}")),
        2,
        &["--metrics"],
    );
    for address in ["nowhere", "70000", ":9464"] {
        world.run(&format!("run in.csv out --metrics {address}")).code(2).says("--metrics");
    }
    assert_untouched(&world, "out");
}

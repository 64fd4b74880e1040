//! The benchmark's rows for one large object behind a slow connection.

use std::{
    fs,
    path::Path,
    sync::mpsc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use bucketline_testkit::{Kind, Server};

use crate::{
    events::write_events,
    rig::{LATENCY, Rig},
    tools::{command, output},
};

/// The bytes a second of one connection.
const BANDWIDTH: u64 = 100_000_000;

/// Writes `rows` records to an object and reads it back, in each format.
pub fn report(rig: &Rig, rows: u32) -> Result<()> {
    let server = rig.afresh(LATENCY)?;
    server.set_bandwidth(BANDWIDTH);
    server.log_requests(true);
    let (arrived, downloads) = mpsc::channel();
    server.before(move |request, _| {
        if request.kind == Kind::Download {
            _ = arrived.send(Instant::now());
        }
        None
    });
    // Parquet takes four times the records to be as large as NDJSON.
    for (format, times) in [("NDJSON", 1), ("Parquet", 1), ("Parquet", 4)] {
        let (extension, rate) = (format.to_lowercase(), BANDWIDTH / 1_000_000);
        let (input, name) = (format!("in-{extension}-{times}"), format!("{times}.{extension}"));
        write_events(&rig.folder.join(&input), times * rows / 5)?;
        rig.time(&server, &rig.ours, &format!("run {input} {name}"))?;
        let megabytes = fs::metadata(rig.folder.join(&name))?.len() / 1_000_000;
        let case =
            |verb| format!("{verb} {megabytes} MB of {format}, {LATENCY:?} away at {rate} MB/s");

        let write = rig.best(|_| {
            server.names("lake", "").iter().for_each(|old| server.delete("lake", old));
            server.clear_requests();
            rig.time(&server, &rig.ours, &format!("run {name} gs://lake/{name}"))
        })?;
        let size = server.get("lake", &name).context("no object was written")?.bytes().len();
        let speed = |seconds: f64| size as f64 / seconds / 1e6;
        let busy = 100.0 * upload_time(&server).as_secs_f64() / write.seconds;
        let result = format!("{:.0} MB/s, busy {busy:.0}% of the run", speed(write.seconds));
        write.print(&case("Write"), &result, "at least 90% busy");

        let copy = rig.folder.join(format!("copy.{extension}"));
        let read = rig.best(|_| {
            _ = fs::remove_file(&copy);
            rig.time(&server, &rig.ours, &format!("run gs://lake/{name} copy.{extension}"))
        })?;
        let same = as_ndjson(rig, &copy)? == as_ndjson(rig, &rig.folder.join(&name))?;
        ensure!(same, "{name} came back with other records");
        let connections = most_at_once(downloads.try_iter().collect());
        let result = format!("{:.0} MB/s, {connections} connections or more", speed(read.seconds));
        read.print(&case("Read"), &result, "several connections");
    }
    Ok(())
}

fn as_ndjson(rig: &Rig, file: &Path) -> Result<String> {
    output(command(&rig.ours, "cat").arg(file))
}

/// Requests that arrive within the latency of the first are all in flight together.
fn most_at_once(mut arrivals: Vec<Instant>) -> usize {
    arrivals.sort();
    let together = |(index, first): (usize, &Instant)| {
        arrivals[index..].partition_point(|&it| it < *first + LATENCY)
    };
    arrivals.iter().enumerate().map(together).max().unwrap_or(0)
}

/// The least time that the logged upload had a request in flight. Its requests never overlap.
fn upload_time(server: &Server) -> Duration {
    let kinds = [Kind::Upload, Kind::StartUpload, Kind::UploadChunk, Kind::FinalizeUpload];
    let requests = kinds.into_iter().flat_map(|kind| server.requests_of(kind));
    requests
        .map(|it| LATENCY + Duration::from_secs_f64(it.body_size as f64 / BANDWIDTH as f64))
        .sum()
}

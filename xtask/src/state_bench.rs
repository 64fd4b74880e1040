//! The benchmark's rows for jobs with state and for bulk moves, against the test server.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use bucketline_testkit::Server;

use crate::tools::{Python, binary, command, run, target_dir};

const LATENCY: Duration = Duration::from_millis(20);
const SMALL_OBJECTS: u32 = 20_000;
const MOVED_OBJECTS: usize = 1000;
const EQUAL_CONCURRENCY: u32 = 64;

pub struct StateBench<'a> {
    python: &'a Python,
    ours: PathBuf,
    folder: PathBuf,
    runs: u32,
}

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    peak_bytes: u64,
}

impl Cost {
    /// The best time and the worst peak.
    fn merge(self, other: Self) -> Self {
        Self {
            seconds: self.seconds.min(other.seconds),
            peak_bytes: self.peak_bytes.max(other.peak_bytes),
        }
    }

    fn print(self, case: &str, result: &str, target: &str) {
        let (seconds, peak) = (self.seconds, self.peak_bytes >> 20);
        println!("| {case} | {seconds:.3} | {peak} | {result} | {target} |");
    }
}

impl<'a> StateBench<'a> {
    /// Prints a Markdown table. The ledger has half as many objects as `rows`, and the large run
    /// ten times as many records.
    pub fn report(python: &'a Python, rows: u32, runs: u32) -> Result<()> {
        let folder = target_dir()?.join("bench/state");
        let (bench, rclone) = (Self { python, ours: binary("release")?, folder, runs }, rclone()?);
        println!("\n| case | seconds | peak MiB | result | target |\n|---|--:|--:|---|---|");
        bench.ledger(rows / 2, Some(bench.ledger(rows / 20, None)?))?;
        bench.small_objects()?;
        bench.large_run(rows)?;
        bench.moves(rclone.as_deref())?;
        Ok(fs::remove_dir_all(&bench.folder)?)
    }

    /// An empty working folder, and a server with the buckets `raw`, `lake` and `state`.
    fn afresh(&self, latency: Duration) -> Result<Server> {
        _ = fs::remove_dir_all(&self.folder);
        fs::create_dir_all(&self.folder)?;
        let server = Server::start();
        server.log_requests(false);
        server.set_latency(latency);
        ["raw", "lake", "state"].iter().for_each(|bucket| server.create_bucket(bucket));
        Ok(server)
    }

    /// Runs `program` in the working folder, with `server` as its only Cloud Storage.
    fn time(&self, server: &Server, program: &Path, words: &str) -> Result<Cost> {
        let output = (self.python.command(""))
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/bench/timed.py"))
            .arg(program)
            .args(words.split_whitespace())
            .current_dir(&self.folder)
            .env("STORAGE_EMULATOR_HOST", server.url())
            .env("RCLONE_CONFIG", "/dev/null")
            .env("RCLONE_CONFIG_GCS_TYPE", "gcs")
            .env("RCLONE_CONFIG_GCS_ANONYMOUS", "true")
            .env("RCLONE_CONFIG_GCS_ENDPOINT", format!("{}/storage/v1/", server.url()))
            .stderr(Stdio::inherit())
            .output()?;
        let text = String::from_utf8(output.stdout)?;
        let (seconds, peak) = text.trim().split_once(' ').context(format!("`{words}` failed"))?;
        Ok(Cost { seconds: seconds.parse()?, peak_bytes: peak.parse()? })
    }

    fn best(&self, attempt: impl FnMut(u32) -> Result<Cost>) -> Result<Cost> {
        let costs = (0..self.runs).map(attempt).collect::<Result<Vec<_>>>()?;
        costs.into_iter().reduce(Cost::merge).context("--runs is at least 1")
    }

    /// Reads `known` objects, then one new object at a time. Gives the cost of such a poll.
    fn ledger(&self, known: u32, tenth: Option<Cost>) -> Result<Cost> {
        let server = self.afresh(Duration::ZERO)?;
        let add = |number: u32| {
            let scattered = number.wrapping_mul(0x9e37_79b1);
            let name = format!("in/{:02x}/events-{scattered:08x}.json", scattered >> 24);
            server.put("raw", &name, format!("{{\"id\":{number}}}\n"));
        };
        let job = |state| {
            self.time(&server, &self.ours, &format!("run gs://raw/in gs://lake --state {state}"))
        };
        (0..known).for_each(add);
        job("state")?.print(&format!("First run over {known} objects"), "", "");
        let poll = self.best(|attempt| {
            add(known + attempt);
            job("state")
        })?;

        // Only in a bucket can the bytes that a commit writes be counted.
        let state = self.folder.join("state");
        server.put("state", "_head.json", fs::read(state.join("_head.json"))?);
        for part in fs::read_dir(state.join("_parts"))? {
            let part = part?;
            let name = format!("_parts/{}", part.file_name().display());
            server.put("state", &name, fs::read(part.path())?);
        }
        add(known + self.runs);
        server.log_requests(true);
        job("gs://state")?;
        let saves = server.mutations().into_iter().filter(|request| request.bucket == "state");
        let saved: u64 = saves.map(|request| request.body_size).sum();
        expect_lines(&server, known + self.runs + 1)?;

        let mut result = format!("{:.1} KB of state written", saved as f64 / 1e3);
        let target = tenth.map_or("", |tenth| {
            result += &format!(", {:.1} times the time of a tenth", poll.seconds / tenth.seconds);
            "under 256 MiB and 1 MB, about 10 times"
        });
        poll.print(&format!("{known} objects known, one new"), &result, target);
        Ok(poll)
    }

    fn small_objects(&self) -> Result<()> {
        let line = |id: u32| format!("{{\"id\":{id:9},\"text\":\"{}\"}}\n", "x".repeat(373));
        let cost = self.best(|_| {
            let server = self.afresh(LATENCY)?;
            for number in 0..SMALL_OBJECTS {
                let text: String = (number * 10..number * 10 + 10).map(line).collect();
                server.put("raw", &format!("in/{number:05}.json"), text);
            }
            let cost = self.time(&server, &self.ours, "run gs://raw/in gs://lake --state state")?;
            expect_lines(&server, SMALL_OBJECTS * 10).map(|()| cost)
        })?;
        let case = format!("{SMALL_OBJECTS} objects of 4 KB, {LATENCY:?} away");
        let rate = format!("{:.0} a second", f64::from(SMALL_OBJECTS) / cost.seconds);
        cost.print(&case, &rate, "2000 a second");
        Ok(())
    }

    /// The three kinds of run take turns, so that a busy moment does not fall on one alone.
    fn large_run(&self, rows: u32) -> Result<()> {
        let server = self.afresh(LATENCY)?;
        write_events(&self.folder.join("in"), rows)?;
        let states = [
            ("no state", ""),
            ("state in a folder", "state"),
            ("state in a bucket", "gs://state/job"),
        ];
        let mut costs: [Option<Cost>; 3] = [None; 3];
        for attempt in 0..self.runs {
            for ((_, place), best) in states.iter().zip(&mut costs) {
                let flag =
                    if place.is_empty() { "".into() } else { format!("--state {place}{attempt}") };
                let cost =
                    self.time(&server, &self.ours, &format!("run in out --to parquet {flag}"))?;
                *best = Some(best.map_or(cost, |best| best.merge(cost)));
                fs::remove_dir_all(self.folder.join("out"))?;
            }
        }
        let [plain, kept @ ..] = costs.map(|cost| cost.expect("--runs is at least 1"));
        let case = |state| format!("{} records to Parquet, {state}", u64::from(rows) * 10);
        plain.print(&case(states[0].0), "", "");
        for ((state, _), cost) in states[1..].iter().zip(kept) {
            let added = format!("{:+.1}%", (cost.seconds / plain.seconds - 1.0) * 100.0);
            cost.print(&case(state), &added, "under 10%");
        }
        Ok(())
    }

    fn moves(&self, rclone: Option<&Path>) -> Result<()> {
        let time = |program, words: String| {
            self.best(|_| {
                let server = self.afresh(LATENCY)?;
                for number in 0..MOVED_OBJECTS {
                    server.put("raw", &format!("in/{number:04}.json"), format!("{number:4000}"));
                }
                let cost = self.time(&server, program, &words)?;
                let counts =
                    [("raw", ""), ("lake", "done/")].map(|(b, p)| server.names(b, p).len());
                ensure!(
                    counts == [0, MOVED_OBJECTS],
                    "`{words}` left and moved {counts:?} objects"
                );
                Ok(cost)
            })
        };
        let n = EQUAL_CONCURRENCY;
        let equal = (format!("--concurrency {n}"), format!("--transfers {n} --checkers {n}"));
        for (setting, (our_flags, their_flags), target) in [
            ("defaults".into(), Default::default(), "10 times as fast"),
            (format!("{n} at once"), equal, "no slower"),
        ] {
            let case =
                |tool| format!("Move {MOVED_OBJECTS} objects, {LATENCY:?} away, {setting}: {tool}");
            let ours = time(&self.ours, format!("mv -r gs://raw/in gs://lake/done/ {our_flags}"))?;
            let mut result = "there is no rclone to compare with".into();
            if let Some(rclone) = rclone {
                let theirs = time(rclone, format!("move gcs:raw/in gcs:lake/done {their_flags}"))?;
                theirs.print(&case("rclone"), "", "");
                result = format!("{:.1} times as fast", theirs.seconds / ours.seconds);
            }
            ours.print(&case("Bucketline"), &result, target);
        }
        Ok(())
    }
}

fn expect_lines(server: &Server, expected: u32) -> Result<()> {
    let objects = server.list("lake", "in/");
    let lines: usize = objects.iter().map(|object| object.text().lines().count()).sum();
    ensure!(lines == expected as usize, "{lines} records landed, not {expected}");
    Ok(())
}

/// Fills `folder` with ten names for one file of `rows` records.
fn write_events(folder: &Path, rows: u32) -> Result<()> {
    fs::create_dir(folder)?;
    let mut file = BufWriter::new(File::create(folder.join("0.json"))?);
    for id in 0..u64::from(rows) {
        let noise = id.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let (user, item, cents) = (noise >> 44, noise % 50_000, noise % 9973);
        writeln!(
            file,
            r#"{{"id":{id},"user":{user},"session":"s{noise:016x}","path":"/products/item-{item}","amount":{cents}.5,"ok":true}}"#
        )?;
    }
    file.into_inner()?.sync_all()?;
    Ok((1..10)
        .try_for_each(|n| fs::hard_link(folder.join("0.json"), folder.join(format!("{n}.json"))))?)
}

/// The rclone on the path, else the one that micromamba installs from conda-forge, else none.
fn rclone() -> Result<Option<PathBuf>> {
    let prefix = target_dir()?.join("rclone");
    let installed = prefix.join("bin/rclone");
    let exists = |program: &OsStr| command(program, "--version").output().is_ok();
    if !exists("rclone".as_ref()) && !installed.exists() && exists("micromamba".as_ref()) {
        run(command("micromamba", "create -q -y -c conda-forge rclone -p").arg(&prefix))?;
    }
    Ok(["rclone".into(), installed].into_iter().find(|program| exists(program.as_os_str())))
}

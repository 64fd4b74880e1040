//! Times programs against the test server, for the benchmark's rows that need one.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result};
use bucketline_testkit::Server;

use crate::{
    python::Python,
    test_servers::lake,
    tools::{binary, target_dir},
};

pub const LATENCY: Duration = Duration::from_millis(20);

pub struct Rig<'a> {
    python: &'a Python,
    pub ours: PathBuf,
    /// The working folder, which goes with the rig.
    pub folder: PathBuf,
    pub runs: u32,
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    peak_bytes: u64,
}

impl Cost {
    /// The best time and the worst peak.
    pub fn merge(self, other: Self) -> Self {
        Self {
            seconds: self.seconds.min(other.seconds),
            peak_bytes: self.peak_bytes.max(other.peak_bytes),
        }
    }

    pub fn print(self, case: &str, result: &str, target: &str) {
        let (seconds, peak) = (self.seconds, self.peak_bytes >> 20);
        println!("| {case} | {seconds:.3} | {peak} | {result} | {target} |");
    }
}

impl<'a> Rig<'a> {
    /// Starts the Markdown table to which each [`Cost::print`] adds a row.
    pub fn start(python: &'a Python, runs: u32) -> Result<Self> {
        println!("\n| case | seconds | peak MiB | result | target |\n|---|--:|--:|---|---|");
        Ok(Self { python, ours: binary("release")?, folder: target_dir()?.join("bench/rig"), runs })
    }

    /// An empty working folder, and a server with the buckets `raw`, `lake` and `state`.
    pub fn afresh(&self, latency: Duration) -> Result<Server> {
        _ = fs::remove_dir_all(&self.folder);
        fs::create_dir_all(&self.folder)?;
        let server = lake();
        server.log_requests(false);
        server.set_latency(latency);
        ["raw", "state"].iter().for_each(|bucket| server.create_bucket(bucket));
        Ok(server)
    }

    /// Runs `program` in the working folder, with `server` as its only Cloud Storage.
    pub fn time(&self, server: &Server, program: &Path, words: &str) -> Result<Cost> {
        let output = (self.python.command(""))
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/bench/timed.py"))
            .arg(program)
            .args(words.split_whitespace())
            .current_dir(&self.folder)
            .envs(server.environment())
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

    pub fn best(&self, attempt: impl FnMut(u32) -> Result<Cost>) -> Result<Cost> {
        let costs = (0..self.runs).map(attempt).collect::<Result<Vec<_>>>()?;
        costs.into_iter().reduce(Cost::merge).context("--runs is at least 1")
    }
}

impl Drop for Rig<'_> {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.folder);
    }
}

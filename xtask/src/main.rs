//! Project tasks, run as `cargo xtask TASK`.

mod bucket;
mod corpus;
mod crates;
mod flags;
mod moves_bench;
mod network_bench;
mod package;
mod rig;
mod servers;
mod soak;
mod state_bench;
mod tools;
mod workspace;

use std::ffi::OsStr;

use anyhow::Result;
use clap::Parser;

use crate::{
    rig::Rig,
    servers::{Serve, TestServers},
    tools::{Python, binary, cargo, run, target_dir},
};

/// Project tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Runs the Rust and Python tests, starting the servers that they need.
    Test {
        /// Skips the Rust tests.
        #[arg(long)]
        python_only: bool,
        /// Instead, runs the store's conformance checks and some experiments in a bucket.
        #[arg(long, value_name = "gs://BUCKET/PREFIX", conflicts_with = "python_only")]
        bucket: Option<String>,
    },
    /// Checks formatting, lints and Python types.
    Lint,
    /// Serves an in-memory Cloud Storage on loopback.
    Gcs(Serve),
    /// Times Bucketline beside DuckDB, Polars and chDB.
    Bench(Bench),
    /// Reads other projects' test files, and compares the values with another reader's.
    Corpus(corpus::Corpus),
    /// Checks each crate's dependencies, front page and example, and builds it with each feature.
    Crates(crates::Crates),
    /// Packages the crates, and installs and runs them outside the checkout.
    Package,
    /// Rewrites docs/flags.md.
    Flags,
    /// Pipes records through expiring tokens, an outage and kills, and checks that each lands once.
    Soak(soak::Soak),
}

#[derive(clap::Args)]
struct Bench {
    /// Runs only the cases whose name contains this, or one group: `library`, `network`, `state` or `moves`.
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
    /// The rows of an input. The memory case has 20 times as many.
    #[arg(long, default_value_t = 1_000_000, value_parser = clap::value_parser!(u32).range(1..))]
    rows: u32,
    /// How often each tool runs. The best time counts.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Another number gives other records.
    #[arg(long, default_value_t = 0)]
    seed: u32,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Test { bucket: Some(url), .. } => bucket::test(&url),
        Task::Test { python_only, .. } => test(python_only),
        Task::Lint => lint(),
        Task::Gcs(options) => servers::serve(&options),
        Task::Bench(options) => bench(&options),
        Task::Corpus(options) => corpus::check(&options),
        Task::Crates(options) => crates::check(&options),
        Task::Package => package::check(),
        Task::Flags => flags::write(),
        Task::Soak(options) => soak::soak(&options),
    }
}

fn test(python_only: bool) -> Result<()> {
    // With `--tests`, the binary gets the features that `cargo test` resolves, so both share a build.
    run(&mut cargo("build --workspace --bins --tests"))?;
    if !python_only {
        run(&mut cargo("test --workspace --no-fail-fast"))?;
    }
    let python = Python::with("requirements.txt")?;
    let servers = TestServers::start();
    run(python
        .command("-m pytest -q -p no:cacheprovider tests/python")
        .env("BUCKETLINE_BIN", binary("debug")?)
        .envs(servers.environment()))
}

fn lint() -> Result<()> {
    run(&mut cargo("fmt --all --check"))?;
    run(&mut cargo("clippy --workspace --all-targets -- -D warnings"))?;
    let python = Python::with("requirements.txt")?;
    run(&mut python.command("-m ruff check ."))?;
    run(&mut python.command("-m mypy --config-file xtask/mypy.ini xtask/bench"))?;
    run(&mut python.command("-m mypy --config-file xtask/mypy.ini xtask/bucket"))?;
    run(&mut python.command("-m mypy --config-file xtask/mypy.ini xtask/corpus"))
}

fn bench(options: &Bench) -> Result<()> {
    run(&mut cargo("build --release --package bucketline-cli"))?;
    let Bench { filter, rows, runs, seed } = options;
    let python = Python::with("requirements-bench.txt")?;
    let groups = ["library", "network", "state", "moves"];
    if !groups.contains(&filter.as_str()) {
        run(python
            .command(&format!("xtask/bench/main.py --rows {rows} --runs {runs} --seed {seed}"))
            .arg(format!("--filter={filter}"))
            .args([OsStr::new("--binary"), binary("release")?.as_ref()])
            .args([OsStr::new("--folder"), target_dir()?.join("bench").as_ref()]))?;
    }
    let chosen = |group: &&str| filter.is_empty() || filter == group;
    for group in groups.into_iter().filter(chosen) {
        match group {
            "library" => run(cargo("run --release --package library-bench")
                .arg(target_dir()?.join("bench/library"))
                .args([rows.to_string(), runs.to_string(), seed.to_string()]))?,
            // The test server runs in this process, and without optimization it would set the pace.
            _ if cfg!(debug_assertions) => run(&mut cargo(&format!(
                "run --release --package xtask -- bench {group} --rows {rows} --runs {runs}"
            )))?,
            "network" => network_bench::report(&Rig::start(&python, *runs)?, *rows)?,
            "moves" => moves_bench::report(&Rig::start(&python, *runs)?)?,
            _ => state_bench::report(&Rig::start(&python, *runs)?, *rows)?,
        }
    }
    Ok(())
}

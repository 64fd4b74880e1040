//! Runs the groups of the benchmark.

use std::ffi::OsStr;

use anyhow::Result;

use crate::{
    moves_bench, network_bench,
    python::Python,
    rig::Rig,
    state_bench,
    tools::{binary, cargo, run, target_dir},
};

/// The groups that `bench/main.py` does not run.
const GROUPS: [&str; 4] = ["library", "network", "state", "moves"];

#[derive(clap::Args)]
pub struct Bench {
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

pub fn bench(options: &Bench) -> Result<()> {
    run(&mut cargo("build --release --package bucketline-cli"))?;
    let Bench { filter, rows, runs, seed } = options;
    let python = Python::with("requirements-bench.txt")?;
    if !GROUPS.contains(&filter.as_str()) {
        run(python
            .command(&format!("xtask/bench/main.py --rows {rows} --runs {runs} --seed {seed}"))
            .arg(format!("--filter={filter}"))
            .args([OsStr::new("--binary"), binary("release")?.as_ref()])
            .args([OsStr::new("--folder"), target_dir()?.join("bench").as_ref()]))?;
    }
    let chosen = |group: &&str| filter.is_empty() || filter == group;
    for group in GROUPS.into_iter().filter(chosen) {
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

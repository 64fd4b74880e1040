//! Project tasks, run as `cargo xtask TASK`.

mod bench;
mod bucket;
mod checks;
mod corpus;
mod crates;
mod events;
mod flags;
mod moves_bench;
mod network_bench;
mod package;
mod python;
mod rig;
mod serve;
mod soak;
mod state_bench;
mod test_servers;
mod tools;
mod workspace;

use anyhow::Result;
use clap::Parser;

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
    Gcs(serve::Serve),
    /// Times Bucketline beside DuckDB, Polars and chDB.
    Bench(bench::Bench),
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

fn main() -> Result<()> {
    match Task::parse() {
        Task::Test { bucket: Some(url), .. } => bucket::test(&url),
        Task::Test { python_only, .. } => checks::test(python_only),
        Task::Lint => checks::lint(),
        Task::Gcs(options) => serve::serve(&options),
        Task::Bench(options) => bench::bench(&options),
        Task::Corpus(options) => corpus::check(&options),
        Task::Crates(options) => crates::check(&options),
        Task::Package => package::check(),
        Task::Flags => flags::write(),
        Task::Soak(options) => soak::soak(&options),
    }
}

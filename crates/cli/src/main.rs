//! The `bucketline` command: flags, job files, progress, metrics and exit codes, on the crate of
//! that name.
//!
//! `args` defines every flag once. `job` adds those of a job file, `commands` calls the library
//! with them, and `ui` and `metrics` say what came of it.
//!
//! ```text
//! bucketline run examples/orders.csv out --to parquet
//! ```

mod allocator;
mod args;
mod commands;
mod exit;
mod job;
mod metrics;
mod signals;
mod ui;

use std::process::ExitCode;

fn main() -> ExitCode {
    let given = job::Given::parse();
    let cli = match given.complete() {
        Ok(cli) => cli,
        Err(error) => {
            ui::log::install(given.log_format(), false);
            return exit::code(Err(error.into()));
        }
    };
    ui::log::install(cli.common.log_format, cli.common.quiet);
    let outcome = tokio::runtime::Runtime::new().map_err(Into::into).and_then(|runtime| {
        let outcome = runtime.block_on(commands::dispatch(cli));
        // A blocked read of standard input must not keep the process alive.
        runtime.shutdown_background();
        outcome
    });
    exit::code(outcome)
}

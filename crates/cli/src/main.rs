//! The `bucketline` command.

mod args;
mod commands;
mod exit;
mod signals;
mod ui;

use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let cli = args::Cli::parse();
    ui::log::install(cli.common.quiet);
    let outcome = tokio::runtime::Runtime::new().map_err(Into::into).and_then(|runtime| {
        let outcome = runtime.block_on(commands::dispatch(cli));
        // A blocked read of standard input must not keep the process alive.
        runtime.shutdown_background();
        outcome
    });
    exit::code(outcome)
}

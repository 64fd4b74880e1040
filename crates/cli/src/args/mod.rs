//! Every command and flag. Each group of flags turns itself into the library's settings.

pub mod actions;
mod characters;
pub mod choosing;
pub mod connection;
pub mod discovery;
pub mod outside;
pub mod parsers;
pub mod parsing;
pub mod piping;
pub mod rejects;
pub mod rolling;
pub mod sharding;
pub mod state;
pub mod typing;
pub mod units;
pub mod writing;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::{commands, ui::log};

/// Moves records into, out of and between Google Cloud Storage buckets.
///
/// A location is gs://bucket/prefix, or a local file or folder. Names are literal.
#[derive(Parser)]
#[command(name = "bucketline", version, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub connection: connection::ConnectionFlags,
}

const EXIT_CODES: &str = "Exit codes: 0 done; 1 failed; 2 wrong usage or configuration; \
    3 done, with rejects, rescued values or missing objects; 75 another process owns the state.";

#[derive(Subcommand)]
pub enum Command {
    /// Read records, write them under a destination, and commit
    Run(Box<commands::run::Run>),
    /// Print records: NDJSON when piped, a table on a terminal
    Cat(Box<commands::cat::Cat>),
    /// Print the inferred schema, in the form that --schema reads
    Schema(Box<commands::schema::Schema>),
    /// List the committed writes of a destination
    Runs(commands::runs::Runs),
    /// Check sizes and checksums against the manifests
    Verify(commands::verify::Verify),
    /// Show or remove what failed writes left behind
    Gc(commands::gc::Gc),
    /// Test the connection: say who we are and what is not permitted
    Check(commands::check::Check),
    /// Look into a job's state, or change it
    #[command(subcommand)]
    State(commands::state::State),
    #[command(flatten)]
    Objects(Box<commands::objects::Objects>),
    #[command(flatten)]
    Describe(commands::describe::Describe),
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Any command")]
pub struct Common {
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Say what would be done, and change nothing
    #[arg(long, global = true)]
    pub dry_run: bool,
    /// Log only warnings and errors
    #[arg(long, short, global = true)]
    pub quiet: bool,
    /// The form of log lines on standard error
    #[arg(long, global = true, value_name = "FORMAT", ignore_case = true, default_value = "text")]
    pub log_format: log::Format,
    /// A YAML job file with any arguments and flags of the command. Those given here override it
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
}

#[cfg(test)]
#[test]
fn the_definition_is_consistent() {
    <Cli as clap::CommandFactory>::command().debug_assert();
}

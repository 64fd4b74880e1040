//! Job files. `--config` turns one into further arguments, so that every flag is defined, parsed
//! and checked in one place, wherever it was given.

mod file;
pub mod keys;
mod merge;
pub mod schema;
mod variables;
mod yaml;

use std::path::{Path, PathBuf};

use bucketline::{Error, Result};
use clap::{ArgMatches, Command, CommandFactory, Parser, error::ErrorKind};

use self::{merge::Merge, yaml::Fault};
use crate::{
    args::{Cli, outside},
    ui::log,
};

/// All commands, each with the global flags in it.
pub fn definition() -> Command {
    let mut command = Cli::command();
    command.build();
    command
}

/// What the command line says by itself, which may lack required arguments.
pub struct Given(ArgMatches);

impl Given {
    /// Exits after a request for help, or a mistake that no job file can make good.
    pub fn parse() -> Self {
        let error = match Cli::command().try_get_matches() {
            Ok(matches) => return Self(matches),
            Err(error) => error,
        };
        match Cli::command().ignore_errors(true).try_get_matches().map(Self) {
            Ok(given)
                if error.kind() == ErrorKind::MissingRequiredArgument && given.file().is_some() =>
            {
                given
            }
            _ => error.exit(),
        }
    }

    pub fn log_format(&self) -> log::Format {
        self.0.get_one("log_format").copied().unwrap_or_default()
    }

    fn file(&self) -> Option<&PathBuf> {
        self.0.get_one("config")
    }

    /// Adds what the job file says, if there is one.
    pub fn complete(&self) -> Result<Cli> {
        let Some(file) = self.file() else { return Ok(Cli::parse()) };
        let source = outside::file("--config", file, |text| Ok(text.to_owned()))?;
        let root = definition();
        Merge::new(&root, &self.0).parse(&source).map_err(|fault| locate(file, fault))
    }
}

fn locate(file: &Path, Fault(line, message): Fault) -> Error {
    let line = if line == 0 { String::new() } else { format!(":{line}") };
    Error::config(format!("{}{line}: {message}", file.display()))
}

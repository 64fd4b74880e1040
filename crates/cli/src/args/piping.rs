use std::{ffi::OsString, fs, os::unix::fs::FileTypeExt, path::PathBuf};

use bucketline::{Error, Location, Result, spool::Producer};
use clap::Args;

use super::units;

const DEFAULT_LIMIT: u64 = 4 << 30;
const LEAST_LIMIT: u64 = 1_000_000;

#[derive(Args)]
#[command(next_help_heading = "Pipes")]
pub struct Piping {
    /// Read what this shell command prints, in place of SRC, and commit only if it exits with 0
    #[arg(long, value_name = "CMD")]
    pub exec: Option<OsString>,
    /// A local folder in which piped input waits for its commit [default: with the state]
    #[arg(long, value_name = "DIR")]
    pub spool: Option<PathBuf>,
    /// The most that the spool holds before it slows the producer [default: 4GiB]
    #[arg(long, value_name = "SIZE", value_parser = units::size)]
    spool_limit: Option<u64>,
}

impl Piping {
    /// The pipe that `sources` or `--exec` name, if they name one.
    pub fn producer(&self, sources: &[Location]) -> Result<Option<Producer>> {
        let refuse = |fault| Err(Error::config(fault));
        match (sources, &self.exec) {
            _ if self.limit() < LEAST_LIMIT => refuse("--spool-limit is at least 1MB"),
            _ if self.spool.as_ref().is_some_and(|folder| folder.starts_with("gs:")) => {
                refuse("--spool is a local folder")
            }
            ([], Some(line)) if !line.is_empty() => Ok(Some(Producer::command(line.clone()))),
            ([], Some(_)) => refuse("--exec needs a command"),
            (_, Some(_)) => refuse("--exec takes the place of SRC: give only DST"),
            ([], None) => refuse("a run needs SRC and DST, or --exec CMD and DST"),
            ([Location::Stdio], None) => Ok(Some(Producer::stdin())),
            ([source @ Location::Local(path)], None) if is_pipe(source) => {
                Ok(Some(Producer::path(path.clone())))
            }
            _ if self.spool.is_some() || self.spool_limit.is_some() => {
                refuse("--spool and --spool-limit need a pipe: the source -, or --exec")
            }
            _ => Ok(None),
        }
    }

    pub fn limit(&self) -> u64 {
        self.spool_limit.unwrap_or(DEFAULT_LIMIT)
    }
}

/// Whether `source` is a stream, which has no size and can be read only once.
pub fn is_pipe(source: &Location) -> bool {
    let Location::Local(path) = source else { return false };
    let kind = fs::metadata(path).map(|metadata| metadata.file_type());
    kind.is_ok_and(|kind| kind.is_fifo() || kind.is_char_device() || kind.is_socket())
}

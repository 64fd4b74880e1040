use std::{env, path::PathBuf, time::Duration};

use bucketline::{
    Crc32c, Error, Location, Result,
    checkpoint::Claim,
    pipeline::{Boundaries, State},
    store::Place,
};
use clap::{Args, ValueEnum};

use super::units;

#[derive(Args, Clone)]
#[command(next_help_heading = "State")]
pub struct StateFlags {
    /// A folder, local or in a bucket, in which the job remembers what it has read
    #[arg(long, value_name = "LOCATION")]
    pub state: Option<Location>,
    /// How long others wait for a silent owner of state in a bucket
    #[arg(long, value_name = "TIME", value_parser = units::positive_duration, default_value = "15s")]
    lease: Duration,
    /// How long to finish the work in hand after SIGTERM
    #[arg(long, value_name = "TIME", value_parser = units::duration, default_value = "30s")]
    pub shutdown_grace: Duration,
}

impl StateFlags {
    pub fn at(&self, place: Place, purpose: String) -> State {
        State { place, claim: Claim { purpose, lease: self.lease } }
    }
}

/// Our part of the user's state folder.
pub fn state_home() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let base = variable("XDG_STATE_HOME").or_else(|| Some(variable("HOME")?.join(".local/state")));
    let homeless = "there is no home folder for the state: pass --state, and for a pipe --spool";
    Ok(base.ok_or_else(|| Error::config(homeless))?.join("bucketline"))
}

/// A folder for the job with this `purpose`, in the user's state folder.
pub fn default_state(purpose: &str) -> Result<Location> {
    let folder = state_home()?.join(Crc32c::of(purpose.as_bytes()).to_string());
    tracing::info!("keeping the state in {}", folder.display());
    Ok(Location::Local(folder))
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    /// One write and one manifest
    Bounded,
    /// A write and a manifest at each --roll-* boundary
    Continuous,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Rolling")]
pub struct Rolling {
    /// [default: continuous with --state, --watch or a pipe, else bounded]
    #[arg(long, ignore_case = true)]
    pub mode: Option<Mode>,
    /// Close an object at this stored size [default: 1000MB in a continuous run]
    #[arg(long, value_name = "SIZE", value_parser = units::size)]
    pub roll_size: Option<u64>,
    /// Close an object at this many records
    #[arg(long, value_name = "N")]
    pub roll_records: Option<u64>,
    /// Commit this long after a write's first record [default: 300s]
    #[arg(long, value_name = "TIME", value_parser = units::positive_duration)]
    pub roll_age: Option<Duration>,
    /// Commit after this long without a record [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = units::positive_duration)]
    pub roll_idle: Option<Duration>,
}

impl Rolling {
    pub fn boundaries(&self) -> Boundaries {
        let default = Boundaries::default();
        Boundaries {
            size: self.roll_size.unwrap_or(default.size),
            age: self.roll_age.unwrap_or(default.age),
            idle: self.roll_idle.unwrap_or(default.idle),
            records: self.roll_records,
        }
    }
}

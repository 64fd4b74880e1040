use std::{path::PathBuf, time::Duration};

use bucketline::{
    Crc32c, Error, Location, Result, checkpoint::Claim, pipeline::State, store::Place,
};
use clap::Args;

use super::{outside, units};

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
    let variable = |name| outside::variable(name).map(PathBuf::from);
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

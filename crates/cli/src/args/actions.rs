use bucketline::{Location, executor::Action};
use clap::Args;

#[derive(Args, Clone)]
#[command(next_help_heading = "After the commit")]
pub struct Actions {
    /// An object command for each source object once it is committed, such as 'mv gs://archive/%SN%'
    #[arg(long, value_name = "ACTION")]
    pub after_read: Option<Action>,
    /// An object command for each written object, such as 'tag ready'
    #[arg(long, value_name = "ACTION")]
    pub after_write: Option<Action>,
    /// Where an event for each written object goes: a folder, a file to append to, or -
    #[arg(long, value_name = "LOCATION")]
    pub events: Option<Location>,
}

use std::time::Duration;

use bucketline::pipeline::Boundaries;
use clap::{Args, ValueEnum};

use super::units;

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

use bucketline::{
    Location, Result,
    pipeline::{Budget, Rejecting},
    schema::OnDrift,
};
use clap::Args;

use crate::commands::Context;

#[derive(Args, Clone)]
#[command(next_help_heading = "Records that do not fit")]
pub struct Misfits {
    /// What becomes of new columns and of values that fit no published type
    #[arg(long, value_name = "evolve|rescue|fail", default_value = "evolve")]
    pub on_drift: OnDrift,
    /// Keep unreadable records and objects in this folder, and go on
    #[arg(long, value_name = "LOCATION")]
    rejects: Option<Location>,
    /// Fail past this many rejects, or this share of all records
    #[arg(long, value_name = "N|P%", requires = "rejects")]
    max_rejects: Option<Budget>,
}

impl Misfits {
    pub fn rejecting(&self, context: &Context) -> Result<Option<Rejecting>> {
        let place = self.rejects.as_ref().map(|location| context.open(location)).transpose()?;
        Ok(place.map(|place| Rejecting { place, budget: self.max_rejects }))
    }
}

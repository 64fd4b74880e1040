use std::path::PathBuf;

use bucketline::{Result, schema::Overrides};
use clap::Args;

use super::outside;

#[derive(Args, Clone)]
#[command(next_help_heading = "Types")]
pub struct Typing {
    /// Column types, as `bucketline schema` prints them
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// The type of one column: string, int64, float64, bool, decimal(12,2), date, timestamp, json, ...
    #[arg(long = "type", value_name = "COL=TYPE")]
    types: Vec<String>,
}

impl Typing {
    pub fn overrides(&self) -> Result<Overrides> {
        let mut overrides = match &self.schema {
            Some(file) => outside::file("--schema", file, Overrides::from_schema_text)?,
            None => Overrides::default(),
        };
        self.types.iter().try_for_each(|choice| overrides.set_type(choice))?;
        Ok(overrides)
    }
}

use std::time::Duration;

use bucketline::{
    Error, Result,
    manifest::Runs,
    reader::{Order, Selection},
    store::Place,
};
use clap::Args;
use jiff::Timestamp;

use super::units;

#[derive(Args, Clone)]
#[command(next_help_heading = "Choosing objects")]
pub struct Choosing {
    /// Only names that match: the last part for a pattern without '/', else all below the source
    #[arg(long, value_name = "PATTERN")]
    glob: Vec<String>,
    /// Leave out subfolders
    #[arg(long)]
    no_recurse: bool,
    /// Take names that start with '_' or '.' too
    #[arg(long)]
    include_hidden: bool,
    /// Only objects created since then: a date, a timestamp, or how long ago
    #[arg(long, value_name = "WHEN", value_parser = units::moment)]
    since: Option<Timestamp>,
    /// Only objects created at least this long ago
    #[arg(long, value_name = "TIME", value_parser = units::duration)]
    min_age: Option<Duration>,
    /// Only objects with this metadata
    #[arg(long, value_name = "NAME[=VALUE]")]
    tag: Vec<String>,
    /// Only objects without this metadata
    #[arg(long, value_name = "NAME[=VALUE]")]
    skip_tag: Vec<String>,
    /// Only the objects of this committed run
    #[arg(long, value_name = "ID|latest")]
    run: Option<Runs>,
    /// The order of the objects [default: name; created with a feed]
    #[arg(long, value_name = "name|created")]
    pub order: Option<Order>,
    /// Stop after this many records
    #[arg(long, value_name = "N")]
    pub limit: Option<u64>,
    /// Stop after this many objects
    #[arg(long, value_name = "N")]
    pub max_objects: Option<u64>,
}

impl Choosing {
    pub fn selection(&self, source: &Place) -> Result<Selection> {
        if source.store.bucket().is_none() && !(self.tag.is_empty() && self.skip_tag.is_empty()) {
            let uri = source.uri();
            return Err(Error::config(format!(
                "--tag and --skip-tag need a bucket: {uri} has no tags"
            )));
        }
        Ok(Selection {
            globs: self.glob.clone(),
            no_recurse: self.no_recurse,
            include_hidden: self.include_hidden,
            since: self.since,
            min_age: self.min_age,
            tags: self.tag.clone(),
            skip_tags: self.skip_tag.clone(),
            run: self.run.clone().unwrap_or_default(),
        })
    }
}

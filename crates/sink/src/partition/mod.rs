//! Which folder each record belongs in.

mod memo;
mod probe;
mod router;
mod typed;

use bucketline_core::{Error, Result};
use bucketline_layout::{Context, Partition, PartitionKey, Variable, hive};
use jiff::{Timestamp, tz::TimeZone};

pub(crate) use self::router::{Routed, Router};
use crate::Settings;

/// Bytes that no UTF-8 holds, which set the values in a record's signature apart.
const END: u8 = 0xff;
const NULL: u8 = 0xfe;

/// The settings that name folders, parsed and checked.
pub(crate) struct Rules {
    pub resource: Option<Partition>,
    pub partition: Option<Partition>,
    pub keys: Vec<PartitionKey>,
    pub zone: TimeZone,
}

impl Rules {
    pub fn new(settings: &Settings) -> Result<Self> {
        use Variable::*;
        let keys = PartitionKey::parse_list(settings.partition_by.as_deref().unwrap_or_default());
        // Keys take the place of the default partition.
        let partition =
            settings.partition.as_deref().or(settings.partition_by.as_ref().map(|_| ""));
        let rules = Self {
            resource: template("--resource", settings.resource.as_deref(), &[Time, Run, Record])?,
            partition: template("--partition", partition, &[Time, Resource, Run, Record])?,
            keys: keys.map_err(|error| error.context("--partition-by"))?,
            zone: settings.timezone.as_deref().map_or(Ok(TimeZone::UTC), zone)?,
        };
        if settings.resource.as_deref() == Some("") {
            return Err(Error::config("--resource cannot be empty"));
        }
        if settings.timezone.is_some() && rules.keys.iter().all(|key| key.period.is_none()) {
            return Err(Error::config(
                "--timezone applies only to year(), month(), day() and hour() in --partition-by",
            ));
        }
        rules.check_distinct().map(|()| rules)
    }

    /// Whether the records of one chunk can go to different folders.
    pub fn reads_records(&self) -> bool {
        self.resource.is_some() || !self.keys.is_empty() || self.template_fields().next().is_some()
    }

    fn template_fields(&self) -> impl Iterator<Item = &[String]> {
        self.resource.iter().chain(&self.partition).flat_map(|it| it.template().fields())
    }

    /// The keys of the `key=value` folders that `template` makes.
    fn keys_of<'a>(templates: impl IntoIterator<Item = &'a Partition>) -> Result<Vec<String>> {
        let sample = Context::at(Timestamp::UNIX_EPOCH);
        let render = |template: &Partition| Ok(template.render(&sample)? + "/");
        let folders: String = templates.into_iter().map(render).collect::<Result<_>>()?;
        Ok(hive::columns(&folders).into_iter().map(|(key, _)| key).collect())
    }

    fn check_distinct(&self) -> Result<()> {
        let mut names = Self::keys_of(self.resource.iter().chain(&self.partition))?;
        for PartitionKey { name, .. } in &self.keys {
            if names.iter().any(|earlier| earlier.eq_ignore_ascii_case(name)) {
                return Err(Error::config(format!(
                    "--partition-by: the key `{name}` is used twice"
                )));
            }
            names.push(name.clone());
        }
        Ok(())
    }
}

fn template(flag: &str, text: Option<&str>, allowed: &[Variable]) -> Result<Option<Partition>> {
    let parse = |text| {
        let partition = Partition::parse(text)?;
        partition.template().allow(allowed).map(|()| partition)
    };
    text.map(parse).transpose().map_err(|error| error.context(flag))
}

fn zone(name: &str) -> Result<TimeZone> {
    jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name).map_err(|_| {
        Error::config(format!(
            "--timezone {name:?} is unknown: give a name such as America/New_York, or an offset \
             such as +05:30"
        ))
    })
}

//! The names that one write gives to things. No I/O.

use bucketline_core::Result;
use bucketline_encode::{Encoding, Format};
use bucketline_layout::{
    Context, Id, ObjectKey, Partition, flat_key, manifest_key, partial_manifest_key, resource_of,
    staging_key,
};
use bucketline_manifest::{Entry, Moved};
use bucketline_store::{Place, WriteOptions};
use jiff::Timestamp;

use crate::{Layout, Mode, Settings, partition::Rules};

/// The metadata key that names the destination which an object was written for. It tells an object
/// that a failed run left there from a copy of a committed one.
pub const DESTINATION_KEY: &str = "bucketline-destination";

/// Checked settings, with the time and the ids of one write.
pub(crate) struct Plan {
    pub place: Place,
    pub settings: Settings,
    pub run: Id,
    /// Always made for this write, even where the run's id was given.
    pub write: Id,
    pub started: Timestamp,
    pub rules: Rules,
    /// In the flat layout, the id that names show and the number of the first object.
    flat: Option<(Id, u64)>,
}

/// The folder that a chunk belongs in. Each has one writer, which keeps its rows in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Route {
    pub resource: String,
    pub partition: String,
    /// The columns that the folder stands for.
    pub moved: Vec<Moved>,
}

impl Plan {
    pub fn new(place: Place, mut settings: Settings, random: u64) -> Result<Self> {
        settings.check(&place)?;
        if settings.flat.is_some() && settings.encoding.format() == Format::Json {
            settings.encoding =
                Encoding::new(Format::Ndjson, Some(settings.encoding.compression()))?;
        }
        let started = settings.started.unwrap_or_else(|| settings.clock.now());
        let is_staged = matches!(settings.mode, Mode::Staged { .. });
        let write = if is_staged { Id::staged(started, random) } else { Id::new(started, random) };
        let run = settings.run.clone().unwrap_or_else(|| write.clone());
        let rules = Rules::new(&settings)?;
        let mut plan = Self { place, settings, run, write, started, rules, flat: None };
        plan.flat = plan.settings.flat.as_ref().map(|series| {
            series.next().filter(|_| plan.is_continuous()).unwrap_or((plan.write.clone(), 0))
        });
        Ok(plan)
    }

    /// Lets the next write of a continuous run count on from these `objects`.
    pub fn count_on(&self, objects: usize) {
        if let (Some(series), Some((start, first))) = (&self.settings.flat, &self.flat) {
            series.advance(start.clone(), first + objects as u64);
        }
    }

    /// What templates draw on, besides a record.
    pub fn context<'a>(&'a self, resource: &'a str) -> Context<'a> {
        Context { resource, run: self.run.as_str(), ..Context::at(self.started) }
    }

    pub fn is_one_file(&self) -> bool {
        self.settings.mode == Mode::OneFile
    }

    pub fn has_default_partition(&self) -> bool {
        self.rules.partition.is_none() && !self.is_one_file() && self.flat.is_none()
    }

    /// Where the rows of `resource` go. `default_key` names the folder if none was chosen.
    pub fn route(&self, resource: &str, default_key: &str) -> Result<Route> {
        let context = self.context(resource);
        let partition = match &self.rules.partition {
            _ if self.is_one_file() => return Ok(self.file_route()),
            _ if self.flat.is_some() => String::new(),
            Some(chosen) => chosen.render(&context)?,
            None => Partition::parse(&format!("{default_key}={{{{.Date}}}}"))?.render(&context)?,
        };
        Ok(Route { resource: resource.into(), partition, moved: Vec::new() })
    }

    /// The route of all rows, where the destination is one file.
    pub fn file_route(&self) -> Route {
        Route {
            resource: resource_of(&self.place.name),
            partition: String::new(),
            moved: Vec::new(),
        }
    }

    /// Whether names hold the write's random id, so that nobody else can have taken them.
    pub fn has_unique_names(&self) -> bool {
        !self.is_one_file() && *self.naming_id() == self.write
    }

    /// The final name in the store of an object that is opened now: `part` of `route`, and `number`
    /// of the write.
    pub fn object_name(&self, route: &Route, part: u64, number: usize) -> Result<String> {
        if self.is_one_file() {
            return Ok(self.place.name.clone());
        }
        let Route { resource, partition, .. } = route;
        let prefix =
            self.place.folder() + &self.settings.prefix.render(self.settings.clock.now())?;
        let extension = &self.settings.extension();
        Ok(match &self.flat {
            Some((start, first)) => flat_key(&prefix, start, first + number as u64, extension),
            // The write's UUID keeps shards apart, and tells readers to wait for a manifest.
            None if self.shard().is_some() => {
                let extension = &flat_key("", &self.write, part, extension);
                let key = ObjectKey { resource, partition, id: &self.run, part: 0, extension };
                format!("{prefix}{key}")
            }
            None => {
                let key = ObjectKey { resource, partition, id: self.naming_id(), part, extension };
                format!("{prefix}{key}")
            }
        })
    }

    /// The `key` and `uri` by which an entry describes the object of this name in the store.
    pub fn locate(&self, name: &str) -> (String, String) {
        match name.strip_prefix(&self.place.folder()) {
            Some(path) => Entry::locate(&self.place, path),
            None => (name.into(), self.place.store.uri(name)),
        }
    }

    /// Where the write's object `number` waits for the commit, if it is staged under another name.
    pub fn staging_name(&self, number: usize) -> Option<String> {
        let Mode::Staged { job, epoch, .. } = &self.settings.mode else { return None };
        Some(self.place.folder() + &staging_key(job, *epoch, &self.write, number))
    }

    pub fn manifest_key(&self) -> Option<String> {
        if let Some((index, count)) = self.shard() {
            return Some(partial_manifest_key(&self.run, index, count));
        }
        let write = self.is_continuous().then_some(&self.write);
        (!self.is_one_file()).then(|| manifest_key(&self.run, write))
    }

    pub fn write_options(&self) -> Result<WriteOptions> {
        let Settings { encoding, content_encoding, mode, .. } = &self.settings;
        // A Content-Type describes the bytes once their Content-Encoding is undone.
        let served =
            if *content_encoding { Encoding::new(encoding.format(), None)? } else { *encoding };
        Ok(WriteOptions {
            content_type: Some(served.content_type().into()),
            content_encoding: content_encoding.then(|| "gzip".into()),
            write_id: Some(self.write.to_string()),
            unique_name: self.has_unique_names() || matches!(mode, Mode::Staged { .. }),
            metadata: [(DESTINATION_KEY.into(), self.place.folder_uri())].into(),
            ..WriteOptions::default()
        })
    }

    fn is_continuous(&self) -> bool {
        matches!(self.settings.mode, Mode::Staged { layout: Layout::Continuous, .. })
    }

    fn shard(&self) -> Option<(u32, u32)> {
        match self.settings.mode {
            Mode::Staged { layout: Layout::Shard { index, count }, .. } => Some((index, count)),
            _ => None,
        }
    }

    fn naming_id(&self) -> &Id {
        if self.is_continuous() { &self.write } else { &self.run }
    }
}

//! The names that one write gives to things. No I/O.

use bucketline_core::Result;
use bucketline_encode::Encoding;
use bucketline_layout::{
    Context, Id, ObjectKey, Partition, manifest_key, resource_of, staging_key,
};
use bucketline_manifest::Entry;
use bucketline_store::{Place, WriteOptions};
use jiff::Timestamp;

use crate::{Layout, Mode, Settings};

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
    chosen: Option<Partition>,
}

/// The folder that a chunk belongs in. Each has one writer, which keeps its rows in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Route {
    pub resource: String,
    pub partition: String,
}

impl Plan {
    pub fn new(place: Place, settings: Settings, now: Timestamp, random: u64) -> Result<Self> {
        settings.check(&place)?;
        let started = settings.started.unwrap_or(now);
        let is_staged = matches!(settings.mode, Mode::Staged { .. });
        let write = if is_staged { Id::staged(started, random) } else { Id::new(started, random) };
        let run = settings.run.clone().unwrap_or_else(|| write.clone());
        Ok(Self { chosen: settings.chosen_partition()?, place, settings, run, write, started })
    }

    pub fn is_one_file(&self) -> bool {
        self.settings.mode == Mode::OneFile
    }

    pub fn has_default_partition(&self) -> bool {
        self.chosen.is_none() && !self.is_one_file()
    }

    /// Where the rows of `resource` go. `default_key` names the folder if none was chosen.
    pub fn route(&self, resource: &str, default_key: &str) -> Result<Route> {
        let context = Context { resource, run: self.run.as_str(), ..Context::at(self.started) };
        let partition = match &self.chosen {
            _ if self.is_one_file() => return Ok(self.file_route()),
            Some(chosen) => chosen.render(&context)?,
            None => Partition::parse(&format!("{default_key}={{{{.Date}}}}"))?.render(&context)?,
        };
        Ok(Route { resource: resource.into(), partition })
    }

    /// The route of all rows, where the destination is one file.
    pub fn file_route(&self) -> Route {
        Route { resource: resource_of(&self.place.name), partition: String::new() }
    }

    /// Whether names hold the write's random id, so that nobody else can have taken them.
    pub fn has_unique_names(&self) -> bool {
        !self.is_one_file() && *self.naming_id() == self.write
    }

    /// The final name in the store of object `part` of `route`.
    pub fn object_name(&self, route: &Route, part: u64) -> String {
        if self.is_one_file() {
            return self.place.name.clone();
        }
        let Route { resource, partition } = route;
        let extension = &self.settings.encoding.extension();
        let key = ObjectKey { resource, partition, id: self.naming_id(), part, extension };
        format!("{}{key}", self.place.folder())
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
            metadata: [(DESTINATION_KEY.into(), self.place.store.uri(&self.place.folder()))].into(),
            ..WriteOptions::default()
        })
    }

    fn is_continuous(&self) -> bool {
        matches!(self.settings.mode, Mode::Staged { layout: Layout::Continuous, .. })
    }

    fn naming_id(&self) -> &Id {
        if self.is_continuous() { &self.write } else { &self.run }
    }
}

//! A source, and which names below it are its own.

use std::sync::Arc;

use bucketline_core::Result;
use bucketline_layout::{Template, Variable, resource_from, resource_of};
use bucketline_manifest::Catalog;
use bucketline_store::{Connector, Place};
use serde::{Deserialize, Serialize};

use crate::{Filter, Hint, Selection, Shard, Skip};

mod scan;

pub use scan::{Found, Scan, Seen};

/// A source: the object of exactly that name, or else the folder of that name and all below it.
#[derive(Clone, Debug)]
pub struct Finder {
    place: Place,
    filter: Arc<Filter>,
    resource: Option<Template>,
    /// Folders below the source that the job itself writes to.
    outputs: Vec<String>,
    shard: Option<Shard>,
    /// The manifests that earlier scans read.
    catalog: Catalog,
}

/// What decides which objects a [`Finder`] takes, in a form that can be saved.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recipe {
    source: String,
    selection: Selection,
    outputs: Vec<String>,
}

impl Recipe {
    /// A finder that takes the same objects.
    pub fn finder(&self, connector: &Connector) -> Result<Finder> {
        let finder = Finder::new(connector.open(&self.source.parse()?)?, &self.selection)?;
        Ok(Finder { outputs: self.outputs.clone(), ..finder })
    }
}

impl Finder {
    /// Checks the selection. This sends no request.
    pub fn new(place: Place, selection: &Selection) -> Result<Self> {
        Ok(Self {
            place,
            filter: Arc::new(Filter::new(selection)?),
            resource: None,
            outputs: Vec::new(),
            shard: None,
            catalog: Catalog::default(),
        })
    }

    /// Names the resource, which by default is the file's stem or the folder's name. The template
    /// may draw on each object's name.
    pub fn resource(mut self, template: Template) -> Result<Self> {
        self.resource = Some(template);
        self.resource_for("name", false)?;
        Ok(self)
    }

    /// Keeps a job from reading what it writes to `destination`, should that overlap the source.
    /// If the source turns out to be the very folder that is written to, a scan refuses it.
    pub fn beside(mut self, destination: &Place) -> Result<Self> {
        if destination.store.bucket() != self.place.store.bucket() {
            return Ok(self);
        }
        let (source, mut output) = (self.place.folder(), destination.folder());
        let by_name = self.resource.as_ref().is_some_and(|name| name.uses(Variable::Source));
        if source.starts_with(&output) && !(by_name && output == source) {
            output = format!("{output}{}/", self.resource_for("name", false)?);
        }
        self.outputs.extend(output.starts_with(&source).then_some(output));
        Ok(self)
    }

    /// Leaves out `folder`, to which the job moves or copies objects, if that lies below the source.
    #[must_use]
    pub fn without(mut self, folder: &Place) -> Self {
        let (source, name) = (self.place.folder(), folder.folder());
        if folder.store.bucket() == self.place.store.bucket() && name.len() > source.len() {
            self.outputs.extend(name.starts_with(&source).then_some(name));
        }
        self
    }

    /// Leaves out the objects of all shards but this one.
    #[must_use]
    pub fn shard(self, shard: Option<Shard>) -> Self {
        Self { shard, ..self }
    }

    /// Whether some shard would read a new object of the hinted name, as far as the name tells.
    pub fn would_take(&self, hint: &Hint) -> bool {
        self.covers(hint) && self.judge_name(&hint.name).is_none()
    }

    fn judge_name(&self, name: &str) -> Option<Skip> {
        let below = name.strip_prefix(&self.place.folder());
        let path = below.unwrap_or_else(|| bucketline_layout::split_folder(name).1);
        let is_output = self.outputs.iter().any(|output| name.starts_with(output));
        (is_output.then_some(Skip::Output))
            .or_else(|| self.filter.not_data(below?))
            .or_else(|| self.filter.unwanted_path(path))
    }

    /// What decides which objects it takes.
    pub fn recipe(&self) -> Recipe {
        let (selection, outputs) = (self.filter.selection().clone(), self.outputs.clone());
        Recipe { source: self.place.uri(), selection, outputs }
    }

    /// The source.
    pub fn place(&self) -> &Place {
        &self.place
    }

    /// Whether the hinted object is the source or lies below it.
    pub fn covers(&self, Hint { bucket, name }: &Hint) -> bool {
        bucket.as_deref() == self.place.store.bucket()
            && (*name == self.place.name || name.starts_with(&self.place.folder()))
    }

    fn resource_for(&self, name: &str, is_source: bool) -> Result<String> {
        let Some(template) = &self.resource else {
            let folder = self.place.folder_uri();
            return Ok(resource_of(if is_source { name } else { &folder }));
        };
        resource_from(template, name)
    }
}

//! Turns a source into the objects to read.

use std::{collections::BTreeSet, future::ready, sync::Arc};

use async_trait::async_trait;
use bucketline_core::{Error, ErrorKind, ObjectInfo, Result};
use bucketline_layout::{Template, Variable, hive, resource_from, resource_of};
use bucketline_manifest::Catalog;
use bucketline_store::{Connector, Depth, Place, Store};
use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Cursor, Filter, Hint, Object, Selection, Shard, Skip,
    roots::{Listed, Roots, Standing},
};

const LOOKUPS_AT_ONCE: usize = 32;

/// Remembers what was read before.
#[async_trait]
pub trait Seen: Send + Sync {
    /// Where reading of this generation should begin, or why it should not.
    async fn resume(&self, store: &dyn Store, info: &ObjectInfo) -> Result<Result<Cursor, Skip>>;
}

/// One name that a [`Scan`] came across.
#[derive(Debug)]
pub enum Found {
    /// An object to read.
    Object(Object),
    /// An object to leave alone, and why.
    Skipped(ObjectInfo, Skip),
}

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
        let path = below.unwrap_or_else(|| name.rsplit('/').next().unwrap_or(name));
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

    /// Goes through all of the source, in name order.
    pub async fn scan(&self, seen: Option<Arc<dyn Seen>>) -> Result<Scan> {
        let Place { store, name } = &self.place;
        let head = if *name == self.place.folder() { Ok(None) } else { store.head(name).await };
        let refusal = match head {
            Ok(Some(object)) => return Ok(self.begin(stream::iter([Ok(object)]).boxed(), seen)),
            Ok(None) => None,
            // A grant on `in/` does not cover the name `in`.
            Err(error) if error.kind() == ErrorKind::Denied => Some(error),
            Err(error) => return Err(error),
        };
        if self.outputs.contains(&self.place.folder()) {
            return Err(Error::config(format!(
                "the output would land in its own source, {}, and be read again: choose another \
                 destination or --resource",
                self.place.uri()
            )));
        }
        let selection = self.filter.selection();
        let depth = if selection.no_recurse { Depth::Shallow } else { Depth::Recursive };
        let mut scan = self.begin(store.list(&self.place.folder(), depth), seen);
        scan.refusal = refusal;
        scan.whole = depth == Depth::Recursive;
        // Manifests come first, so that a write is seen whole or not at all. With a memory of
        // what was seen, the rest of a write is picked up later, and an idle scan needs none.
        if scan.seen.is_none() || selection.run != Default::default() {
            scan.roots.expect_listed().await?;
        }
        Ok(scan)
    }

    /// Goes through those of the hinted objects that belong to the source and exist.
    pub fn look_up(&self, hints: &BTreeSet<Hint>, seen: Option<Arc<dyn Seen>>) -> Scan {
        let covered = hints.iter().filter(|hint| self.covers(hint));
        let names: Vec<_> = covered.map(|hint| hint.name.clone()).collect();
        let store = self.place.store.clone();
        let head = move |name: String| {
            let store = store.clone();
            async move { store.head(&name).await }
        };
        let heads = stream::iter(names).map(head).buffered(LOOKUPS_AT_ONCE);
        self.begin(heads.try_filter_map(|object| ready(Ok(object))).boxed(), seen)
    }

    fn begin(&self, objects: Listing, seen: Option<Arc<dyn Seen>>) -> Scan {
        // A scan with no memory is not repeated, so nothing is kept after it.
        let catalog = if seen.is_some() { self.catalog.clone() } else { Catalog::default() };
        Scan {
            finder: self.clone(),
            folder: self.place.folder(),
            objects,
            seen,
            roots: Roots::new(&self.place, self.filter.selection().run.clone(), catalog),
            now: Timestamp::now(),
            refusal: None,
            whole: false,
        }
    }

    fn resource_for(&self, name: &str, is_source: bool) -> Result<String> {
        let Some(template) = &self.resource else {
            let folder = self.place.folder_uri();
            return Ok(resource_of(if is_source { name } else { &folder }));
        };
        resource_from(template, name)
    }
}

type Listing = BoxStream<'static, Result<ObjectInfo>>;

/// A pass over a source.
pub struct Scan {
    finder: Finder,
    folder: String,
    objects: Listing,
    seen: Option<Arc<dyn Seen>>,
    roots: Roots,
    now: Timestamp,
    /// Why the source could not be tried as an object. It counts if it is no folder either.
    refusal: Option<Error>,
    whole: bool,
}

impl Scan {
    /// The next name, or `None` at the end.
    pub async fn next(&mut self) -> Result<Option<Found>> {
        let info = match (self.objects.try_next().await, self.refusal.take()) {
            (Ok(Some(info)), _) => info,
            (Ok(None), Some(error)) | (Err(error), _) => return Err(error),
            (Ok(None), None) if self.whole => return self.roots.check_whole().map(|()| None),
            (Ok(None), None) => return Ok(None),
        };
        self.roots.meet(&info.name);
        Ok(Some(match self.judge(&info).await? {
            Ok(object) => Found::Object(object),
            Err(skip) => Found::Skipped(info, skip),
        }))
    }

    async fn judge(&mut self, info: &ObjectInfo) -> Result<Result<Object, Skip>> {
        let Finder { place, filter, .. } = &self.finder;
        let name = info.name.as_str();
        let below = name.strip_prefix(&self.folder);
        let skip = self.finder.judge_name(name).or_else(|| filter.unwanted_facts(info, self.now));
        let is_foreign = self.finder.shard.is_some_and(|shard| !shard.owns(name));
        let from = match (skip.or(is_foreign.then_some(Skip::OtherShard)), &self.seen) {
            (Some(skip), _) => Err(skip),
            (None, Some(seen)) => seen.resume(&*place.store, info).await?,
            (None, None) => Ok(Cursor::default()),
        };
        let from = match from {
            Ok(from) => from,
            Err(skip) => return Ok(Err(skip)),
        };
        let folder_columns = match below {
            None => self.roots.look_above(name).await.map(|()| Vec::new())?,
            Some(path) => match self.roots.standing(name).await? {
                Standing::Skipped(skip) => return Ok(Err(skip)),
                Standing::Listed => Vec::new(),
                Standing::Foreign => hive::columns(path),
            },
        };
        let Listed { moved, csv_types } = self.roots.listed(name);
        Ok(Ok(Object {
            pipe: None,
            store: Some(place.store.clone()),
            resource: self.finder.resource_for(name, below.is_none())?.into(),
            // A run holds many of these, and reads nothing from their metadata.
            info: ObjectInfo {
                metadata: Default::default(),
                content_type: None,
                storage_class: None,
                ..info.clone()
            },
            folder_columns,
            moved,
            csv_types,
            from,
        }))
    }
}

//! A pass over the objects of a source.

use std::{collections::BTreeSet, future::ready, sync::Arc};

use async_trait::async_trait;
use bucketline_core::{Error, ErrorKind, ObjectInfo, Result};
use bucketline_layout::hive;
use bucketline_manifest::Catalog;
use bucketline_store::{Depth, Place, Store};
use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use jiff::Timestamp;

use super::Finder;
use crate::{
    Cursor, Hint, Object, Skip,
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

impl Finder {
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

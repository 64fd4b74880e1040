//! What the manifests around a source say about its objects.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use bucketline_core::{Error, Result};
use bucketline_decode::Format;
use bucketline_layout::{is_write_name, split_folder};
use bucketline_manifest::{Catalog, Column, Committed, Entry, Moved, Runs, find_root};
use bucketline_schema::Kind;
use bucketline_store::Place;

use crate::Skip;

/// How an object stands to the manifests.
pub(crate) enum Standing {
    /// A manifest lists it.
    Listed,
    /// It is no part of a write.
    Foreign,
    Skipped(Skip),
}

/// What a manifest knows of an object that the object itself does not hold.
#[derive(Clone, Default)]
pub(crate) struct Listed {
    pub moved: Vec<Moved>,
    pub csv_types: Option<Arc<[(String, Kind)]>>,
}

pub(crate) struct Roots {
    source: Place,
    runs: Runs,
    catalog: Catalog,
    /// The folders whose manifests have been read, or `None` before the first look.
    folders: Option<Vec<String>>,
    /// The folder of the last object for which a root was looked for.
    probed: String,
    listed: HashMap<String, Listed>,
    /// The listed objects in the source that have not been met yet.
    expected: BTreeSet<String>,
    /// The URIs of the source's objects that `--after-write` moved out of their root.
    elsewhere: BTreeSet<String>,
}

impl Roots {
    pub fn new(source: &Place, runs: Runs, catalog: Catalog) -> Self {
        let (listed, expected, elsewhere) = Default::default();
        Self {
            source: source.clone(),
            runs,
            catalog,
            folders: None,
            probed: String::new(),
            listed,
            expected,
            elsewhere,
        }
    }

    /// Reads the manifests of the source's own root, unless that is done.
    async fn load(&mut self) -> Result<()> {
        if self.folders.is_some() {
            return Ok(());
        }
        self.folders = Some(Vec::new());
        let found = self.load_nearest(self.source.folder()).await?;
        if self.runs != Runs::All && found == 0 {
            let uri = self.source.uri();
            return Err(Error::not_found(format!("{uri}: --run names no committed run here")));
        }
        Ok(())
    }

    /// Reads the manifests ahead of a listing, which should then show all that they list.
    pub async fn expect_listed(&mut self) -> Result<()> {
        self.load().await?;
        let folder = self.source.folder();
        self.expected = self.listed.keys().filter(|n| n.starts_with(&folder)).cloned().collect();
        Ok(())
    }

    /// Gives the number of manifests that were read.
    async fn load_nearest(&mut self, folder: String) -> Result<usize> {
        self.probed = folder.clone();
        let place = Place { store: self.source.store.clone(), name: folder };
        let folders = self.folders.get_or_insert_default();
        let Some(root) = find_root(&place).await?.filter(|root| !folders.contains(&root.folder()))
        else {
            return Ok(0);
        };
        folders.push(root.folder());
        let writes = self.catalog.list(&root, &self.runs).await?;
        writes.iter().for_each(|write| self.add(&root, write));
        Ok(writes.len())
    }

    fn add(&mut self, root: &Place, write: &Committed) {
        let source = self.source.folder();
        let is_ours = |entry: &&Entry| {
            let resource = format!("{}{}/", root.folder(), entry.name);
            resource.starts_with(&source) || source.starts_with(&resource)
        };
        let moved = write.manifest.resources.iter().filter(|entry| entry.elsewhere).filter(is_ours);
        self.elsewhere.extend(moved.map(|entry| entry.uri.clone()));
        let mut types = HashMap::new();
        for (name, entry) in write.objects() {
            let schema = write.manifest.schemas.get(&entry.name).filter(|_| is_csv(&name));
            let csv_types =
                schema.map(|it| types.entry(&entry.name).or_insert_with(|| kinds(it)).clone());
            self.listed.insert(name, Listed { moved: entry.moved.clone(), csv_types });
        }
    }

    /// Notes that the listing showed `name`, wanted or not.
    pub fn meet(&mut self, name: &str) {
        self.expected.remove(name);
    }

    /// Fails if a whole listing has not shown all objects of the chosen run. With no run chosen it
    /// only warns, as old objects may have been deleted on purpose.
    pub fn check_whole(&self) -> Result<()> {
        let among = |all: &BTreeSet<_>| match all.len() {
            1 => String::new(),
            count => format!(", and so are {} more", count - 1),
        };
        let gone = self.expected.first().map(|name| {
            let (uri, more) = (self.source.store.uri(name), among(&self.expected));
            format!("{uri} was committed, but is gone{more}: `verify` lists all such objects")
        });
        let moved = self.elsewhere.first().map(|uri| {
            let more = among(&self.elsewhere);
            format!("{uri} is outside {}, and not read{more}: --after-write moved it, and `runs --uris` lists all", self.source.uri())
        });
        for absence in gone.into_iter().chain(moved) {
            if self.runs != Runs::All {
                return Err(Error::not_found(absence).context("the chosen run is not whole"));
            }
            tracing::warn!("{absence}");
        }
        Ok(())
    }

    /// What the manifests say of `name`, once its [`standing`](Self::standing) is known.
    pub fn listed(&self, name: &str) -> Listed {
        self.listed.get(name).cloned().unwrap_or_default()
    }

    /// Finds the manifest of an object that is a source by itself, if it may add to its records.
    pub async fn look_above(&mut self, name: &str) -> Result<()> {
        let folder = split_folder(name).0;
        let is_own_csv = is_csv(name) && is_write_name(name).is_some();
        if folder.contains('=') || (is_own_csv && !folder.is_empty()) {
            self.load_nearest(folder.into()).await?;
        }
        Ok(())
    }

    pub async fn standing(&mut self, name: &str) -> Result<Standing> {
        self.load().await?;
        let is_write = is_write_name(name).is_some();
        let folder = split_folder(name).0;
        if self.runs == Runs::All
            && is_write
            && !self.listed.contains_key(name)
            && folder != self.probed
        {
            // It may belong to a destination that lies inside the source.
            self.load_nearest(folder.into()).await?;
        }
        let below_root = self.folders.iter().flatten().any(|root| name.starts_with(root));
        Ok(if self.listed.contains_key(name) {
            Standing::Listed
        } else if self.runs != Runs::All {
            Standing::Skipped(Skip::OtherRun)
        } else if is_write && below_root {
            Standing::Skipped(Skip::Uncommitted)
        } else {
            Standing::Foreign
        })
    }
}

fn is_csv(name: &str) -> bool {
    Format::from_name(name) == Some(Format::Csv)
}

/// Leaves out a type that `--type` cannot spell, so that its column is read as text.
fn kinds(columns: &[Column]) -> Arc<[(String, Kind)]> {
    columns.iter().filter_map(|it| Some((it.name.clone(), it.type_name.parse().ok()?))).collect()
}

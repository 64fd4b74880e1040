//! Objects in buckets or folders, as a [`Source`](crate::Source).

mod backlog;
mod discover;
mod intake;
mod memory;
mod owed;
mod preview;
mod progress;
mod settings;
mod source;
mod tally;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use arrow_schema::SchemaRef;
use bucketline_checkpoint::Ledger;
use bucketline_core::{Error, Result};
use bucketline_reader::{Finder, Hint, Object, Published, Recipe, Records, Types};
use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use tokio::{sync::Mutex, time::Instant};

use self::{
    backlog::Backlog,
    discover::{Batch, Discovery, FeedState},
};
pub use self::{
    discover::Following,
    memory::OnChange,
    owed::AfterRead,
    preview::Preview,
    settings::Reading,
    tally::{Counts, Tally},
};
pub(crate) use self::{
    memory::{Entry, Memory},
    owed::Actions,
};
use crate::{Shards, piped::Progress};

/// What a job that reads objects saves besides its ledger.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ObjectsPosition {
    /// The objects that the ledger has as half read.
    pub(crate) half_read: BTreeSet<Hint>,
    pub(crate) feed: FeedState,
    /// How the job chose objects, which `state explain` draws on.
    pub(crate) recipes: Vec<Recipe>,
    pub(crate) on_change: OnChange,
    pub(crate) published: Published,
    pub(crate) actions: Actions,
    /// The segments of a spool that have been begun, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) segments: BTreeMap<String, Progress>,
}

impl ObjectsPosition {
    /// The types with which a continuous job goes on.
    pub(crate) fn types(&self, reading: &Reading) -> Option<Types> {
        let (overrides, published) = (reading.overrides.clone(), self.published.clone());
        Some(Types::continuing(overrides, published, reading.on_drift?))
    }

    /// In a continuous job, fixes the types of all `records` so far.
    pub(crate) fn publish(&mut self, records: &mut Records, reading: &Reading) {
        if reading.on_drift.is_some() {
            records.publish_types();
            self.published.clone_from(records.types().published());
        }
    }
}

/// The records of the objects that some [`Finder`]s find.
///
/// With state, it reads each generation once, and goes on inside an object where it left off.
pub struct Objects {
    finders: Vec<Finder>,
    reading: Reading,
    ledger: Option<Ledger>,
    position: ObjectsPosition,
    discovery: Arc<Mutex<Discovery>>,
    discovering: Option<BoxFuture<'static, Result<Batch>>>,
    /// Whether there is something to discover without waiting for a poll.
    more: bool,
    /// Names to look up before that.
    urgent: BTreeSet<Hint>,
    /// Standard input is in the backlog, and reading it has not begun.
    piped: bool,
    last_news: Instant,
    backlog: Backlog,
    records: Records,
    /// How many objects each resource has left, once no more can be found.
    left: HashMap<Arc<str>, usize>,
    /// The feed's messages that the last position covers.
    receipts: Vec<String>,
    tally: Tally,
    committed: Counts,
    shards: Option<Shards>,
}

impl Objects {
    /// Reads the sources of `finders`, which must not overlap. This sends no request.
    pub fn new(finders: Vec<Finder>, reading: Reading) -> Result<Self> {
        check_apart(&finders)?;
        let finders = finders.into_iter().map(|finder| finder.shard(reading.shard)).collect();
        let finders = match &reading.after_read {
            Some(after) => after.prepare(finders).map_err(|error| error.context("--after-read"))?,
            None => finders,
        };
        let discovery = Discovery::new(finders.clone(), reading.order, reading.following.clone());
        let types = Types::new(reading.overrides.clone());
        Ok(Self {
            finders,
            ledger: None,
            position: ObjectsPosition::default(),
            discovery: Arc::new(Mutex::new(discovery)),
            discovering: None,
            more: true,
            piped: false,
            urgent: BTreeSet::new(),
            last_news: Instant::now(),
            backlog: Backlog::default(),
            records: Records::new(Vec::new(), types, reading.records.clone()),
            left: HashMap::new(),
            receipts: Vec::new(),
            tally: Tally::default(),
            committed: Counts::default(),
            shards: None,
            reading,
        })
    }

    /// Reads standard input, which cannot be rewound or resumed.
    pub fn stdin(reading: Reading) -> Result<Self> {
        let mut objects = Self::new(Vec::new(), reading)?;
        objects.account(Batch { objects: vec![Object::stdin().into()], ..Batch::default() })?;
        objects.piped = true;
        Ok(objects)
    }

    /// A live view of what has been found and read.
    pub fn tally(&self) -> Tally {
        self.tally.clone()
    }

    /// The columns that the user gave a type and that no record has had.
    pub fn unused_types(&self) -> Vec<&str> {
        self.tally.unused(self.records.types())
    }

    fn read(&mut self, objects: Vec<Arc<Object>>, types: Types) {
        self.tally.line_up(&objects);
        self.left.clear();
        if !self.more && self.urgent.is_empty() && self.reading.watch.is_none() {
            for object in &objects {
                *self.left.entry(object.resource.clone()).or_default() += 1;
            }
        }
        self.records = Records::new(objects, types, self.reading.records.clone());
    }
}

/// Stops `records`, and gives its types and their schemas once they fit all of `objects`.
pub(crate) async fn relearn(
    records: &mut Records,
    objects: Vec<Arc<Object>>,
    reading: &Reading,
) -> Result<(Types, Vec<(Arc<str>, SchemaRef)>)> {
    let idle = Records::new(Vec::new(), Types::default(), reading.records.clone());
    let mut types = std::mem::replace(records, idle).into_types();
    types.learn(objects, &reading.records).await?;
    let schemas = schemas_of(&types);
    Ok((types, schemas))
}

fn schemas_of(types: &Types) -> Vec<(Arc<str>, SchemaRef)> {
    types.all().map(|(name, columns)| (name.clone(), columns.arrow())).collect()
}

fn hint(object: &Object) -> Hint {
    Hint::new(object.store.as_ref().and_then(|store| store.bucket()), &object.info.name)
}

fn check_apart(finders: &[Finder]) -> Result<()> {
    let mut sources: Vec<_> = finders.iter().map(Finder::place).collect();
    sources.sort_by_cached_key(|place| (place.store.bucket(), place.folder()));
    let overlap = sources.windows(2).find(|pair| {
        pair[0].store.bucket() == pair[1].store.bucket()
            && pair[1].folder().starts_with(&pair[0].folder())
    });
    overlap.map_or(Ok(()), |pair| {
        let (outer, inner) = (pair[0].uri(), pair[1].uri());
        Err(Error::config(format!(
            "{inner} is part of the source {outer}, and would be read twice"
        )))
    })
}

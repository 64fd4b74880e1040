//! Objects in buckets or folders, as a [`Source`].

mod backlog;
mod discover;
mod memory;
mod owed;
mod settings;
mod tally;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use arrow_schema::SchemaRef;
use bucketline_checkpoint::{Ledger, Shared, Snapshot};
use bucketline_core::{Error, ObjectInfo, Result};
use bucketline_reader::{
    Cursor, Event, Finder, Hint, Object, Published, Recipe, Records, Skip, Types,
};
use bucketline_schema::Columns;
use bucketline_store::Place;
use futures::{FutureExt, TryFutureExt, future::BoxFuture};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use tokio::{
    sync::Mutex,
    time::{Instant, sleep},
};

use self::{
    backlog::{Advance, Backlog, Ending},
    discover::{BATCH, Batch, Discovery, FeedState, Mark},
};
pub use self::{
    discover::Following,
    memory::OnChange,
    owed::AfterRead,
    settings::Reading,
    tally::{Counts, Tally},
};
pub(crate) use self::{
    memory::{Entry, Memory},
    owed::{Actions, Parked},
};
use crate::{Rejected, Shard, Shards, Source, Step, piped::Progress};

/// A source that keeps replacing its objects must not keep a run from ending.
const MOST_RETRIED: usize = 1000;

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

/// What a run would read.
#[derive(Debug)]
pub struct Preview {
    /// The objects, in order.
    pub uris: Vec<String>,
    /// What was found and skipped.
    pub counts: Counts,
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
    /// Standard input is in the backlog, and reading it has not begun.
    piped: bool,
    /// Names to look up before that.
    urgent: BTreeSet<Hint>,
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
        if self.tally.rows() == 0 { Vec::new() } else { self.records.types().unused() }
    }

    /// Looks at every record, and gives the columns of each resource.
    pub async fn learn(mut self) -> Result<Vec<(Arc<str>, Columns)>> {
        let objects = self.find_all().await?;
        let mut types = self.records.into_types();
        types.learn(objects, &self.reading.records).await?;
        Ok(types.all().map(|(resource, columns)| (resource.clone(), columns.clone())).collect())
    }

    /// Lists what a run with the state at `state` would read now, and changes nothing.
    pub async fn preview(mut self, state: Option<&Place>) -> Result<Preview> {
        if let Some(place) = state.filter(|_| self.reading.incremental) {
            let own = self.reading.shard.map(|shard| Shared::new(place).member(shard.index()));
            let place = own.as_ref().unwrap_or(place);
            self.ledger = Snapshot::<IgnoredAny>::read(place).await?.map(|saved| saved.ledger);
        }
        *self.discovery.lock().await =
            Discovery::new(self.finders.clone(), self.reading.order, None);
        let uris = self.find_all().await?.iter().map(|object| object.uri()).collect();
        Ok(Preview { uris, counts: self.tally.counts() })
    }

    async fn find_all(&mut self) -> Result<Vec<Arc<Object>>> {
        while self.more {
            let batch = self.discover(Duration::ZERO).await?;
            self.account(batch)?;
        }
        Ok(self.backlog.rewind())
    }

    fn discover(&mut self, wait: Duration) -> BoxFuture<'static, Result<Batch>> {
        let remembers = self.ledger.is_some() || self.reading.watch.is_some();
        let uncommitted = if remembers { self.backlog.entries().collect() } else { HashMap::new() };
        let memory = Memory::new(self.ledger.clone(), uncommitted, self.reading.on_change);
        let (discovery, urgent) = (self.discovery.clone(), std::mem::take(&mut self.urgent));
        async move {
            if !wait.is_zero() {
                sleep(wait).await;
            }
            discovery.lock().await.next(urgent, memory, remembers).await
        }
        .boxed()
    }

    /// Counts a batch and puts it in the backlog, and gives the objects that are to be read.
    fn account(&mut self, mut batch: Batch) -> Result<Vec<Arc<Object>>> {
        for finder in std::mem::take(&mut batch.empty) {
            self.reading.judge_empty(&finder, self.ledger.is_some())?;
        }
        self.more = batch.more;
        let found = self.tally.counts().objects_found;
        if let Some(room) = self.reading.max_objects.map(|max| (max - found) as usize)
            && batch.objects.len() >= room
        {
            batch.objects.truncate(room);
            (batch.mark, self.more, self.reading.watch) = (None, false, None);
        }
        self.tally.found(&batch);
        self.backlog.add(&batch.objects, batch.heirs, batch.mark);
        Ok(batch.objects)
    }

    fn admit(&mut self, batch: Batch) -> Result<()> {
        let objects = self.account(batch)?;
        if !objects.is_empty() {
            self.last_news = Instant::now();
            self.read(objects, self.records.types().clone());
        }
        Ok(())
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

    /// Whether there is no object for this shard, and none for another.
    fn has_found_nothing(&self) -> bool {
        let counts = self.tally.counts();
        counts.objects_found == 0 && !counts.skipped.contains_key(&Skip::OtherShard)
    }

    /// Whether nothing has been handed out since the last commit.
    fn is_quiet(&self) -> bool {
        let Counts { rows, rejected, .. } = self.tally.counts();
        (rows, rejected) == (self.committed.rows, self.committed.rejected)
    }

    fn on_event(&mut self, event: Event) -> Result<Option<Step>> {
        if !matches!(event, Event::Records { .. }) {
            self.tally.move_up();
        }
        let object = match event {
            Event::Records { object, chunk, rejects, rescued, next } => {
                self.backlog.move_to(next);
                return Ok(Some(self.tally.sift(&object, chunk, rejects, rescued, next)));
            }
            Event::Broken(object, cause) => {
                let at = self.backlog.cursor();
                self.backlog.end(Ending::Broken(at));
                self.tally.rejected(crate::RejectKind::Object);
                self.left.entry(object.resource.clone()).and_modify(|left| *left -= 1);
                let rejected = vec![Rejected::rest(&object, at, &cause)];
                return Ok(Some(Step::Sifted(object.resource.clone(), None, rejected)));
            }
            Event::Finished { object, crc32c } => {
                let after = self.reading.after_read.as_ref();
                let info = ObjectInfo { crc32c, ..object.info.clone() };
                let owed =
                    after.map(|after| after.plan(&self.finders, &hint(&object), info)).transpose();
                let owed = owed.map_err(|error| error.context("--after-read"))?.map(Box::new);
                let consumed = after.is_some_and(|after| after.action.removes_source());
                self.backlog.end(Ending::Finished { crc32c, owed, consumed });
                self.tally.finished(object.info.size);
                object
            }
            Event::Missing(object) => {
                self.on_missing(&object)?;
                object
            }
        };
        let left = self.left.get_mut(&object.resource).map(|left| {
            *left -= 1;
            *left
        });
        Ok(if left == Some(0) {
            Some(Step::Complete(object.resource.clone()))
        } else {
            self.backlog.ended().is_multiple_of(BATCH).then_some(Step::Commit)
        })
    }

    fn on_missing(&mut self, object: &Object) -> Result<()> {
        let (uri, at) = (object.uri(), self.backlog.cursor());
        if at != Cursor::default() && self.ledger.is_none() {
            return Err(Error::conflict(format!(
                "{uri} was deleted or replaced while it was being read: run again"
            )));
        }
        self.backlog.end(Ending::Missing(at));
        let missing = self.tally.missing(uri, object.info.generation);
        // A new generation is read in its stead, so the resource is not complete yet.
        if missing <= MOST_RETRIED {
            self.urgent.insert(hint(object));
            self.left.remove(&object.resource);
        }
        Ok(())
    }

    /// Reports the half-read generations that vanished while the job was down, and has the others
    /// read first.
    async fn check_half_read(&mut self, ledger: &Ledger) -> Result<()> {
        for hint in std::mem::take(&mut self.position.half_read) {
            let mut stores = self.finders.iter().map(|finder| &*finder.place().store);
            let Some(store) = stores.find(|store| store.bucket() == hint.bucket.as_deref()) else {
                continue;
            };
            let uri = store.uri(&hint.name);
            let Some(entry) = ledger.get::<Entry>(&uri).await? else { continue };
            match store.head(&hint.name).await? {
                Some(info) if entry.has_content_of(store, &info).await? => {
                    self.position.half_read.insert(hint.clone());
                    self.urgent.insert(hint);
                }
                _ => {
                    self.tally.missing(uri, entry.generation);
                    self.backlog.note_news();
                }
            }
        }
        self.committed = self.tally.counts();
        Ok(())
    }
}

impl Source for Objects {
    type Position = ObjectsPosition;

    async fn resume(&mut self, position: Option<ObjectsPosition>, ledger: &Ledger) -> Result<()> {
        self.position = position.unwrap_or_default();
        self.position.actions.remind();
        self.position.recipes = self.finders.iter().map(Finder::recipe).collect();
        self.position.on_change = self.reading.on_change;
        if let Some(on_drift) = self.reading.on_drift {
            let (overrides, published) =
                (self.reading.overrides.clone(), self.position.published.clone());
            let mut types = Types::continuing(overrides, published, on_drift);
            self.shards.iter().try_for_each(|shards| types.adopt(shards.published()))?;
            self.read(Vec::new(), types);
        }
        if !self.reading.incremental {
            return Ok(());
        }
        self.ledger = Some(ledger.clone());
        self.reading.records.checksums = true;
        self.discovery.lock().await.state = self.position.feed.clone();
        self.check_half_read(ledger).await
    }

    async fn next(&mut self, max_rows: usize) -> Result<Step> {
        loop {
            let room = self.reading.limit.map_or(u64::MAX, |limit| limit - self.tally.rows());
            if room == 0 {
                return Ok(Step::End);
            }
            if std::mem::take(&mut self.piped) {
                let objects = self.backlog.rewind();
                self.read(objects, self.records.types().clone());
            } else if let Some(event) = self.records.next(max_rows.min(room as usize)).await? {
                if let Some(step) = self.on_event(event)? {
                    return Ok(step);
                }
            } else if let Some(discovering) = &mut self.discovering {
                let batch = discovering.await;
                self.discovering = None;
                self.admit(batch?)?;
            } else if self.more || !self.urgent.is_empty() {
                self.discovering = Some(self.discover(Duration::ZERO));
            } else if let Some(poll) = self.reading.watch {
                // The longer nothing comes, the less often it is asked for.
                let wait = (poll + self.last_news.elapsed() / 10).min(poll * 12);
                self.discovering = Some(self.discover(wait));
                if self.is_quiet() && self.backlog.take_news() {
                    return Ok(Step::Commit);
                }
            } else if self.reading.fail_if_empty && self.has_found_nothing() {
                return Err(Error::not_found("there is no object to read (--fail-if-empty)"));
            } else {
                let quiet = self.is_quiet();
                return Ok(if quiet && self.backlog.take_news() {
                    Step::Commit
                } else {
                    Step::End
                });
            }
        }
    }

    fn position(&mut self) -> ObjectsPosition {
        let Advance { entries, ended, half_read, marks } = self.backlog.advance();
        if let Some(ledger) = &self.ledger {
            entries.iter().for_each(|(uri, entry)| ledger.insert(uri, entry));
        }
        for (object, ending) in ended {
            self.position.half_read.remove(&hint(&object));
            if let Ending::Finished { owed: Some(task), .. } = ending {
                self.position.actions.owed.push(*task);
            }
        }
        if self.reading.on_drift.is_some() {
            self.records.publish_types();
            self.position.published.clone_from(self.records.types().published());
        }
        self.position.half_read.extend(half_read.as_deref().map(hint));
        for Mark { state, receipts } in marks {
            self.position.feed = state;
            self.receipts.extend(receipts);
        }
        self.committed = self.tally.counts();
        self.position.clone()
    }

    async fn acknowledge(&mut self) -> Result<()> {
        if !self.position.actions.owed.is_empty() {
            let unable =
                || Error::config("the state owes --after-read actions: pass that flag again");
            let connector = &self.reading.after_read.as_ref().ok_or_else(unable)?.connector;
            self.tally.conflicts(self.position.actions.perform(connector).await?);
        }
        match &self.reading.following {
            Some(following) => following.feed.acknowledge(std::mem::take(&mut self.receipts)).await,
            None => Ok(()),
        }
    }

    async fn rewind(&mut self, cause: Error) -> Result<Vec<(Arc<str>, SchemaRef)>> {
        if self.finders.is_empty() {
            return Err(cause);
        }
        let objects = self.backlog.rewind();
        self.tally.rewind(&self.committed);
        // A search that is under way took those objects for read, so nothing may inherit from them.
        let disinherit = |batch| Batch { heirs: Vec::new(), ..batch };
        self.discovering = self.discovering.take().map(|batch| batch.map_ok(disinherit).boxed());
        let (mut types, mut schemas) =
            relearn(&mut self.records, objects.clone(), &self.reading).await?;
        if let Some(shards) = &mut self.shards {
            shards.settle(&mut types).await?;
            schemas = schemas_of(&types);
        }
        self.read(objects, types);
        Ok(schemas)
    }

    fn shard(&self) -> Option<Shard> {
        self.reading.shard
    }

    fn join(&mut self, shards: Shards) {
        self.shards = self.reading.on_drift.map(|_| shards);
    }

    async fn agree(&mut self) -> Result<bool> {
        let Some(shards) = &mut self.shards else { return Ok(true) };
        shards.agree(&self.records.types().used()).await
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

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};
use bucketline_core::{Error, ErrorKind, Result};
use bucketline_layout::{Id, check_resource};
use bucketline_manifest::{Closed, Manifest};
use bucketline_schema::Chunk;
use bucketline_store::Place;
use serde::Serialize;

use crate::{
    Prepared, Settings, Written,
    dispatch::Dispatch,
    pending::{discard_all, sync_all},
    plan::Plan,
    resource::Resource,
    rows::{columns_for, convert},
    shared::{Call, Shared, warn_if_left},
    task::blocking,
};

/// What all records count as, where a template names their resources.
const ALL_RECORDS: &str = "records";
/// The most `serde` values that become one chunk.
const ROWS_AT_ONCE: usize = 8192;

/// One write: any number of resources, which become visible together. It needs a Tokio runtime.
///
/// After any error the write cannot be committed, and later calls return that same error.
/// Dropping a sink cancels its uploads in the background; [`abort`](Self::abort) waits for that.
pub struct Sink {
    shared: Arc<Shared>,
    resources: BTreeMap<String, Resource>,
    dispatch: Dispatch,
}

impl Sink {
    /// Checks `settings` and begins a write to `place`. It sends no request.
    pub fn new(place: Place, settings: Settings) -> Result<Self> {
        let random = getrandom::u64()
            .map_err(|error| Error::unavailable(format!("cannot make a random id: {error}")))?;
        let shared = Arc::new(Shared::new(Plan::new(place, settings, random)?));
        Ok(Self { dispatch: Dispatch::new(shared.clone()), resources: BTreeMap::new(), shared })
    }

    /// The run's id.
    pub fn run(&self) -> &Id {
        &self.shared.plan.run
    }

    /// The encoded bytes that have been handed to uploads so far.
    pub fn bytes_written(&self) -> u64 {
        self.shared.bytes_written.load(Relaxed)
    }

    /// Tells the columns of `resource` before its first records, which is optional.
    ///
    /// Batches must then have these fields, and [`write_rows`](Self::write_rows) gives them to
    /// Parquet. JSON records pass through as they are; for them, a `dt` column here names the
    /// default partition `run_dt=` from the start.
    pub fn declare(&mut self, resource: &str, schema: SchemaRef) -> Result<()> {
        let (shared, resource) = (self.shared.clone(), self.name(resource));
        let declared = self.resource(resource).and_then(|known| {
            known.declare(resource, &schema, &shared.plan).map_err(|e| e.context(resource))
        });
        shared.settle(declared)
    }

    /// Adds records to `resource`, after those written before.
    ///
    /// It waits only while the sink's buffers are full, so a failure to encode or upload these
    /// records is returned by a later call. `Drift` is about this very chunk: a batch has other
    /// fields than those before it, or JSON records have a `dt` key that the first ones lacked.
    ///
    /// A call that is dropped has written nothing, or else fails the write.
    pub async fn write(&mut self, resource: &str, chunk: impl Into<Chunk>) -> Result<()> {
        let (shared, chunk) = (self.shared.clone(), chunk.into());
        shared.unless_failed(self.accept(resource, chunk)).await
    }

    /// Adds values that serialize as JSON objects, as [`write`](Self::write) adds a chunk.
    ///
    /// For Parquet, the columns are those [declared](Self::declare), else the ones that hold the
    /// first call's rows unchanged. A field or a value that they cannot hold is `Drift`.
    pub async fn write_rows(&mut self, resource: &str, rows: &[impl Serialize]) -> Result<()> {
        let shared = self.shared.clone();
        let schema = self.resources.get(self.name(resource)).and_then(|known| known.schema.clone());
        let format = shared.plan.settings.encoding.format();
        let mut call = Call::new(&shared);
        let write = async {
            let in_resource = |error: Error| error.context(resource);
            let columns = columns_for(rows, format, schema).map_err(in_resource)?;
            // The first rows are encoded while the next are converted.
            for first in (0..rows.len().max(1)).step_by(ROWS_AT_ONCE) {
                let part = &rows[first..rows.len().min(first + ROWS_AT_ONCE)];
                let chunk = convert(part, first, columns.clone()).map_err(in_resource)?;
                self.accept(resource, chunk).await?;
                call.is_half_done = true;
            }
            Ok(())
        };
        let outcome = shared.unless_failed(write).await;
        call.is_half_done = false;
        outcome
    }

    /// Says that `resource` has no more records, so that its buffers are freed. Its objects are
    /// completed in the background, and stay invisible until the commit.
    pub async fn close_resource(&mut self, resource: &str) -> Result<()> {
        let shared = self.shared.clone();
        let close = async {
            let known = self.resources.get_mut(resource);
            let Some(known) = known.filter(|_| shared.plan.rules.resource.is_none()) else {
                return Ok(());
            };
            known.is_closed = true;
            match &known.route {
                Some(route) if !shared.plan.is_one_file() => {
                    self.dispatch.finish(resource, route).await
                }
                _ => Ok(()),
            }
        };
        shared.unless_failed(close).await
    }

    /// Says why the write is about to end, which the manifest records for each object still open.
    pub fn end_for(&mut self, reason: Closed) {
        self.dispatch.writers.ending = reason;
    }

    /// Completes every object without making it visible. After an error nothing is left.
    pub async fn prepare(mut self) -> Result<Prepared> {
        let shared = self.shared.clone();
        _ = shared.unless_failed(self.finish_writers()).await;
        self.dispatch.writers.join().await;
        let synced = sync_all(&shared.plan.place, shared.objects_opened.load(Relaxed));
        if let Err(error) = shared.unless_failed(synced).await {
            warn_if_left(self.abort().await);
            return Err(error);
        }
        let plan = &shared.plan;
        let (entries, objects) = shared.take_complete();
        let mut manifest = Manifest::new(&plan.place, &plan.run);
        plan.count_on(entries.len());
        manifest.write = Some(plan.write.clone());
        manifest.created = Some(plan.settings.clock.now());
        let given = self.resources.keys().filter(|_| plan.rules.resource.is_none());
        for name in given.chain(entries.iter().map(|entry| &entry.name)).collect::<BTreeSet<_>>() {
            let columns = self.resources.get(self.name(name)).and_then(Resource::columns);
            manifest.schemas.extend(columns.map(|columns| (name.clone(), columns)));
            let keys = self.dispatch.keys.get(self.name(name)).filter(|keys| !keys.is_empty());
            manifest.partitions.extend(keys.map(|keys| (name.clone(), keys.clone())));
        }
        manifest.resources = entries;
        Ok(Prepared::new(plan, manifest, objects))
    }

    /// Does [`prepare`](Self::prepare), then [`Prepared::commit`].
    pub async fn commit(self) -> Result<Written> {
        let place = self.shared.plan.place.clone();
        self.prepare().await?.commit(&place).await
    }

    /// Cancels the write, and waits until its uploads are gone.
    pub async fn abort(mut self) -> Result<()> {
        self.dispatch.writers.cancel();
        self.dispatch.writers.join().await;
        discard_all(&*self.shared.plan.place.store, self.shared.take_complete().1).await
    }

    /// Discards all that was written, and begins the write again, as after `Drift`. The write keeps
    /// its start time, and remembers the resources whose JSON records had a late `dt` key.
    pub async fn restart(&mut self) -> Result<()> {
        let plan = &self.shared.plan;
        let settings = Settings { started: Some(plan.started), ..plan.settings.clone() };
        let mut fresh = Self::new(plan.place.clone(), settings)?;
        let dated = self.resources.iter().filter(|(_, known)| known.has_date);
        fresh.resources = dated.map(|(name, _)| (name.clone(), Resource::with_date())).collect();
        std::mem::replace(self, fresh).abort().await
    }

    /// How many more records to write before asking again, so that the largest object ends at about
    /// `size` stored bytes. It is zero once that is reached. Near it, this waits for the encoders.
    pub async fn room(&mut self, size: u64) -> Result<usize> {
        self.shared.wanted_size.fetch_min(size, Relaxed);
        let room = self.dispatch.room(size).await;
        self.shared.settle(room.clone().map(drop)).and(room)
    }

    /// The name under which the sink knows the records that a caller gives as `resource`.
    fn name<'a>(&self, resource: &'a str) -> &'a str {
        if self.shared.plan.rules.resource.is_some() { ALL_RECORDS } else { resource }
    }

    fn resource(&mut self, name: &str) -> Result<&mut Resource> {
        check_resource(name)?;
        match self.resources.entry(name.into()).or_default() {
            Resource { is_closed: true, .. } => Err(Error::config(format!(
                "the resource {name} was closed and takes no more records"
            ))),
            open => Ok(open),
        }
    }

    async fn accept(&mut self, name: &str, chunk: Chunk) -> Result<()> {
        let name = self.name(name);
        if let Chunk::Batch(batch) = &chunk {
            self.declare(name, batch.schema())?;
        }
        let (shared, known) = (self.shared.clone(), self.resource(name)?);
        if chunk.rows() == 0 {
            return Ok(());
        }
        let route = if let Chunk::Json(_) = chunk {
            let (mut copy, name, chunk) = (known.clone(), name.to_owned(), chunk.clone());
            let admit = move || Ok((copy.admit(&name, &chunk, &shared.plan), copy));
            let route;
            (route, *known) = blocking(admit).await?;
            route
        } else {
            known.admit(name, &chunk, &shared.plan)
        };
        self.dispatch.send(name, route.map_err(|error| error.context(name))?, chunk).await
    }

    async fn finish_writers(&mut self) -> Result<()> {
        self.refuse_committed_run().await?;
        if self.shared.plan.is_one_file() && self.dispatch.writers.is_empty() {
            let schema = self.resources.values().find_map(|known| known.schema.clone());
            let empty = RecordBatch::new_empty(schema.unwrap_or_else(|| Schema::empty().into()));
            self.dispatch.writers.send(self.shared.plan.file_route(), empty.into()).await?;
        }
        self.dispatch.finish_all().await
    }

    /// A second write under a run's id would publish its objects, then fail on the manifest.
    async fn refuse_committed_run(&self) -> Result<()> {
        let plan = &self.shared.plan;
        let Some(key) = plan.manifest_key().filter(|_| !plan.has_unique_names()) else {
            return Ok(());
        };
        match plan.place.store.head(&(plan.place.folder() + &key)).await {
            Ok(Some(_)) => Err(Error::conflict(format!(
                "the run {} is already committed in {}: choose another --run-id",
                plan.run,
                plan.place.uri()
            ))),
            Err(error) if error.kind() != ErrorKind::Denied => Err(error),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plan = &self.shared.plan;
        f.debug_struct("Sink").field("place", &plan.place.uri()).field("run", &plan.run).finish()
    }
}

//! One object, from its first record until it is complete.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use bucketline_core::Result;
use bucketline_encode::Encoder;
use bucketline_manifest::{Closed, Entry};
use bucketline_store::{Staged, WriteOptions};
use bytes::Bytes;
use futures::{TryFutureExt, future::try_join};
use tokio::sync::mpsc;

use crate::{
    outlet::Outlet,
    pending::{Pending, SYNCED_ALONE},
    plan::Route,
    queued::Queued,
    roll::Fill,
    shared::{Shared, warn_if_left},
    shelf::Shelved,
};

pub(crate) struct Object {
    shared: Arc<Shared>,
    route: Route,
    /// Its final name in the store.
    name: String,
    /// Away while it works on the pool.
    encoder: Option<Encoder>,
    upload: Outlet,
    /// The encoder's memory that a flush does not free.
    floor: usize,
    pub fill: Fill,
}

impl Object {
    pub async fn open(shared: &Arc<Shared>, route: &Route, part: u64) -> Result<Self> {
        let plan = &shared.plan;
        let number = shared.objects_opened.fetch_add(1, Relaxed);
        let (name, staging) = (plan.object_name(route, part, number)?, plan.staging_name(number));
        let synced_with = (number >= SYNCED_ALONE).then(|| plan.place.folder());
        let options = WriteOptions { synced_with, ..plan.write_options()? };
        let upload = plan.place.store.upload(staging.as_ref().unwrap_or(&name), &options).await?;
        Ok(Self {
            upload: Outlet::new(shared, upload),
            encoder: Some(Encoder::new(plan.settings.encoding)),
            shared: shared.clone(),
            route: route.clone(),
            name,
            floor: 0,
            fill: Fill::default(),
        })
    }

    /// Encodes `queued`, and uploads the bytes of each chunk while the next is encoded.
    pub async fn write(&mut self, queued: Vec<Queued>) -> Result<()> {
        self.step(queued, |_| Ok(())).await
    }

    pub async fn flush(&mut self) -> Result<()> {
        self.step(Vec::new(), Encoder::flush).await?;
        self.floor = self.encoder.as_ref().map_or(0, Encoder::memory_size);
        Ok(())
    }

    /// The memory that a flush would free.
    pub fn buffered(&self) -> usize {
        self.encoder.as_ref().map_or(0, Encoder::memory_size).saturating_sub(self.floor)
    }

    /// Completes the object with `last`, and adds it to the write. A failure fails the write.
    pub async fn close(mut self, last: Vec<Queued>, reason: Closed) {
        let shared = self.shared.clone();
        let finish = |encoder: Encoder| Ok((encoder.finish()?, ()));
        let sent = async {
            self.encode(last, finish).await?;
            self.upload.catch_up().await
        };
        if shared.unless_failed(sent).await.is_err() {
            return self.cancel().await;
        }
        // Staging is not interrupted, so that whatever it leaves is known and can be discarded.
        self.stage(reason).await.unwrap_or_else(|error| shared.fail(error));
    }

    pub async fn cancel(self) {
        self.upload.cancel().await;
    }

    async fn step(
        &mut self,
        queued: Vec<Queued>,
        then: fn(&mut Encoder) -> Result<()>,
    ) -> Result<()> {
        let then = move |mut encoder| then(&mut encoder).map(|()| (encoder.take(), encoder));
        let encoder = self.encode(queued, then).await?;
        self.fill.size = encoder.size();
        self.encoder = Some(encoder);
        Ok(())
    }

    /// Writes `queued`, and does `then`, which gives the last bytes to upload.
    async fn encode<T: Send + 'static>(
        &mut self,
        queued: Vec<Queued>,
        then: impl FnOnce(Encoder) -> Result<(Vec<Bytes>, T)> + Send + 'static,
    ) -> Result<T> {
        let Self { shared, name, encoder, upload, fill, .. } = self;
        let mut encoder = encoder.take().expect("an object is cancelled once a step fails");
        for Queued { chunk, .. } in &queued {
            fill.rows += chunk.rows() as u64;
            fill.input += chunk.memory_size() as u64;
        }
        let (sender, mut made) = mpsc::unbounded_channel();
        let encoding = shared.pool.run(move || {
            let emit = |pieces: Vec<Bytes>| _ = (!pieces.is_empty()).then(|| sender.send(pieces));
            for one in queued {
                emit(encoder.take());
                encoder.write(&one.chunk)?;
            }
            let (pieces, outcome) = then(encoder)?;
            emit(pieces);
            Ok(outcome)
        });
        let sending = async {
            while let Some(pieces) = made.recv().await {
                upload.send(pieces).await?;
            }
            Ok(())
        };
        let encoding = encoding.map_err(|error| error.context(shared.plan.place.store.uri(name)));
        Ok(try_join(encoding, sending).await?.0)
    }

    async fn stage(self, reason: Closed) -> Result<()> {
        let Self { shared, route, name, upload, fill, .. } = self;
        let staged = upload.stage().await?;
        let (key, uri) = shared.plan.locate(&name);
        let entry = Entry {
            name: route.resource,
            key,
            uri,
            rows: fill.rows,
            bytes: staged.size,
            crc32c: staged.crc32c,
            closed: Some(reason),
            elsewhere: false,
            moved: route.moved,
        };
        match hold(&shared, staged.clone(), name).await {
            Ok(pending) => shared.add_complete(entry, pending),
            Err(error) => {
                warn_if_left(shared.plan.place.store.discard(&staged).await);
                return Err(error);
            }
        }
        Ok(())
    }
}

/// Puts a complete upload where it waits to become `target`.
async fn hold(shared: &Arc<Shared>, staged: Staged, target: String) -> Result<Pending> {
    if staged.name == target {
        if shared.plan.place.store.bucket().is_none() {
            return Ok(Pending::Finalize(Shelved::Memory(staged)));
        }
        let keeper = shared.clone();
        return shared.pool.run(move || keeper.shelve(&staged).map(Pending::Finalize)).await;
    }
    let source = shared.plan.place.store.finalize(&staged).await?;
    Ok(Pending::Rename { source: source.into(), target })
}

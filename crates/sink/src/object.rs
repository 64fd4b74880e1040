//! One object, from its first record until it is complete.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use bucketline_core::Result;
use bucketline_encode::Encoder;
use bucketline_manifest::{Closed, Entry};
use bucketline_schema::Chunk;
use bucketline_store::{Staged, Upload, WriteOptions};
use bytes::Bytes;

use crate::{
    pending::{Pending, SYNCED_ALONE},
    plan::Route,
    roll::Fill,
    shared::{Shared, warn_if_left},
};

pub(crate) struct Object {
    shared: Arc<Shared>,
    route: Route,
    /// Its final name in the store.
    name: String,
    /// Away while it works on a blocking thread.
    encoder: Option<Encoder>,
    upload: Box<dyn Upload>,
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
        Ok(Self {
            upload: plan.place.store.upload(staging.as_ref().unwrap_or(&name), &options).await?,
            encoder: Some(Encoder::new(plan.settings.encoding)),
            shared: shared.clone(),
            route: route.clone(),
            name,
            floor: 0,
            fill: Fill::default(),
        })
    }

    pub async fn write(&mut self, chunk: Chunk) -> Result<()> {
        self.fill.rows += chunk.rows() as u64;
        self.fill.input += chunk.memory_size() as u64;
        self.encode(move |encoder| encoder.write(&chunk)).await
    }

    pub async fn flush(&mut self) -> Result<()> {
        self.encode(Encoder::flush).await?;
        self.floor = self.encoder.as_ref().map_or(0, Encoder::memory_size);
        Ok(())
    }

    /// The memory that a flush would free.
    pub fn buffered(&self) -> usize {
        self.encoder.as_ref().map_or(0, Encoder::memory_size).saturating_sub(self.floor)
    }

    /// Completes the object, and adds it to the write. A failure fails the write.
    pub async fn close(mut self, reason: Closed) {
        let shared = self.shared.clone();
        if shared.unless_failed(self.finish_encoding()).await.is_err() {
            return self.cancel().await;
        }
        // Staging is not interrupted, so that whatever it leaves is known and can be discarded.
        self.stage(reason).await.unwrap_or_else(|error| shared.fail(error));
    }

    pub async fn cancel(self) {
        warn_if_left(self.upload.cancel().await);
    }

    fn take_encoder(&mut self) -> Encoder {
        self.encoder.take().expect("an object is cancelled once a step fails or is interrupted")
    }

    async fn encode(
        &mut self,
        step: impl FnOnce(&mut Encoder) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let mut encoder = self.take_encoder();
        let encoded =
            self.shared.budget.compute(move || step(&mut encoder).map(|()| encoder)).await;
        let mut encoder = encoded.map_err(|error| error.context(self.uri()))?;
        let pieces = encoder.take();
        self.fill.size = encoder.size();
        self.encoder = Some(encoder);
        self.send(pieces).await
    }

    async fn finish_encoding(&mut self) -> Result<()> {
        let encoder = self.take_encoder();
        let pieces = self.shared.budget.compute(move || encoder.finish()).await;
        self.send(pieces.map_err(|error| error.context(self.uri()))?).await
    }

    async fn send(&mut self, pieces: Vec<Bytes>) -> Result<()> {
        for piece in pieces {
            let size = piece.len() as u64;
            self.upload.write(piece).await?;
            self.shared.bytes_written.fetch_add(size, Relaxed);
        }
        Ok(())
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

    fn uri(&self) -> String {
        self.shared.plan.place.store.uri(&self.name)
    }
}

/// Puts a complete upload where it waits to become `target`.
async fn hold(shared: &Arc<Shared>, staged: Staged, target: String) -> Result<Pending> {
    if staged.name == target {
        let keeper = shared.clone();
        return shared.budget.compute(move || keeper.shelve(&staged).map(Pending::Finalize)).await;
    }
    let source = shared.plan.place.store.finalize(&staged).await?;
    Ok(Pending::Rename { source: source.into(), target })
}

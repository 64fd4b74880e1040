//! The two sources, and what feeds them. Each record has an `id` of its own.

use std::{future::poll_fn, pin::pin, sync::Arc, sync::mpsc, time::Duration};

use arrow_schema::SchemaRef;
use bucketline_core::{Error, Result};
use bucketline_pipeline::{Finder, Ledger, Objects, Reading, Source, Step};
use bucketline_schema::{Chunk, JsonLines};
use bucketline_store::WriteOptions;
use tokio::time::sleep;

use super::{
    SOURCE,
    process::Process,
    world::{Shared, World},
};

const POLL: Duration = Duration::from_millis(700);

/// A source, with the producer at its other end.
pub trait Simulated: Source + Sized + 'static {
    /// Makes or changes some input.
    fn produce(shared: &mut Shared);

    /// A source that ends with its input, unless it is to `watch`.
    fn open(world: &World, process: &Process, watch: bool) -> Self;
}

/// A library user's queue, whose position is an offset. Its records are those of one input.
pub struct Queue {
    world: World,
    offset: usize,
    watch: bool,
}

impl Simulated for Queue {
    fn produce(shared: &mut Shared) {
        let ids = shared.inputs.entry("queue".into()).or_insert_with(|| vec![Vec::new()]);
        let offsets = ids[0].len()..ids[0].len() + shared.random.usize(1..5);
        ids[0].extend(offsets.map(|offset| format!("q{offset}")));
    }

    fn open(world: &World, _: &Process, watch: bool) -> Self {
        Self { world: world.clone(), offset: 0, watch }
    }
}

impl Source for Queue {
    type Position = usize;

    async fn resume(&mut self, position: Option<usize>, _: &Ledger) -> Result<()> {
        self.offset = position.unwrap_or(0);
        Ok(())
    }

    async fn next(&mut self, max_rows: usize) -> Result<Step> {
        loop {
            let ids = self.world.lock().inputs["queue"][0][self.offset..].to_vec();
            let rows = ids.len().min(max_rows).min(3);
            if rows > 0 {
                self.offset += rows;
                let lines: String =
                    ids[..rows].iter().map(|id| format!("{{\"id\":\"{id}\"}}\n")).collect();
                let chunk = Chunk::Json(JsonLines::from_checked(lines.into(), rows));
                return Ok(Step::Records("queue".into(), chunk));
            }
            if !self.watch {
                return Ok(Step::End);
            }
            sleep(POLL).await;
        }
    }

    fn position(&mut self) -> usize {
        self.offset
    }

    async fn acknowledge(&mut self) -> Result<()> {
        let shared = self.world.lock();
        let Some(id) = shared.inputs["queue"][0][..self.offset].last() else { return Ok(()) };
        let is_published = shared.listed().rev().any(|name| shared.ids_in([name]).contains(id));
        let early = || Error::data(format!("{id} was acknowledged before it was published"));
        is_published.then_some(()).ok_or_else(early)
    }
}

/// [`Objects`], which decodes on other threads. The paused clock would leap ahead meanwhile, so
/// this holds it back.
pub struct Files {
    objects: Objects,
    /// The objects that were reported as missing without being found.
    vanished: usize,
}

/// The clock stands still until the result is dropped, as it does during any blocking task.
fn hold_clock() -> mpsc::Sender<()> {
    let (sender, receiver) = mpsc::channel();
    tokio::task::spawn_blocking(move || receiver.recv());
    sender
}

impl Simulated for Files {
    /// Adds a file, replaces one, or stores one's bytes again. Some bring a column of their own.
    fn produce(shared: &mut Shared) {
        let file = shared.random.u8(..5);
        let name = format!("{SOURCE}{file}.csv");
        let bytes = match shared.bucket.head(&name).filter(|_| shared.random.bool()) {
            Some(live) => shared.bucket.read(&live).unwrap(),
            None => {
                let versions = shared.inputs.entry(name.clone()).or_default();
                let stem = format!("f{file}v{}", versions.len());
                let ids: Vec<_> =
                    (0..shared.random.u8(1..7)).map(|row| format!("{stem}r{row}")).collect();
                let column = if shared.random.u8(..3) == 0 { &stem } else { "note" };
                let rows: String = ids.iter().map(|id| format!("{id},x\n")).collect();
                versions.push(ids);
                format!("id,{column}\n{rows}").into()
            }
        };
        let stored = shared.bucket.store(&name, bytes, &WriteOptions::default());
        let version = shared.inputs[&name].len() - 1;
        shared.note(format!("{name} #{} holds version {version}", stored.generation));
    }

    fn open(_: &World, process: &Process, watch: bool) -> Self {
        let finder = Finder::new(process.place(SOURCE), &Default::default()).unwrap();
        let mut reading = Reading { watch: watch.then_some(POLL), ..Reading::default() };
        reading.records.sample = 1;
        Self { objects: Objects::new(vec![finder], reading).unwrap(), vanished: 0 }
    }
}

impl Source for Files {
    type Position = <Objects as Source>::Position;

    async fn resume(&mut self, position: Option<Self::Position>, ledger: &Ledger) -> Result<()> {
        self.objects.resume(position, ledger).await?;
        self.vanished = self.objects.tally().counts().missing.len();
        Ok(())
    }

    async fn next(&mut self, max_rows: usize) -> Result<Step> {
        let (tally, vanished) = (self.objects.tally(), self.vanished);
        let (mut next, mut hold) = (pin!(self.objects.next(max_rows)), None);
        poll_fn(|context| {
            let polled = next.as_mut().poll(context);
            let counts = tally.counts();
            let ended = counts.objects_read + (counts.missing.len() - vanished) as u64;
            let is_reading = polled.is_pending() && ended < counts.objects_found;
            hold = is_reading.then(|| hold.take().unwrap_or_else(hold_clock));
            polled
        })
        .await
    }

    fn position(&mut self) -> Self::Position {
        self.objects.position()
    }

    async fn acknowledge(&mut self) -> Result<()> {
        self.objects.acknowledge().await
    }

    async fn rewind(&mut self, cause: Error) -> Result<Vec<(Arc<str>, SchemaRef)>> {
        let _hold = hold_clock();
        self.objects.rewind(cause).await
    }
}

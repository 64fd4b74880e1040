//! Decodes pages to batches. The columns of a large stretch are dealt out to several threads.

use std::{
    cmp::Reverse,
    iter,
    num::NonZero,
    sync::{Arc, LazyLock, mpsc},
    thread,
};

use arrow_array::{ArrayRef, RecordBatch};
use bucketline_core::Result;
use parquet::arrow::{
    ProjectionMask,
    arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder},
};

use super::{object::Object, sizes::Sizes, stretches::Stretch};

/// Sizes are guesses, so the rows of a batch have a cap of their own.
const MAX_BATCH_ROWS: u64 = 8192;
/// The blocks of work that are worth a thread.
const BLOCKS_A_THREAD: u64 = 2;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// Batches of some of the columns.
type Share = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// Reads one stretch after another.
pub(super) struct Pages {
    object: Arc<Object>,
    metadata: ArrowReaderMetadata,
    block_size: u64,
    /// Each with the places of its columns. The first is read by the caller's thread.
    shares: Vec<(Vec<usize>, Share)>,
    helpers: Vec<Helper>,
}

impl Pages {
    pub fn new(object: Arc<Object>, metadata: ArrowReaderMetadata, block_size: u64) -> Self {
        Self { object, metadata, block_size, shares: Vec::new(), helpers: Vec::new() }
    }

    /// Turns to `stretch`, at the row `from` of the file.
    pub fn begin(&mut self, stretch: &Stretch, from: u64) -> Result<()> {
        let groups = &self.metadata.metadata().row_groups()[stretch.groups.clone()];
        let sizes = Sizes::of(groups, &stretch.windows)?;
        let batch_rows = (2 * self.block_size / sizes.row).clamp(1, MAX_BATCH_ROWS);
        for columns in deal(&sizes.columns, self.threads(&sizes.columns)) {
            let mut share = self.read(stretch, &columns, from, batch_rows)?;
            if let Some(helper) = self.shares.len().checked_sub(1) {
                if helper == self.helpers.len() {
                    self.helpers.push(Helper::start()?);
                }
                share = self.helpers[helper].take_over(share);
            }
            self.shares.push((columns, share));
        }
        Ok(())
    }

    /// The next batch of the stretch.
    pub fn next(&mut self) -> Result<Option<RecordBatch>> {
        let batch = match &mut self.shares[..] {
            [(_, all)] => all.next().transpose()?,
            _ => self.join()?,
        };
        if batch.is_none() {
            self.shares.clear();
        }
        Ok(batch)
    }

    fn join(&mut self) -> Result<Option<RecordBatch>> {
        let mut arrays: Vec<(usize, ArrayRef)> = Vec::new();
        for (places, share) in &mut self.shares {
            if let Some(batch) = share.next().transpose()? {
                arrays.extend(places.iter().copied().zip(batch.columns().iter().cloned()));
            }
        }
        arrays.sort_unstable_by_key(|&(place, _)| place);
        let arrays: Vec<_> = arrays.into_iter().map(|(_, array)| array).collect();
        let schema = self.metadata.schema().clone();
        let batch = (!arrays.is_empty()).then(|| RecordBatch::try_new(schema, arrays));
        batch.transpose().map_err(|_| self.object.damaged("its columns differ in length"))
    }

    fn threads(&self, sizes: &[u64]) -> usize {
        // The library leaves out a group without leaves, after which places would not match.
        if sizes.len() != self.metadata.schema().fields().len() {
            return 1;
        }
        let size = sizes.iter().copied().fold(0, u64::saturating_add);
        let worthwhile = size / (BLOCKS_A_THREAD * self.block_size).max(1);
        CORES.min(sizes.len()).min(worthwhile as usize).max(1)
    }

    fn read(&self, stretch: &Stretch, columns: &[usize], from: u64, rows: u64) -> Result<Share> {
        let (object, metadata) = (self.object.clone(), self.metadata.clone());
        let mask = ProjectionMask::roots(metadata.parquet_schema(), columns.iter().copied());
        let builder =
            ParquetRecordBatchReaderBuilder::new_with_metadata(stretch.windows.clone(), metadata)
                .with_projection(mask)
                .with_row_groups(stretch.groups.clone().collect())
                .with_batch_size(rows as usize);
        let builder = match from - stretch.rows.start {
            0 => builder,
            skipped => builder.with_offset(skipped as usize),
        };
        let mut reader = builder.build().map_err(|error| object.damaged(error))?;
        Ok(Box::new(iter::from_fn(move || {
            let next = || reader.next().transpose().map_err(|error| object.damaged(error));
            object.guard(next).transpose()
        })))
    }
}

/// Deals the places of columns out to `count` shares of about the same size, each in order.
fn deal(sizes: &[u64], count: usize) -> impl Iterator<Item = Vec<usize>> + use<> {
    let mut columns: Vec<_> = (0..sizes.len()).collect();
    columns.sort_by_key(|&column| Reverse(sizes[column]));
    let mut shares = vec![(0u64, Vec::new()); count];
    for column in columns {
        if let Some((size, share)) = shares.iter_mut().min_by_key(|it| (it.0, it.1.len())) {
            *size = size.saturating_add(sizes[column]);
            share.push(column);
        }
    }
    shares.into_iter().map(|(_, mut share)| {
        share.sort_unstable();
        share
    })
}

/// A thread that makes batches a little ahead of their use. The shared pool would not do, as a page
/// may have to wait for the network.
struct Helper(mpsc::Sender<Order>);

/// The batches to make, and where they go.
type Order = (Share, mpsc::SyncSender<Result<RecordBatch>>);

impl Helper {
    fn start() -> Result<Self> {
        let (sender, shares) = mpsc::channel::<Order>();
        thread::Builder::new().spawn(move || {
            for (mut share, made) in shares {
                share.try_for_each(|batch| {
                    let goes_on = batch.is_ok();
                    made.send(batch).ok().filter(|()| goes_on)
                });
            }
        })?;
        Ok(Self(sender))
    }

    fn take_over(&self, share: Share) -> Share {
        let (made, batches) = mpsc::sync_channel(1);
        self.0.send((share, made)).expect("the thread lives as long as its sender");
        Box::new(batches.into_iter())
    }
}

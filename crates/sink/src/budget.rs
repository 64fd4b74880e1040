//! How a sink divides its part of the process's memory.

use std::sync::{
    Arc, Mutex, MutexGuard,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use bucketline_store::Store;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{roll::Fill, shared::lock};

/// Past this many, splitting each chunk among writers costs more than sorting does.
const MOST_STREAMS: usize = 16;
/// The local files that are completed at once. Each holds a thread while it waits for the disk.
pub(crate) const OPEN_FILES: usize = 8;
/// The bytes that wait for encoders, for each core.
const QUEUE: usize = 2 << 20;
/// What the program's code, its threads and the allocator take whatever the work, or half of a
/// smaller budget.
const RESERVE: u64 = 48 << 20;
/// About the most that one encoder buffers.
const ENCODER: usize = 24 << 20;

pub(crate) struct Budget {
    /// Chunks on their way to an encoder.
    pub queue: Gate,
    /// The last objects of resources, while they are finished.
    pub closing: Gate,
    /// Full objects, while they are finished. They cannot share `closing`, whose passes may wait
    /// in a queue behind them.
    pub rolling: Gate,
    /// The most that open encoders may buffer.
    pub encoders: usize,
    /// What they buffer now.
    pub buffered: Arc<AtomicUsize>,
    /// Row groups that wait for their upload while the next is encoded.
    pub bursts: Arc<Semaphore>,
    /// The most that staged uploads may hold before they go to disk.
    pub shelf: usize,
    /// The most that records may take while they wait to be sorted. As much again may be on its
    /// way to disk, together with its sorted copy.
    pub held: usize,
    /// The bytes of a sorted run that are written or read at once.
    pub page: usize,
    /// The most writers that stream at once, each with an open upload.
    pub streams: usize,
    /// Objects whose records had to wait, from their first byte to their last.
    draining: Gate,
    /// The most that one of those holds, in its encoder and its upload.
    object: usize,
}

impl Budget {
    pub fn new(memory: u64, store: &dyn Store) -> Self {
        let (memory, upload) = (memory - RESERVE.min(memory / 2), store.upload_memory());
        let crowd = if store.bucket().is_some() { Gate::CROWD } else { OPEN_FILES };
        let draining = Gate::new((memory / 4).min(1 << 30) as usize, 1);
        let memory = usize::try_from(memory).unwrap_or(usize::MAX);
        Self {
            queue: Gate::new((memory / 32).min(QUEUE * rayon::current_num_threads()), 2),
            closing: Gate::new((memory / 8).min(64 << 20), 4),
            rolling: Gate::new((memory / 16).min(32 << 20), 2),
            encoders: memory / 4,
            buffered: Arc::default(),
            bursts: Semaphore::new((memory / 8 / ENCODER).min(MOST_STREAMS)).into(),
            shelf: memory / 32,
            held: (memory / 16).min(256 << 20),
            page: (memory / 2048).clamp(16 << 10, 512 << 10),
            streams: (memory / 4 / upload.max(1)).clamp(2, MOST_STREAMS),
            draining: Gate { least: draining.most / crowd, ..draining },
            object: upload + ENCODER,
        }
    }

    /// Waits until there is room to write an object from `input` bytes of records.
    pub async fn admit_object(&self, input: u64) -> Pass {
        self.draining.enter((2 * input).min(self.object as u64) as usize).await
    }
}

/// Admits work by its bytes.
pub(crate) struct Gate {
    permits: Arc<Semaphore>,
    least: usize,
    most: usize,
}

/// A place inside a [`Gate`], held until it is dropped.
pub(crate) type Pass = OwnedSemaphorePermit;

impl Gate {
    /// However small the work, no more than this is inside. Each piece may hold a thread or a file.
    const CROWD: usize = 64;

    /// However large the work, `few` pieces fit, so that one can start while another ends.
    fn new(bytes: usize, few: usize) -> Self {
        Self {
            permits: Semaphore::new(bytes).into(),
            least: bytes / Self::CROWD,
            most: bytes / few,
        }
    }

    pub async fn enter(&self, bytes: usize) -> Pass {
        let cost = bytes.clamp(self.least, self.most) as u32;
        self.permits.clone().acquire_many_owned(cost).await.expect("a gate is never closed")
    }
}

/// One writer's part of [`Budget::buffered`].
pub(crate) struct Meter {
    own: AtomicUsize,
    total: Arc<AtomicUsize>,
    /// How far the writer's open object is filled.
    fill: Mutex<Fill>,
}

impl Meter {
    pub fn new(budget: &Budget) -> Self {
        Self { own: 0.into(), total: budget.buffered.clone(), fill: Mutex::default() }
    }

    pub fn fill(&self) -> MutexGuard<'_, Fill> {
        lock(&self.fill)
    }

    pub fn get(&self) -> usize {
        self.own.load(Relaxed)
    }

    pub fn set(&self, bytes: usize) {
        self.total.fetch_add(bytes, Relaxed);
        self.total.fetch_sub(self.own.swap(bytes, Relaxed), Relaxed);
    }
}

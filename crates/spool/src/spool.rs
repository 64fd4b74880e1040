use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
    thread::{self, JoinHandle},
};

use bucketline_core::{Error, Result};

use crate::{
    Lock, Producer, Segment,
    files::failed,
    record::record,
    shared::{Shared, Wish},
};

/// A folder that holds what producers sent until it is released. Dropping it ends the recording.
#[derive(Debug)]
pub struct Spool {
    folder: PathBuf,
    shared: Arc<Shared>,
    left: Vec<Segment>,
    recording: Option<JoinHandle<()>>,
    _lock: Lock,
}

/// Ends the recording of a [`Spool`] from another task or thread.
#[derive(Clone, Debug)]
pub struct Stopper(Arc<Shared>);

impl Spool {
    /// Takes `folder`, which is made if need be, to hold at most `limit` bytes. One that another
    /// process has is `Busy`.
    pub fn open(folder: &Path, limit: u64) -> Result<Self> {
        let busy = || Error::busy(format!("another process has the spool {}", folder.display()));
        let lock = Lock::take(folder)?.ok_or_else(busy)?;
        let shared = Arc::new(Shared::default());
        shared.look().limit = limit;
        let mut left = Vec::new();
        for entry in fs::read_dir(folder).map_err(failed(folder))? {
            left.extend(Segment::load(entry.map_err(failed(folder))?.path(), &shared)?);
        }
        left.sort_by_key(Segment::number);
        Ok(Self { folder: folder.into(), shared, left, recording: None, _lock: lock })
    }

    /// Where it is.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The segments that earlier processes left, oldest first.
    pub fn left(&self) -> &[Segment] {
        &self.left
    }

    /// The most bytes that it holds.
    pub fn limit(&self) -> u64 {
        self.shared.look().limit
    }

    /// Changes that.
    pub fn set_limit(&self, limit: u64) {
        self.shared.change(|state| state.limit = limit);
    }

    /// Starts `producer`, and records it on a thread as a new segment. Call this once.
    ///
    /// `filter` may wrap the producer's bytes first, for example to decompress them.
    pub fn record(
        &mut self,
        producer: Producer,
        filter: impl FnOnce(Box<dyn Read + Send>) -> Result<Box<dyn Read + Send>> + Send + 'static,
    ) -> Result<Segment> {
        let number = self.left.last().map_or(0, |last| last.number() + 1);
        let input = Box::new(producer.start(self.shared.clone())?);
        let segment = Segment::create(&self.folder, number, &self.shared)?;
        let target = segment.clone();
        self.recording = Some(thread::spawn(move || record(&target, || filter(input))));
        Ok(segment)
    }

    /// A handle that ends the recording, even before it has begun.
    pub fn stopper(&self) -> Stopper {
        Stopper(self.shared.clone())
    }

    /// Ends the recording at once, and waits until all that it has taken is on disk.
    pub fn close(&mut self) {
        self.shared.change(|state| state.wish = Wish::Quit);
        drop(self.recording.take().map(JoinHandle::join));
    }
}

impl Drop for Spool {
    fn drop(&mut self) {
        self.close();
    }
}

impl Stopper {
    /// Takes what waits in the pipe, and the rest of the line if that comes within a second.
    pub fn drain(&self) {
        self.0.change(|state| state.wish = state.wish.max(Wish::Drain));
    }
}

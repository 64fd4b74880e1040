//! Gets objects ready for decoding ahead of their turn, within a budget of memory and of disk.

use std::{
    io::Write,
    path::PathBuf,
    sync::{Arc, Mutex, OnceLock},
};

use bucketline_core::{Crc32c, Error, ObjectInfo, Result};
use bucketline_decode::Input;
use bucketline_store::{Store, read_all};
use futures::{FutureExt, TryStreamExt};
use tokio::{
    runtime::Handle,
    sync::{OwnedSemaphorePermit, Semaphore, mpsc},
    task::{JoinHandle, spawn_blocking},
};

use crate::{
    Object, Settings,
    disk::Claimed,
    input::{Downloaded, Rest, Stdin, Streamed},
};

/// Objects up to this size are fetched whole, many at once.
const SMALL: u64 = 4 << 20;
const MEMORY_AHEAD: u64 = 32 << 20;
const OBJECTS_AHEAD: usize = 128;
const DOWNLOADS_AHEAD: usize = 4;
/// Each read of a local file takes a thread, for which the allocator then keeps memory.
const LOCAL_READS: usize = 4;

/// Where and how much to download, for a job that copies each object to disk before reading it.
///
/// The copies have no name, so the system frees them after use and after a crash.
#[derive(Clone, Debug)]
pub struct Download {
    /// A folder on the disk to use.
    pub folder: PathBuf,
    /// The most bytes on that disk at once. A larger object is refused.
    pub limit: u64,
}

/// An object whose bytes can be had.
pub(crate) struct Fetched {
    pub input: Arc<dyn Input>,
    /// Known at the latest when the input has been read as a whole.
    pub checksum: Arc<OnceLock<Crc32c>>,
    pub rest: Rest,
    _held: Vec<OwnedSemaphorePermit>,
}

/// A fetch under way, which ends when this is dropped.
pub(crate) struct Fetching(pub JoinHandle<Result<Fetched>>);

impl Drop for Fetching {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Counts in KiB, as a semaphore takes at most 32 bits at once.
struct Budget(Arc<Semaphore>);

impl Budget {
    fn new(bytes: u64) -> Self {
        Self(Arc::new(Semaphore::new(Self::units(bytes) as usize)))
    }

    fn units(bytes: u64) -> u32 {
        bytes.div_ceil(1024).try_into().unwrap_or(u32::MAX)
    }

    async fn take(&self, bytes: u64) -> OwnedSemaphorePermit {
        self.0.clone().acquire_many_owned(Self::units(bytes)).await.expect("it is never closed")
    }
}

/// Starts the fetches in order, and hands them over in that order.
pub(crate) fn ahead(
    objects: Vec<Arc<Object>>,
    settings: &Settings,
) -> mpsc::Receiver<(Arc<Object>, Fetching)> {
    let (download, checksums) = (settings.download.clone(), settings.checksums);
    let (sender, receiver) = mpsc::channel(OBJECTS_AHEAD);
    let memory = Budget::new((settings.memory / 16).clamp(SMALL, MEMORY_AHEAD));
    let disk = download.map(|download| (Budget::new(download.limit), download));
    let downloads = Arc::new(Semaphore::new(DOWNLOADS_AHEAD));
    let local_reads = Arc::new(Semaphore::new(LOCAL_READS));
    tokio::spawn(async move {
        for object in objects {
            let Ok(slot) = sender.reserve().await else { return };
            let size = object.info.size;
            let (way, held) = match &disk {
                _ if size <= SMALL => (Way::Memory, vec![memory.take(size).await]),
                Some((budget, download)) => {
                    let turn = downloads.clone().acquire_owned().await.expect("it is never closed");
                    let space = budget.take(size.min(download.limit)).await;
                    (Way::Disk(download.clone()), vec![turn, space])
                }
                None => (Way::Stream, Vec::new()),
            };
            let is_local = object.store.as_ref().is_some_and(|store| store.bucket().is_none());
            let turn = match is_local {
                true => local_reads.clone().acquire_owned().await.ok(),
                false => None,
            };
            let fetched = fetch(object.clone(), way, checksums, held);
            let task = tokio::spawn(fetched.inspect(|_| drop(turn)));
            slot.send((object, Fetching(task)));
        }
    });
    receiver
}

enum Way {
    Memory,
    Disk(Download),
    Stream,
}

async fn fetch(
    object: Arc<Object>,
    way: Way,
    checksums: bool,
    held: Vec<OwnedSemaphorePermit>,
) -> Result<Fetched> {
    let info = &object.info;
    let checksum = Arc::new(info.crc32c.map_or_else(OnceLock::new, OnceLock::from));
    let wanted = checksums && info.crc32c.is_none();
    let rest = Rest::default();
    let input: Arc<dyn Input> = match (&object.store, way) {
        (None, _) => object.pipe.clone().unwrap_or_else(|| Arc::new(Stdin)),
        (Some(store), Way::Memory) => {
            let bytes = read_all(&**store, info).await?;
            checksum.get_or_init(|| Crc32c::of(&bytes));
            Arc::new(bytes)
        }
        (Some(store), Way::Disk(download)) => Arc::new(
            copy_to_disk(&**store, info, &download)
                .await
                .map_err(|error| error.context(format_args!("downloading {}", object.uri())))?,
        ),
        (Some(store), Way::Stream) => Arc::new(Streamed {
            store: store.clone(),
            info: info.clone(),
            runtime: Handle::current(),
            checksum: wanted.then(|| checksum.clone()),
            rest: rest.clone(),
        }),
    };
    Ok(Fetched { input, checksum, rest, _held: held })
}

async fn copy_to_disk(store: &dyn Store, info: &ObjectInfo, to: &Download) -> Result<Downloaded> {
    if info.size > to.limit {
        return Err(Error::data(format!(
            "its {} bytes are past --download-limit {}: raise that, or use --fetch stream",
            info.size, to.limit
        )));
    }
    let disk = |cause| Error::unavailable(format!("{}: {cause}", to.folder.display()));
    std::fs::create_dir_all(&to.folder).map_err(disk)?;
    let mut file = tempfile::tempfile_in(&to.folder).map_err(disk)?;
    let _claimed = Claimed::new(info.size);
    let mut pieces = store.read(info, None);
    while let Some(piece) = pieces.try_next().await? {
        let write = spawn_blocking(move || file.write_all(&piece).map(|()| file));
        file = write.await.expect("writing a file does not panic").map_err(disk)?;
    }
    Ok(Downloaded { file: Arc::new(Mutex::new(file)), size: info.size, _claimed })
}

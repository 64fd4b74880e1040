//! Gets objects ready for decoding ahead of their turn, within a budget of memory and of disk.

use std::{
    io::Write,
    path::PathBuf,
    sync::{Arc, LazyLock, OnceLock},
};

use bucketline_core::{Crc32c, Error, ObjectInfo, Result};
use bucketline_decode::{FileInput, Input};
use bucketline_store::{Store, read_all};
use futures::{TryStreamExt, future::join_all};
use tokio::{
    runtime::{Builder, Handle, Runtime},
    sync::{OwnedSemaphorePermit, Semaphore, mpsc},
    task::{JoinHandle, spawn_blocking},
};

use crate::{
    Object, Settings,
    disk::Claimed,
    input::{Rest, Stdin, Streamed},
};

/// Objects up to this size are fetched whole, many at once.
const SMALL: u64 = 4 << 20;
/// An object counts as this large at least, for what is kept about it.
const LEAST_SIZE: u64 = 16 << 10;
const MEMORY_AHEAD: u64 = 32 << 20;
const OBJECTS_AHEAD: usize = 128;
const DOWNLOADS_AHEAD: usize = 4;
const LOCAL_READS: usize = 4;
/// Small objects go from stage to stage together, up to this many bytes or objects, as waking the
/// next stage for each would cost more than decoding it.
pub(crate) const BUNDLE_BYTES: usize = 256 << 10;
pub(crate) const BUNDLE_OBJECTS: usize = 64;

/// Reads small local files. Its few threads go from one file to the next without sleeping, where the
/// caller's runtime would start a thread for each, and the allocator keep memory for each thread.
static LOCAL: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(1).max_blocking_threads(LOCAL_READS).enable_all();
    builder.build().expect("the system has room for a thread")
});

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
    _on_disk: Option<Claimed>,
}

/// The fetch of some objects, which ends when this is dropped.
pub(crate) struct Fetching {
    pub objects: Vec<Arc<Object>>,
    pub task: JoinHandle<Vec<Result<Fetched>>>,
    _held: Vec<OwnedSemaphorePermit>,
}

impl Drop for Fetching {
    fn drop(&mut self) {
        self.task.abort();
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
pub(crate) fn ahead(objects: Vec<Arc<Object>>, settings: &Settings) -> mpsc::Receiver<Fetching> {
    let (download, checksums) = (settings.download.clone(), settings.checksums);
    let (sender, receiver) = mpsc::channel(OBJECTS_AHEAD);
    let memory = Budget::new((settings.memory / 16).clamp(SMALL, MEMORY_AHEAD));
    let disk = download.map(|download| (Budget::new(download.limit), download));
    let downloads = Arc::new(Semaphore::new(DOWNLOADS_AHEAD));
    tokio::spawn(async move {
        let mut rest = &objects[..];
        while let Some(first) = rest.first() {
            let Ok(slot) = sender.reserve().await else { return };
            let objects = next_bundle(&mut rest).to_vec();
            let size: u64 = objects.iter().map(|object| object.info.size).sum();
            let least = objects.len() as u64 * LEAST_SIZE;
            let (way, held) = match &disk {
                _ if size <= SMALL => (Way::Memory, vec![memory.take(size.max(least)).await]),
                Some((budget, download)) => {
                    let turn = downloads.clone().acquire_owned().await.expect("it is never closed");
                    let space = budget.take(size.min(download.limit)).await;
                    (Way::Disk(download.clone()), vec![turn, space])
                }
                None => (Way::Stream, Vec::new()),
            };
            let is_on_disk = is_local(first) && matches!(way, Way::Memory);
            let fetched =
                join_all(objects.iter().map(|it| fetch(it.clone(), way.clone(), checksums)));
            let task = if is_on_disk { LOCAL.spawn(fetched) } else { tokio::spawn(fetched) };
            slot.send(Fetching { objects, task, _held: held });
        }
    });
    receiver
}

fn is_local(object: &Object) -> bool {
    object.store.as_ref().is_some_and(|store| store.bucket().is_none())
}

/// Takes the objects that are fetched together: a run of small local files, or any one.
fn next_bundle<'a>(objects: &mut &'a [Arc<Object>]) -> &'a [Arc<Object>] {
    let mut size = 0;
    let small = objects.iter().take(BUNDLE_OBJECTS).take_while(|object| {
        size += object.info.size;
        is_local(object) && size <= BUNDLE_BYTES as u64
    });
    objects.split_off(..small.count().max(1)).unwrap_or_default()
}

#[derive(Clone)]
enum Way {
    Memory,
    Disk(Download),
    Stream,
}

async fn fetch(object: Arc<Object>, way: Way, checksums: bool) -> Result<Fetched> {
    let info = &object.info;
    let checksum = Arc::new(info.crc32c.map_or_else(OnceLock::new, OnceLock::from));
    let wanted = checksums && info.crc32c.is_none();
    let (rest, mut on_disk) = (Rest::default(), None);
    let input: Arc<dyn Input> = match (&object.store, way) {
        (None, _) => object.pipe.clone().unwrap_or_else(|| Arc::new(Stdin)),
        (Some(store), Way::Memory) => {
            let bytes = read_all(&**store, info).await?;
            checksum.get_or_init(|| Crc32c::of(&bytes));
            Arc::new(bytes)
        }
        (Some(store), Way::Disk(download)) => {
            let named = |error: Error| error.context(format_args!("downloading {}", object.uri()));
            let (file, claimed) = copy_to_disk(&**store, info, &download).await.map_err(named)?;
            on_disk = Some(claimed);
            Arc::new(file)
        }
        (Some(store), Way::Stream) => Arc::new(Streamed {
            store: store.clone(),
            info: info.clone(),
            runtime: Handle::current(),
            checksum: wanted.then(|| checksum.clone()),
            rest: rest.clone(),
        }),
    };
    Ok(Fetched { input, checksum, rest, _on_disk: on_disk })
}

async fn copy_to_disk(
    store: &dyn Store,
    info: &ObjectInfo,
    to: &Download,
) -> Result<(FileInput, Claimed)> {
    if info.size > to.limit {
        return Err(Error::data(format!(
            "its {} bytes are past --download-limit {}: raise that, or use --fetch stream",
            info.size, to.limit
        )));
    }
    let disk = |cause| Error::unavailable(format!("{}: {cause}", to.folder.display()));
    std::fs::create_dir_all(&to.folder).map_err(disk)?;
    let mut file = tempfile::tempfile_in(&to.folder).map_err(disk)?;
    let claimed = Claimed::new(info.size);
    let mut pieces = store.read(info, None);
    while let Some(piece) = pieces.try_next().await? {
        let write = spawn_blocking(move || file.write_all(&piece).map(|()| file));
        file = write.await.expect("writing a file does not panic").map_err(disk)?;
    }
    Ok((FileInput::new(file).map_err(disk)?, claimed))
}

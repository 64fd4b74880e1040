//! One process's view of the bucket: every request may be delayed, lost, repeated or its last.

use std::{
    collections::HashMap,
    future::{pending, ready},
    ops::Range,
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use bucketline_core::{Crc32c, Error, Generation, ObjectInfo, Result};
use bucketline_store::{
    Condition, CopyOptions, Depth, Metadata, Place, Probe, Staged, Store, Upload, WriteOptions,
};
use bytes::Bytes;
use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use tokio::{
    sync::watch,
    time::{Instant, sleep, sleep_until},
};

use super::{SOURCE, bucket::Bucket, world::World};

/// What happens to one request.
#[derive(Clone, Copy, Debug)]
pub enum Fate {
    Served,
    Refused,
    ReplyLost,
    /// It fails, yet is applied later.
    Late,
    /// A retry succeeds, and the first attempt is applied later too.
    Repeated,
    CrashBefore,
    CrashAfter,
    /// The process dies, and the request is applied later.
    CrashWithLate,
    /// The whole process stands still, mostly for longer than its lease.
    PauseBefore,
    PauseAfter,
}

impl Fate {
    pub const FAULTS: [Self; 9] = {
        use Fate::*;
        [
            Refused,
            ReplyLost,
            Late,
            Repeated,
            CrashBefore,
            CrashAfter,
            CrashWithLate,
            PauseBefore,
            PauseAfter,
        ]
    };
}

#[derive(Clone, Debug)]
pub struct Process {
    name: String,
    world: World,
    dead: watch::Sender<bool>,
    paused_until: Arc<Mutex<Instant>>,
    uploads: Arc<Mutex<HashMap<String, (Bytes, WriteOptions)>>>,
}

impl Process {
    pub fn new(world: &World, name: String) -> Self {
        let (dead, uploads) = Default::default();
        Self {
            name,
            world: world.clone(),
            dead,
            paused_until: Arc::new(Instant::now().into()),
            uploads,
        }
    }

    pub fn place(&self, name: &str) -> Place {
        Place { store: Arc::new(self.clone()), name: name.into() }
    }

    /// The outcome of `work`, or `None` if the process dies first.
    pub async fn run<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut dead = self.dead.subscribe();
        tokio::select! {
            biased;
            _ = dead.wait_for(|dead| *dead) => None,
            outcome = work => Some(outcome),
        }
    }

    /// Waits out a pause, and for ever once the process is dead.
    async fn awake(&self) {
        let until = *self.paused_until.lock().unwrap();
        sleep_until(until).await;
        if *self.dead.borrow() {
            pending().await
        }
    }

    async fn request<T: Send>(
        &self,
        what: String,
        apply: impl Fn(&mut Bucket) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        use Fate::*;
        self.awake().await;
        let (fate, latency, long) = self.world.lock().draw();
        let what = format!("{}: {what} ({fate:?})", self.name);
        let pause = || *self.paused_until.lock().unwrap() = Instant::now() + long;
        if matches!(fate, PauseBefore) {
            pause();
            self.awake().await;
        }
        sleep(latency).await;
        let mut reply = Err(Error::unavailable(what.clone()));
        if !matches!(fate, Refused | Late | CrashBefore | CrashWithLate) {
            let outcome = self.world.apply(&what, &apply);
            reply = if matches!(fate, ReplyLost) { reply } else { outcome };
        }
        if matches!(fate, Late | Repeated | CrashWithLate) {
            let world = self.world.clone();
            tokio::spawn(async move {
                sleep(long).await;
                drop(world.apply(&format!("{what}, late"), &apply));
            });
        }
        match fate {
            CrashBefore | CrashAfter | CrashWithLate => _ = self.dead.send_replace(true),
            PauseAfter => pause(),
            _ => {}
        }
        self.awake().await;
        reply
    }
}

/// How long a pause or a late request takes at most.
pub const LONGEST: Duration = Duration::from_secs(12);

#[async_trait]
impl Store for Process {
    fn bucket(&self) -> Option<&str> {
        Some("simulated")
    }

    async fn head(&self, name: &str) -> Result<Option<ObjectInfo>> {
        let name = name.to_owned();
        self.request(format!("head {name}"), move |bucket| Ok(bucket.head(&name))).await
    }

    fn list(&self, prefix: &str, depth: Depth) -> BoxStream<'static, Result<ObjectInfo>> {
        let (process, prefix) = (self.clone(), prefix.to_owned());
        let page = async move {
            let what = format!("list {prefix}");
            process.request(what, move |bucket| Ok(bucket.list(&prefix, depth))).await
        };
        stream::once(page).map_ok(|page| stream::iter(page).map(Ok)).try_flatten().boxed()
    }

    fn read(
        &self,
        object: &ObjectInfo,
        range: Option<Range<u64>>,
    ) -> BoxStream<'static, Result<Bytes>> {
        let (process, object) = (self.clone(), object.clone());
        let what = format!("read {} #{}", object.name, object.generation);
        let is_input = object.name.starts_with(SOURCE);
        let Range { start, end } = range.unwrap_or(0..object.size);
        let read = move |bucket: &mut Bucket| {
            bucket.read(&object).map(|bytes| bytes.slice(start as usize..end as usize))
        };
        if is_input {
            // The clock stands still while the reader works, so this can take no time.
            let what = format!("{}: {what}", self.name);
            return stream::once(ready(self.world.apply(&what, &read))).boxed();
        }
        stream::once(async move { process.request(what, read).await }).boxed()
    }

    async fn put(
        &self,
        name: &str,
        bytes: Bytes,
        condition: Condition,
        options: &WriteOptions,
    ) -> Result<ObjectInfo> {
        let (name, options) = (name.to_owned(), options.clone());
        let what = format!("put {name} if {condition:?}");
        self.request(what, move |bucket| bucket.put(&name, &bytes, condition, &options)).await
    }

    async fn upload(&self, name: &str, options: &WriteOptions) -> Result<Box<dyn Upload>> {
        let (process, name, options) = (self.clone(), name.into(), options.clone());
        Ok(Box::new(Buffer { process, name, options, bytes: Vec::new() }))
    }

    async fn finalize(&self, staged: &Staged) -> Result<ObjectInfo> {
        let (bytes, options) = self.uploads.lock().unwrap()[staged.token().unwrap()].clone();
        self.put(&staged.name, bytes, Condition::Absent, &options).await
    }

    async fn discard(&self, staged: &Staged) -> Result<()> {
        self.uploads.lock().unwrap().remove(staged.token().unwrap());
        Ok(())
    }

    async fn delete(&self, name: &str, generation: Generation) -> Result<()> {
        let name = name.to_owned();
        self.request(format!("delete {name}"), move |bucket| bucket.delete(&name, generation)).await
    }

    async fn rename(&self, source: &ObjectInfo, target: &str) -> Result<ObjectInfo> {
        let (source, target) = (source.clone(), target.to_owned());
        let what = format!("rename {} to {target}", source.name);
        self.request(what, move |bucket| bucket.rename(&source, &target)).await
    }

    async fn copy(
        &self,
        _: &dyn Store,
        source: &ObjectInfo,
        _: &str,
        _: Condition,
        _: &CopyOptions,
    ) -> Result<ObjectInfo> {
        panic!("a job without actions copied {}", source.name)
    }

    async fn tag(&self, object: &ObjectInfo, _: &Metadata) -> Result<ObjectInfo> {
        panic!("a job without actions tagged {}", object.name)
    }

    async fn probe(&self) -> Result<Probe> {
        Ok(Probe::default())
    }
}

struct Buffer {
    process: Process,
    name: String,
    options: WriteOptions,
    bytes: Vec<u8>,
}

#[async_trait]
impl Upload for Buffer {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.bytes.extend(bytes);
        Ok(())
    }

    async fn stage(self: Box<Self>) -> Result<Staged> {
        let Self { process, name, options, bytes } = *self;
        let staged =
            Staged::new(name.clone(), bytes.len() as u64, Crc32c::of(&bytes), name.clone());
        process.uploads.lock().unwrap().insert(name, (bytes.into(), options));
        Ok(staged)
    }

    async fn cancel(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

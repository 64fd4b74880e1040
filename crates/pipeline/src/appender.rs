//! A handle through which a service hands over records, and learns when they are committed.

mod source;

use std::{
    collections::HashMap,
    future::pending,
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
    task::{Context, Poll},
};

use arrow_schema::SchemaRef;
use bucketline_core::{Error, Result};
use bucketline_layout::check_resource;
use bucketline_schema::Chunk;
use bucketline_sink::{Format, rows_to_chunk};
use bucketline_store::Place;
use serde::Serialize;
use tokio::{
    sync::{mpsc, oneshot},
    task::JoinHandle,
};

use self::source::{Append, Appends};
use crate::{Settings, Summary, run};

/// The appends that may wait for the sink. Past them, callers wait.
const QUEUE: usize = 8;

/// A continuous run in the background, fed by calls. Share it between tasks in an `Arc`.
///
/// It commits at the [`Boundaries`](crate::Boundaries) of its settings. Records live in memory until
/// then, so keep your own copy, or leave your queue's message unacknowledged, until its [`Receipt`]
/// resolves. Dropping the appender commits what it has in the background; [`close`](Self::close)
/// waits for that.
///
/// ```
/// use bucketline_pipeline::{Appender, Boundaries, Claim, Place, Settings, State};
///
/// # #[tokio::main] async fn main() -> bucketline_core::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # let open = |name| Place::open(&format!("{}/{name}", folder.path().display()));
/// let claim = Claim { purpose: "clicks".into(), lease: std::time::Duration::from_secs(15) };
/// let settings = Settings {
///     state: Some(State { place: open("state")?, claim }),
///     continuous: Some(Boundaries { records: Some(1), ..Boundaries::default() }),
///     ..Settings::default()
/// };
/// let appender = Appender::start(open("lake")?, settings)?;
/// let receipt = appender.append("clicks", &[serde_json::json!({"page": "/"})]).await?;
/// receipt.await?;
/// assert_eq!(appender.close().await?.rows_written, 1);
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Appender {
    queue: mpsc::Sender<Append>,
    format: Format,
    /// The columns of each resource that has had a batch.
    schemas: Mutex<HashMap<String, SchemaRef>>,
    failure: Failure,
    task: JoinHandle<Result<Summary>>,
}

/// Resolves once all records of one append are committed. Dropping it takes nothing back.
///
/// After an error some or all of them may still be committed, by the next start with this state.
#[derive(Debug)]
pub struct Receipt {
    committed: oneshot::Receiver<()>,
    failure: Failure,
}

/// Why the run ended early. It is set before any receipt or caller is let go.
#[derive(Clone, Debug, Default)]
struct Failure(Arc<OnceLock<Error>>);

impl Appender {
    /// Checks `settings`, which need a state, and starts the run on the current Tokio runtime.
    /// Without boundaries it takes the default ones.
    pub fn start(destination: Place, mut settings: Settings) -> Result<Self> {
        settings.continuous.get_or_insert_default();
        settings.check(&destination)?;
        let ((queue, appends), failure) = (mpsc::channel(QUEUE), Failure::default());
        let (format, cause) = (settings.sink.encoding.format(), failure.clone());
        let task = tokio::spawn(async move {
            let mut source = Appends::new(appends);
            let outcome = run(&mut source, &destination, &settings, pending()).await;
            outcome.inspect_err(|error| _ = cause.0.set(error.clone()))
        });
        Ok(Self { queue, format, schemas: Mutex::default(), failure, task })
    }

    /// Adds values that serialize as JSON objects. It waits only while the sink's buffers are full.
    ///
    /// For a format with types, the rows must fit the resource's last batch, or else the columns of
    /// its first rows. Rows that do not are refused here, and the run goes on.
    pub async fn append(&self, resource: &str, rows: &[impl Serialize]) -> Result<Receipt> {
        let schema = self.schemas().get(resource).cloned();
        let chunk = rows_to_chunk(rows, self.format, schema).await;
        self.append_chunk(resource, chunk.map_err(|error| error.context(resource))?).await
    }

    /// Adds an Arrow batch or checked JSON. A batch with other columns than the one before it starts
    /// another write. A batch of no rows only declares the columns.
    pub async fn append_chunk(&self, resource: &str, chunk: impl Into<Chunk>) -> Result<Receipt> {
        check_resource(resource)?;
        let ((done, committed), chunk) = (oneshot::channel(), chunk.into());
        if let Chunk::Batch(batch) = &chunk {
            self.schemas().insert(resource.into(), batch.schema());
        }
        if chunk.rows() == 0 {
            _ = done.send(());
        } else {
            let sent = self.queue.send(Append { resource: resource.into(), chunk, done }).await;
            sent.map_err(|_| self.failure.get())?;
        }
        Ok(Receipt { committed, failure: self.failure.clone() })
    }

    /// Commits what has been appended, and ends the run.
    pub async fn close(self) -> Result<Summary> {
        drop(self.queue);
        self.task.await.map_err(|_| self.failure.get())?
    }

    fn schemas(&self) -> MutexGuard<'_, HashMap<String, SchemaRef>> {
        self.schemas.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Future for Receipt {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        Pin::new(&mut self.committed).poll(context).map_err(|_| self.failure.get())
    }
}

impl Failure {
    fn get(&self) -> Error {
        self.0.get().cloned().unwrap_or_else(|| Error::unavailable("the run was interrupted"))
    }
}

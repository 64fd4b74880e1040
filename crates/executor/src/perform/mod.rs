//! Carrying tasks out. Every step looks before it acts, so that it can be repeated, and so that a
//! server that ignores preconditions behaves as GCS does.

mod bulk;
mod change;
mod landing;
mod survey;
mod transfer;

use std::sync::Arc;

use bucketline_core::Result;
use bucketline_store::{Connector, Place};
use tokio::sync::Semaphore;

pub use self::bulk::DEFAULT_CONCURRENCY;
use self::survey::Survey;
use crate::{Event, EventType, Task, task::Step};

/// How often a step starts over because someone else got in between its look and its write.
const ATTEMPTS: usize = 8;

/// An object of more bytes takes longer to copy than to ask for.
const LARGE: u64 = 1 << 20;

/// How many large objects pass through this process at once. Each holds upload buffers.
const LARGE_TRANSFERS: usize = 8;

/// How a task ended. A target that holds something else is an error of kind `Conflict` instead.
#[derive(Clone, Debug)]
#[must_use]
pub enum Outcome {
    /// This call did the work, or the rest of it.
    Done(Event),
    /// The result was there already.
    AlreadyDone(Event),
    /// The source does not exist, and no result of the task was found.
    Missing,
    /// Another generation has taken the source's name, and was left alone.
    Replaced,
}

impl Outcome {
    /// The event, which describes the resulting object, if there is one.
    pub fn event(&self) -> Option<&Event> {
        match self {
            Self::Done(event) | Self::AlreadyDone(event) => Some(event),
            Self::Missing | Self::Replaced => None,
        }
    }
}

/// Performs tasks.
#[derive(Clone, Debug)]
pub struct Executor {
    connector: Connector,
    is_dry_run: bool,
    survey: Option<Arc<Survey>>,
    large_transfers: Arc<Semaphore>,
}

impl Executor {
    /// An executor that reaches objects through `connector`.
    pub fn new(connector: Connector) -> Self {
        let large_transfers = Semaphore::new(LARGE_TRANSFERS).into();
        Self { connector, is_dry_run: false, survey: None, large_transfers }
    }

    /// In a dry run the executor only looks, and gives the outcomes that it expects.
    #[must_use]
    pub fn dry_run(self, is_dry_run: bool) -> Self {
        Self { is_dry_run, ..self }
    }

    /// Performs `task`, or what an earlier attempt has left of it.
    pub async fn perform(&self, task: &Task) -> Result<Outcome> {
        task.check_version()?;
        match &task.step {
            Step::Put { content, to } => self.put(content, to).await,
            Step::Copy { source, to } => self.transfer(EventType::Copied, source, to).await,
            Step::Move { source, to } => self.transfer(EventType::Moved, source, to).await,
            Step::Delete { source } => self.delete(source).await,
            Step::Tag { source, metadata } => self.tag(source, metadata).await,
            Step::SetClass { source, class } => self.set_class(source, *class).await,
        }
    }

    fn open(&self, uri: &str) -> Result<Place> {
        self.connector.open(&uri.parse()?)
    }
}

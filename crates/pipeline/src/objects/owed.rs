//! After-read actions: owed from the commit that ends an object, until they are done or parked.

use bucketline_core::{Error, ErrorKind, ObjectInfo, Result};
use bucketline_executor::{Action, DEFAULT_CONCURRENCY, Executor, Outcome, Record, Subject, Task};
use bucketline_reader::{Finder, Hint};
use bucketline_store::{Connector, Place};
use futures::{StreamExt, stream};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// What to do with each object once all its records are committed.
#[derive(Clone, Debug)]
pub struct AfterRead {
    /// The action.
    pub action: Action,
    /// Opens its source and target.
    pub connector: Connector,
}

/// An action that found its target taken, and waits for `state retry`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Parked {
    pub task: Task,
    pub reason: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Actions {
    pub owed: Vec<Task>,
    pub parked: Vec<Parked>,
}

impl AfterRead {
    /// Checks the action against the sources, and keeps them from reading its archive.
    pub(super) fn prepare(&self, finders: Vec<Finder>) -> Result<Vec<Finder>> {
        let mut folders = Vec::new();
        for store in finders.iter().map(|finder| &*finder.place().store) {
            self.action.check(store)?;
            let folder = self.action.target_folder(store);
            folders.extend(folder.map(|folder| self.connector.open(&folder)).transpose()?);
        }
        folders.dedup_by_key(|folder| folder.uri());
        Ok(finders.into_iter().map(|finder| folders.iter().fold(finder, Finder::without)).collect())
    }

    /// Renders the action for an object that one of `finders` found.
    pub(super) fn plan(&self, finders: &[Finder], hint: &Hint, info: ObjectInfo) -> Result<Task> {
        let source =
            finders.iter().find(|finder| finder.covers(hint)).expect("one found it").place();
        let subject = Subject { store: source.store.clone(), info, base: source.folder() };
        let task = self.action.plan(Some(&subject), &Record::default(), Timestamp::now())?;
        if let Some(uri) = task.target() {
            let target = self.connector.open(&uri.parse()?)?;
            let target = Hint::new(target.store.bucket(), &target.name);
            if finders.iter().any(|finder| finder.would_take(&target)) {
                return Err(Error::config(format!(
                    "{uri} lies in the source and would be read again: aim at a folder of its own"
                )));
            }
        }
        Ok(task)
    }
}

impl Parked {
    /// Whether it acts on `object`. With none, any does.
    pub fn concerns(&self, object: Option<&Place>) -> bool {
        object.is_none_or(|object| self.task.source() == Some(&object.uri()))
    }
}

impl Actions {
    /// Warns of what earlier runs parked, whose objects are skipped as read and so stay unnoticed.
    pub fn remind(&self) {
        if let Some(Parked { task, .. }) = self.parked.first() {
            let count = self.parked.len();
            tracing::warn!("parked actions wait for `state retry` ({count} in all): {task}");
        }
    }

    /// Performs all that is owed, and gives the number of actions that this parked. After an
    /// error, all must be tried again.
    pub async fn perform(&mut self, connector: &Connector) -> Result<u64> {
        let executor = Executor::new(connector.clone());
        let mut outcomes =
            executor.perform_all(stream::iter(self.owed.clone()), DEFAULT_CONCURRENCY);
        let mut parked = Vec::new();
        while let Some((task, outcome)) = outcomes.next().await {
            match outcome {
                Ok(Outcome::Replaced) => tracing::info!("did not {task}: it has been replaced"),
                Ok(_) => {}
                Err(conflict) if conflict.kind() == ErrorKind::Conflict => {
                    tracing::warn!("--after-read: {conflict}");
                    parked.push(Parked { task, reason: conflict.to_string() });
                }
                Err(error) => {
                    return Err(error.context("the records are committed, but --after-read failed"));
                }
            }
        }
        let count = parked.len() as u64;
        self.owed.clear();
        self.parked.extend(parked);
        Ok(count)
    }
}

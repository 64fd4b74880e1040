//! The action on each object of a write, which comes before its manifest.

use bucketline_core::{Error, ErrorKind, Result};
use bucketline_executor::{Action, DEFAULT_CONCURRENCY, Event, Executor, Record, Subject, Task};
use bucketline_sink::Entry;
use bucketline_store::{Connector, Place};
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::publish::describe;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct AfterWrite {
    /// One for each entry of the write.
    pub tasks: Vec<Task>,
    pub moves: bool,
}

impl AfterWrite {
    /// Renders `action` for each of `entries`. This sends no request.
    pub fn plan(action: &Action, entries: &[Entry], root: &Place, time: Timestamp) -> Result<Self> {
        let plan = |entry| {
            let (store, info) = (root.store.clone(), describe(root, entry, time));
            let record = Record::of(&Event::written(&*store, &info, entry.rows, time))?;
            action.plan(Some(&Subject { store, info, base: root.folder() }), &record, time)
        };
        let tasks = entries.iter().map(plan).collect::<Result<_>>()?;
        Ok(Self { tasks, moves: action.removes_source() })
    }

    /// Acts on each published object, notes where it ends up, and gives the number of conflicts.
    pub async fn perform(
        &self,
        entries: &mut [Entry],
        root: &Place,
        connector: &Connector,
    ) -> Result<u64> {
        let executor = &Executor::new(connector.clone());
        let steps: Vec<_> = (entries.iter_mut().zip(&self.tasks))
            .map(|(entry, task)| async move {
                let name = describe(root, entry, Timestamp::UNIX_EPOCH).name;
                let generation = root.store.head(&name).await?.unwrap_or_default().generation;
                let outcome = match executor.perform(&task.clone().pinned(generation)).await {
                    Err(conflict) if conflict.kind() == ErrorKind::Conflict => {
                        tracing::warn!("--after-write left {} as it is: {conflict}", entry.uri);
                        return Ok(1);
                    }
                    outcome => outcome?,
                };
                let gone = || Error::not_found(format!("{} was committed, but is gone", entry.uri));
                let uri = outcome.event().and_then(|event| event.uri.as_ref()).ok_or_else(gone)?;
                if self.moves {
                    entry.move_to(root, &connector.open(&uri.parse()?)?);
                }
                Ok(0)
            })
            .collect();
        let steps = stream::iter(steps).buffer_unordered(DEFAULT_CONCURRENCY.get());
        steps.try_fold(0, |sum, conflicts| std::future::ready(Ok(sum + conflicts))).await
    }
}

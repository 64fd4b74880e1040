//! The appends, as the run loop sees them.

use std::{collections::HashMap, sync::Arc};

use arrow_schema::SchemaRef;
use bucketline_checkpoint::Ledger;
use bucketline_core::Result;
use bucketline_schema::Chunk;
use tokio::sync::{mpsc, oneshot};

use crate::{Source, Step};

pub(super) struct Append {
    pub resource: Arc<str>,
    pub chunk: Chunk,
    pub done: oneshot::Sender<()>,
}

/// What the records of one resource must have in common within a write.
#[derive(PartialEq)]
enum Form {
    Columns(SchemaRef),
    /// A `dt` key changes the name of the default partition.
    Json {
        has_date: bool,
    },
}

/// The appends as a source. It has no position, since its callers keep what is not committed.
pub(super) struct Appends {
    queue: mpsc::Receiver<Append>,
    /// What is left of an append that the write had no room for.
    rest: Option<Append>,
    forms: HashMap<Arc<str>, Form>,
    /// The appends that are wholly in the open write, and those in the write that is committing.
    given: Vec<oneshot::Sender<()>>,
    committing: Vec<oneshot::Sender<()>>,
}

impl Appends {
    pub fn new(queue: mpsc::Receiver<Append>) -> Self {
        let (rest, forms, given, committing) = Default::default();
        Self { queue, rest, forms, given, committing }
    }

    /// Whether the open write can take `chunk`.
    fn admit(&mut self, resource: &Arc<str>, chunk: &Chunk) -> bool {
        let form = match chunk {
            Chunk::Batch(batch) => Form::Columns(batch.schema()),
            Chunk::Json(_) => Form::Json { has_date: chunk.has_column("dt") },
        };
        match self.forms.get(resource) {
            Some(Form::Json { has_date: true }) => matches!(form, Form::Json { .. }),
            Some(first) => *first == form,
            None => self.forms.insert(resource.clone(), form).is_none(),
        }
    }
}

impl Source for Appends {
    type Position = ();

    async fn resume(&mut self, _: Option<()>, _: &Ledger) -> Result<()> {
        Ok(())
    }

    async fn next(&mut self, max_rows: usize) -> Result<Step> {
        if self.rest.is_none() {
            self.rest = self.queue.recv().await;
        }
        let Some(append) = self.rest.take() else { return Ok(Step::End) };
        let rows = append.chunk.rows();
        let (resource, first) =
            (append.resource.clone(), append.chunk.slice(0, rows.min(max_rows)));
        if !self.admit(&resource, &first) {
            self.rest = Some(append);
            return Ok(Step::Commit);
        }
        match rows - first.rows() {
            0 => self.given.push(append.done),
            left => {
                self.rest = Some(Append { chunk: append.chunk.slice(first.rows(), left), ..append })
            }
        }
        Ok(Step::Records(resource, first))
    }

    fn position(&mut self) {
        self.forms.clear();
        self.committing.append(&mut self.given);
    }

    async fn acknowledge(&mut self) -> Result<()> {
        self.committing.drain(..).for_each(|done| _ = done.send(()));
        Ok(())
    }
}

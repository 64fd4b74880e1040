use std::sync::Arc;

use arrow_schema::SchemaRef;
use bucketline_checkpoint::Ledger;
use bucketline_core::{Error, Result};
use bucketline_schema::Chunk;
use serde::{Serialize, de::DeserializeOwned};

use crate::{Rejected, Shard, Shards};

/// What a [`Source`] has next.
#[derive(Debug)]
pub enum Step {
    /// Records of a resource.
    Records(Arc<str>, Chunk),
    /// Records of a resource, perhaps none, and what could not be read among them.
    Sifted(Arc<str>, Option<Chunk>, Vec<Rejected>),
    /// No more records of this resource will follow, so its memory can be freed.
    Complete(Arc<str>),
    /// The source has moved on a long way, or has moved on without records: a good time to commit.
    Commit,
    /// There is nothing more.
    End,
}

/// Anything that can give its records again from a saved position: objects, a queue, a spool.
///
/// With state, the position is saved in the same step that commits the records before it. So each
/// record lands once, wherever the process dies.
pub trait Source: Send {
    /// Where the source stands.
    type Position: Serialize + DeserializeOwned + Send + Sync;

    /// Goes to the last committed position, if there is one. A run with state calls it first.
    /// What the source adds to `ledger` in [`Source::position`] is saved with that position.
    fn resume(
        &mut self,
        position: Option<Self::Position>,
        ledger: &Ledger,
    ) -> impl Future<Output = Result<()>> + Send;

    /// Waits for the next step. A source that can cut its chunks gives at most `max_rows` records.
    ///
    /// The call is cancelled when a timer fires, and that must lose nothing.
    fn next(&mut self, max_rows: usize) -> impl Future<Output = Result<Step>> + Send;

    /// The position after all that [`Source::next`] has given, which is about to be committed.
    fn position(&mut self) -> Self::Position;

    /// All records before the last position are in place, so the source may let go of them. After
    /// a crash this is called again, for the position that [`Source::resume`] was given.
    fn acknowledge(&mut self) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Goes back to the last position, because the records since then changed their schema and
    /// the write is redone. It gives the schemas that they will have this time.
    ///
    /// By default a source cannot do that, and the run fails with `cause`.
    fn rewind(
        &mut self,
        cause: Error,
    ) -> impl Future<Output = Result<Vec<(Arc<str>, SchemaRef)>>> + Send {
        async { Err(cause) }
    }

    /// Which share of a job's records it gives, if several processes split them.
    fn shard(&self) -> Option<Shard> {
        None
    }

    /// Links a shard to the others. A run with state calls it before [`Source::resume`].
    fn join(&mut self, _shards: Shards) {}

    /// Says whether the records since the last position may be committed, because
    /// [`Shards::agree`] takes their columns. If not, the source is rewound.
    fn agree(&mut self) -> impl Future<Output = Result<bool>> + Send {
        async { Ok(true) }
    }
}

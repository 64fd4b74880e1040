//! Moves records from a source to a bucket or folder, each record once.
//!
//! [`run`] takes the records of any [`Source`] and commits them as its [`Settings`] say. With a
//! [`State`], it stages each write, saves it together with the source's position, and only then
//! publishes it, so that a crash at any moment neither loses nor doubles a record. [`Objects`] is
//! the source for files, and [`Piped`] runs a pipe or a command.
//! [`drain`] feeds a consumer that cannot commit. [`verify_deep`],
//! [`leftovers`] and [`Inspection`] look after what runs leave behind.
//!
//! ```
//! use bucketline_pipeline::{Finder, Objects, Place, Settings, run};
//!
//! # #[tokio::main] async fn main() -> bucketline_core::Result<()> {
//! # let folder = tempfile::tempdir()?;
//! # std::fs::write(folder.path().join("orders.csv"), "id,total\n1,9.5\n2,12\n")?;
//! # let path = |name| format!("{}/{name}", folder.path().display());
//! let finder = Finder::new(Place::open(&path("orders.csv"))?, &Default::default())?;
//! let mut source = Objects::new(vec![finder], Default::default())?;
//! let (lake, never) = (Place::open(&path("lake"))?, std::future::pending());
//! let summary = run(&mut source, &lake, &Settings::default(), never).await?;
//! assert_eq!(summary.rows_written, 2);
//! # Ok(()) }
//! ```

mod after_write;
mod appender;
mod commits;
mod drain;
mod events;
mod gc;
mod inspect;
mod job;
mod objects;
mod piped;
mod publish;
mod rejects;
mod reset;
mod retry;
mod run;
mod settings;
mod shards;
mod source;
mod summary;
mod sweep;
mod verify;
mod write;

pub use appender::{Appender, Receipt};
pub use bucketline_checkpoint::{Claim, Ledger};
pub use bucketline_reader::{Finder, Shard};
pub use bucketline_store::Place;
pub use commits::{Commits, commits};
pub use drain::drain;
pub use gc::leftovers;
pub use inspect::{Explanation, Inspection, Overview};
pub use job::State;
pub use objects::{
    AfterRead, Counts, Following, Objects, ObjectsPosition, OnChange, Preview, Reading, Tally,
};
pub use piped::Piped;
pub use rejects::{Budget, RejectKind, Rejected, Rejecting};
pub use reset::reset;
pub use retry::{Retried, retry};
pub use run::run;
pub use settings::{Boundaries, Settings};
pub use shards::{Shards, ShardsOverview, checkpoints};
pub use source::{Source, Step};
pub use summary::Summary;
pub use verify::verify_deep;

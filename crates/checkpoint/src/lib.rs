//! Fenced, durable state for any `serde` payload, in a bucket or a folder.
//!
//! A [`Checkpoint`] has one owner at a time. Taking it raises its epoch, after which no save of an
//! earlier owner can land. Each save stores a payload together with what was added to the
//! [`Ledger`], a map of any size that is read and written a page at a time. A [`Snapshot`] reads
//! the state without owning it. [`Shared`] holds what the checkpoints of several shards agree on.
//!
//! ```
//! use bucketline_checkpoint::{Checkpoint, Claim, Place};
//!
//! # #[tokio::main] async fn main() -> bucketline_core::Result<()> {
//! # let folder = tempfile::tempdir()?;
//! let place = Place::open(folder.path().to_str().unwrap())?;
//! let claim = Claim::new("copy the orders queue");
//!
//! let (mut checkpoint, _) = Checkpoint::<u64>::acquire(&place, &claim).await?;
//! checkpoint.ledger().insert("orders/7.csv", &"done");
//! checkpoint.save(&42).await?;
//! checkpoint.release().await?;
//!
//! let (checkpoint, offset) = Checkpoint::<u64>::acquire(&place, &claim).await?;
//! assert_eq!(offset, Some(42));
//! assert_eq!(checkpoint.ledger().get("orders/7.csv").await?, Some("done".to_owned()));
//! # Ok(()) }
//! ```

mod checkpoint;
mod head;
mod lease;
mod ledger;
mod parts;
mod shared;
mod snapshot;

pub use bucketline_store::Place;
pub use checkpoint::Checkpoint;
pub use lease::Claim;
pub use ledger::Ledger;
pub use shared::Shared;
pub use snapshot::Snapshot;

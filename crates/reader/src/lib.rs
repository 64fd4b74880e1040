//! Finds the objects of a source in a bucket or folder, and streams their records.
//!
//! A [`Finder`] scans a source for the [`Object`]s that a [`Selection`] wants, and says why it
//! skips the others. [`Records`] fetches such objects ahead of their turn, decodes them on all
//! cores and gives [`Event`]s in order, each with the [`Cursor`] from which a later read can
//! resume. [`Types`] holds what was inferred about each resource.
//!
//! ```
//! use bucketline_reader::{Event, Finder, Found, Place, Records, Selection};
//!
//! # #[tokio::main] async fn main() -> bucketline_core::Result<()> {
//! # let folder = tempfile::tempdir()?;
//! # std::fs::write(folder.path().join("orders.csv"), "id,total\n1,9.5\n2,12\n")?;
//! # let source = folder.path().to_str().unwrap();
//! let mut scan = Finder::new(Place::open(source)?, &Selection::default())?.scan(None).await?;
//! let mut objects = Vec::new();
//! while let Some(found) = scan.next().await? {
//!     if let Found::Object(object) = found {
//!         objects.push(object.into());
//!     }
//! }
//! let mut records = Records::new(objects, Default::default(), Default::default());
//! let Some(Event::Records { chunk, .. }) = records.next(usize::MAX).await? else { panic!() };
//! assert_eq!(chunk.rows(), 2);
//! # Ok(()) }
//! ```

mod disk;
mod event;
mod feed;
mod fetch;
mod find;
mod input;
mod object;
mod portion;
mod records;
mod restore;
mod roots;
mod select;
mod settings;
mod shard;
mod split;
mod types;

pub use bucketline_store::Place;
pub use disk::disk_use;
pub use event::Event;
pub use feed::{Feed, Hint, News};
#[cfg(feature = "gcs")]
pub use feed::{audit::AuditLog, pubsub::PubSub};
pub use fetch::Download;
pub use find::{Finder, Found, Recipe, Scan, Seen};
pub use object::{Cursor, Object};
pub use records::Records;
pub use select::{Filter, Order, Selection, Skip};
pub use settings::Settings;
pub use shard::Shard;
pub use types::{Published, Types};

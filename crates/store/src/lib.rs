//! One object store trait for Google Cloud Storage and for a local folder.
//!
//! A [`Connector`] is made from the settings in a [`Connection`], and opens a location as a
//! [`Place`]: a [`Store`] and a name in it. Reads are pinned to a generation and checked against
//! its CRC32C. A large write is an [`Upload`], which becomes [`Staged`] and stays invisible until
//! it is finalized. No write replaces an object unless its [`Condition`] names that generation.
//!
//! Buckets need the default feature `gcs`. The feature `conformance` adds the checks that every
//! store must pass. Local folders need a Unix file system.
//!
//! ```
//! use bucketline_store::{Place, WriteOptions, read_all};
//!
//! # let folder = tempfile::tempdir()?;
//! # let location = folder.path().to_str().unwrap();
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! let place = Place::open(location)?; // A path, or gs://bucket/prefix.
//! let name = format!("{}greeting.txt", place.folder());
//!
//! let mut upload = place.store.upload(&name, &WriteOptions::default()).await?;
//! upload.write("hello".into()).await?;
//! let staged = upload.stage().await?;
//! assert_eq!(place.store.head(&name).await?, None);
//!
//! let object = place.store.finalize(&staged).await?;
//! assert_eq!(read_all(&*place.store, &object).await?, "hello");
//! # Ok::<(), bucketline_core::Error>(())
//! # })?;
//! # Ok::<(), std::io::Error>(())
//! ```

#[cfg(feature = "conformance")]
pub mod conformance;
mod connection;
mod connector;
#[cfg_attr(not(feature = "gcs"), path = "no_gcs.rs")]
mod gcs;
mod latencies;
mod local;
mod options;
mod outbox;
mod place;
mod private;
mod staged;
mod store;
mod task;
mod transfer;
#[cfg(feature = "gcs")]
mod transport;
mod trial;

pub use connection::{CHUNK_UNIT, Connection, Credentials, RequestLimit};
pub use connector::Connector;
#[cfg(feature = "gcs")]
pub use gcs::Service;
pub use latencies::Latencies;
pub use local::LocalStore;
pub use options::{Condition, CopyOptions, Depth, Metadata, WRITE_ID_KEY, WriteOptions};
pub use outbox::Outbox;
pub use place::Place;
pub use staged::Staged;
pub use store::{Probe, Store, Upload};
pub use transfer::{checksum, read_all, read_checksum};
pub use trial::{Ability, Trial, try_abilities};

//! Moves records into, out of and between Google Cloud Storage buckets, without losing, doubling
//! or changing one. This crate only re-exports the `bucketline-*` crates, which also work alone.
//!
//! | To | Start at | Feature |
//! |---|---|---|
//! | write rows or Arrow batches, with a manifest | [`sink::Sink`] | `sink` |
//! | find objects and stream their records | [`reader::Finder`] | `reader` |
//! | convert files, or deliver your own queue exactly once | [`pipeline::run`] | `pipeline` |
//! | list or check what was committed | [`manifest::list`] | |
//! | copy, move, tag or delete objects, repeatably | [`executor::Action`] | `executor` |
//! | make single requests | [`store::Store`] | |
//!
//! The feature `gcs` adds buckets, and each format has one: `apache`, `avro`, `binary`, `csv`,
//! `json`, `kv`, `parquet`, `text` and `xml`. All features are on by default.
//! Any location can be a local folder, which needs no account.
//!
//! ```
//! use bucketline::{
//!     manifest::{Runs, verify},
//!     sink::{Encoding, Format, Settings, Sink},
//!     store::Place,
//! };
//!
//! # #[tokio::main] async fn main() -> bucketline::Result<()> {
//! # let folder = tempfile::tempdir()?;
//! # let destination = folder.path().to_str().unwrap();
//! let lake = Place::open(destination)?; // or "gs://lake/shop"
//! let encoding = Encoding::new(Format::Parquet, None)?;
//! let mut sink = Sink::new(lake.clone(), Settings { encoding, ..Settings::default() })?;
//! sink.write_rows("orders", &[serde_json::json!({"id": 1, "total": 9.5})]).await?;
//! sink.commit().await?;
//!
//! assert_eq!(verify(&lake, &Runs::Latest).await?.rows, 1);
//! # Ok(()) }
//! ```

#[cfg(feature = "pipeline")]
pub use bucketline_checkpoint as checkpoint;
pub use bucketline_core::*;
#[cfg(feature = "reader")]
pub use bucketline_decode as decode;
#[cfg(feature = "sink")]
pub use bucketline_encode as encode;
#[cfg(feature = "executor")]
pub use bucketline_executor as executor;
pub use bucketline_layout as layout;
pub use bucketline_manifest as manifest;
#[cfg(feature = "pipeline")]
pub use bucketline_pipeline as pipeline;
#[cfg(feature = "reader")]
pub use bucketline_reader as reader;
#[cfg(any(feature = "reader", feature = "sink"))]
pub use bucketline_schema as schema;
#[cfg(feature = "sink")]
pub use bucketline_sink as sink;
#[cfg(feature = "pipeline")]
pub use bucketline_spool as spool;
pub use bucketline_store as store;

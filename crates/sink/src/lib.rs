//! Writes records to a bucket or a folder in two phases, with a manifest.
//!
//! A [`Sink`] is one write to one [`Place`], as its [`Settings`] describe. It takes Arrow batches
//! or `serde` values for any number of resources, and encodes and uploads them in the background.
//! Nothing is visible until the commit. [`Sink::prepare`] gives a [`Prepared`] write, which can be
//! saved and then committed by any process, any number of times. [`Written`] says what landed.
//!
//! Settings can send each record to a folder named after its fields. However many folders there
//! are, the sink keeps to its memory: what does not fit waits in temporary files.
//!
//! The features `gcs` and `parquet` are on by default.
//!
//! ```
//! use bucketline_sink::{Place, Settings, Sink};
//!
//! #[derive(serde::Serialize)]
//! struct Account { id: u64, name: &'static str }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let destination = folder.path().to_str().unwrap();
//! // The destination is `gs://bucket/prefix` or a local folder.
//! let mut sink = Sink::new(Place::open(destination)?, Settings::default())?;
//! sink.write_rows("accounts", &[Account { id: 1, name: "Ada" }]).await?;
//! let written = sink.commit().await?;
//! assert_eq!(std::fs::read_to_string(&written.entries[0].uri)?, "{\"id\":1,\"name\":\"Ada\"}\n");
//! # Ok(())
//! # }
//! ```

mod budget;
mod dispatch;
mod naming;
mod object;
mod outlet;
mod partition;
mod pending;
mod plan;
mod prepared;
mod queued;
mod resource;
mod roll;
mod rows;
mod settings;
mod shared;
mod shelf;
mod sink;
mod spill;
mod task;
mod writer;
mod writers;

pub use bucketline_core::{Compression, Error, ErrorKind, Location, Result};
pub use bucketline_encode::{Encoding, Format, Formulas};
pub use bucketline_layout::{Id, Prefix};
pub use bucketline_manifest::{Closed, Column, Entry};
pub use bucketline_schema::{Chunk, JsonLines};
pub use bucketline_store::{Connection, Connector, Credentials, Place};
pub use naming::{Clock, Series};
pub use plan::DESTINATION_KEY;
pub use prepared::{Prepared, Written};
pub use rows::rows_to_chunk;
pub use settings::{Layout, Mode, Settings};
pub use sink::Sink;

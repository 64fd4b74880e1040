//! The `_SUCCESS.json` manifest, which says that a write is whole: writing, finding and checking it.
//!
//! A *root* is a destination folder, with its manifests under `_runs/`. A [`Manifest`] has an
//! [`Entry`] for each object of one write. [`list`] reads a root's manifests back as [`Committed`]
//! writes, wherever the folder has been copied or moved since. [`find_root`] finds the root above a
//! source, and [`verify`] compares the objects with their entries.
//!
//! ```
//! use bucketline_manifest::{Manifest, Runs, list};
//! use bucketline_store::Place;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! let root = Place::open(folder.path().to_str().unwrap())?;
//! let manifest = Manifest::new(&root, &"nightly".parse()?);
//! manifest.write(&root, "_runs/nightly/_SUCCESS.json", false).await?;
//! assert_eq!(list(&root, &Runs::Latest).await?[0].manifest.run, "nightly");
//! # Ok(())
//! # }
//! ```

mod committed;
mod find;
mod manifest;
mod parse;
mod verify;

pub use committed::Committed;
pub use find::{Catalog, Runs, find_root, list};
pub use manifest::{Closed, Column, Entry, Manifest, Moved};
pub use verify::{Altered, Report, unlisted, verify};

/// The most requests that one call has in flight.
const CONCURRENCY: usize = 32;

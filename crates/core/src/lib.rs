//! The words that all Bucketline crates share. This crate does no I/O and knows no Arrow.
//!
//! A [`Location`] is what a user types. A store turns it into object names and describes each
//! object with an [`ObjectInfo`]. A [`Position`] says how far into an object a reader has come.
//! Every crate fails with the one [`Error`], whose [`ErrorKind`] tells the caller what to do.
//! The feature `pool` adds the threads that readers and sinks share for CPU work.
//!
//! ```
//! use bucketline_core::{Crc32c, Location};
//!
//! let location: Location = "gs://lake/in/q [2].csv".parse()?;
//! assert_eq!(location, Location::Gcs { bucket: "lake".into(), name: "in/q [2].csv".into() });
//! assert_eq!(Crc32c::of(b"123456789").to_string(), "e3069283");
//! # Ok::<(), bucketline_core::Error>(())
//! ```

mod checksum;
mod compression;
mod error;
mod location;
mod object;
#[cfg(feature = "pool")]
pub mod pool;
mod settings;

pub use checksum::Crc32c;
pub use compression::Compression;
pub use error::{Error, ErrorKind, Result};
pub use location::{Location, is_plain_path};
pub use object::{Generation, ObjectInfo, Position};
pub use settings::{parse_choice, read_lines, refuse_faults};

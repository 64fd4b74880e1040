//! Makes a pipe or a child process replayable. It needs a Unix system, and no runtime.
//!
//! A [`Spool`] is a private folder with a size limit. Each start records its [`Producer`] there as
//! one [`Segment`], which can be read while it grows, and again by a later process. The producer
//! waits while the spool is full, so release what is safely stored elsewhere.
//!
//! ```
//! use std::io::Read;
//!
//! use bucketline_spool::{Producer, Spool};
//!
//! # let folder = tempfile::tempdir()?;
//! let mut spool = Spool::open(folder.path(), 1 << 30)?;
//! let segment = spool.record(Producer::command("echo hello".into()), Ok)?;
//! let mut text = String::new();
//! segment.read(None, None).read_to_string(&mut text)?;
//! assert_eq!(text, "hello\n");
//!
//! drop(spool);
//! assert_eq!(Spool::open(folder.path(), 1 << 30)?.left()[0].size(), 6);
//! # Ok::<(), std::io::Error>(())
//! ```

mod files;
mod producer;
mod reader;
mod record;
mod segment;
mod shared;
mod shell;
mod spool;

pub use files::Lock;
pub use producer::Producer;
pub use reader::Reader;
pub use segment::{Ending, Segment};
pub use shared::disk_use;
pub use spool::{Spool, Stopper};

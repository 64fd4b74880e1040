//! Bytes to record chunks: CSV, JSON and Parquet, plain or compressed. No network, no runtime.
//!
//! A [`Splitter`] is the serial stage: it reads an [`Input`], decompresses it and cuts it into
//! [`Block`]s of whole records. Blocks are independent, so any thread may observe one to learn its
//! types, decode it to Arrow, or pass its JSON through. A block with a value that would change the
//! types is a [`Decoded::Misfit`]: observe it too, and decode again.
//!
//! Each format is a cargo feature, on by default: `csv`, `json` and `parquet`.
//!
//! ```
//! use std::sync::Arc;
//!
//! use bucketline_core::Position;
//! use bucketline_decode::{Decoded, Options, Splitter};
//! use bucketline_schema::Overrides;
//!
//! let input = Arc::new(bytes::Bytes::from("acct;qty\n00412;2\n"));
//! let mut blocks = Splitter::open("in.csv", input, &Options::default(), vec![], Position::default())?;
//! let block = blocks.next().expect("there is a record")?;
//!
//! let columns = block.observe()?.resolve(&Overrides::default())?;
//! assert_eq!(columns.to_text(), "acct: string\nqty: int64\n");
//! assert!(matches!(block.decode(&columns)?, Decoded::Chunk(chunk) if chunk.rows() == 1));
//! # Ok::<(), bucketline_core::Error>(())
//! ```

// The formats share their machinery, and each uses only a part of it.
#![cfg_attr(not(all(feature = "csv", feature = "json", feature = "parquet")), allow(unused))]

mod block;
mod codec;
#[cfg(feature = "csv")]
mod csv;
mod input;
#[cfg(feature = "json")]
mod json;
mod options;
#[cfg(feature = "parquet")]
mod parquet;
mod splitter;
mod table;
mod text;

pub use block::{Block, Decoded};
pub use input::Input;
pub use options::{CsvOptions, Format, Limits, Options};
pub use splitter::Splitter;

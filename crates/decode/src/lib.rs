//! Bytes to record chunks, from nine formats, plain or compressed. No network, no runtime.
//!
//! A [`Splitter`] is the serial stage: it reads an [`Input`], decompresses it and cuts it into
//! [`Block`]s of whole records. Blocks are independent, so any thread may observe one to learn its
//! types, decode it to Arrow, or pass its JSON through. A block with a value that would change the
//! types is a [`Decoded::Misfit`]: observe it too, and decode again.
//!
//! Each format is a cargo feature, on by default: `csv`, `json`, `parquet`, `avro`, `xml`,
//! `apache` (access logs), `kv` (name-value pairs), `text` and `binary`.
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
//! let columns = block.observe(&Overrides::default())?.resolve(&Overrides::default())?;
//! assert_eq!(columns.to_text(), "acct: string\nqty: int64\n");
//! assert!(matches!(block.decode(&columns)?, Decoded::Chunk(output) if output.chunk.rows() == 1));
//! # Ok::<(), bucketline_core::Error>(())
//! ```

// The formats share their machinery, and each uses only a part of it.
#![cfg_attr(
    not(all(
        feature = "csv",
        feature = "json",
        feature = "parquet",
        feature = "avro",
        feature = "xml",
        feature = "apache",
        feature = "kv",
        feature = "text",
        feature = "binary"
    )),
    allow(unused)
)]

#[cfg(feature = "apache")]
mod apache;
#[cfg(feature = "avro")]
mod avro;
#[cfg(any(feature = "avro", feature = "binary"))]
mod batches;
#[cfg(feature = "binary")]
mod binary;
mod block;
mod codec;
#[cfg(feature = "csv")]
mod csv;
mod detect;
mod file;
#[cfg(feature = "text")]
mod free_text;
mod input;
#[cfg(feature = "json")]
mod json;
#[cfg(feature = "kv")]
mod kv;
#[cfg(any(feature = "apache", feature = "kv", feature = "text"))]
mod lines;
mod options;
#[cfg(feature = "parquet")]
mod parquet;
mod pieces;
mod splitter;
#[cfg(any(feature = "avro", feature = "binary", feature = "csv", feature = "parquet"))]
mod stored;
mod table;
mod text;
mod unpack;
#[cfg(feature = "xml")]
mod xml;

#[cfg(feature = "apache")]
pub use apache::LogFormat;
#[cfg(feature = "binary")]
pub use binary::{BinaryLayout, BinaryOptions, ByteOrder};
pub use block::{Block, Decoded, Output, Reject};
pub use file::FileInput;
#[cfg(feature = "text")]
pub use free_text::{Pattern, TextOptions};
pub use input::Input;
#[cfg(feature = "kv")]
pub use kv::KvOptions;
pub use options::{Format, Limits, Options};
pub use pieces::Pieces;
pub use splitter::Splitter;
pub use text::{CsvOptions, DecimalMark, Encoding, HEAD_SIZE, JsonOptions, Warnings};
pub use unpack::unpack;
#[cfg(feature = "xml")]
pub use xml::{XmlColumn, XmlOptions};

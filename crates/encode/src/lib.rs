//! Record chunks to bytes: JSON formats, CSV, lines of text, Parquet and Avro, plain or compressed.
//!
//! An [`Encoding`] is a [`Format`] with a codec that suits it. An [`Encoder`] turns the chunks of
//! one object into its bytes. Its calls block, and spread large work over rayon's global pool.
//! [`json_lines`] renders one batch, for those who print records rather than store them.
//!
//! Parquet and Avro need the features `parquet` and `avro`, which are on by default.
//!
//! ```
//! use std::sync::Arc;
//!
//! use arrow_array::{ArrayRef, Float64Array, RecordBatch};
//! use bucketline_encode::{Encoder, Encoding, Format};
//!
//! let prices: ArrayRef = Arc::new(Float64Array::from(vec![Some(2.0), None]));
//! let batch = RecordBatch::try_from_iter([("price", prices)])?;
//!
//! let mut encoder = Encoder::new(Encoding::new(Format::Ndjson, None)?);
//! encoder.write(&batch.into())?;
//! assert_eq!(encoder.finish()?.concat(), b"{\"price\":2.0}\n{\"price\":null}\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "avro")]
mod avro;
mod body;
mod compress;
mod csv;
mod encoder;
mod encoding;
mod json;
mod output;
#[cfg(feature = "parquet")]
mod parquet;
mod slices;
mod table;
mod text;
#[cfg(any(feature = "avro", feature = "parquet"))]
mod varint;

pub use csv::Formulas;
pub use encoder::Encoder;
pub use encoding::{Encoding, Format};
pub use json::json_lines;

//! Tests of the public API.

mod encodings;
mod json;
#[cfg(feature = "parquet")]
mod parquet;
mod support;

//! Tests of the public API.

#[cfg(feature = "avro")]
mod avro;
mod bodies;
mod codecs;
mod csv;
mod encodings;
mod json;
mod nesting;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "parquet")]
mod parquet_values;
mod support;

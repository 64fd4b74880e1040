//! Tests of decoding through the public interface.

mod codecs;
mod csv;
mod json;
mod parquet;
mod properties;
mod support;
mod types;

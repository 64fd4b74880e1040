//! Tests of decoding through the public interface.

mod codecs;
mod csv;
mod drift;
mod json;
mod parquet;
mod properties;
mod rejects;
mod support;
mod types;

//! Tests of decoding through the public interface.

mod avro;
mod avro_oracle;
mod binary;
mod codecs;
mod csv;
mod cuts;
mod drift;
mod json;
mod lines;
mod oracles;
mod parquet;
mod pieces;
mod properties;
mod rejects;
mod shared;
mod spellings;
mod support;
mod types;
mod xml;

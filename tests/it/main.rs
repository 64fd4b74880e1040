//! Black-box tests of the binary and the facade. `cargo xtask test` builds the binary first.

mod actions;
mod bounded;
mod counterparts;
mod delimited;
mod flags;
mod formats;
mod harness;
mod incremental;
mod job_files;
mod manual;
mod metrics;
mod objects;
mod objects_bulk;
mod objects_records;
mod objects_safety;
mod outputs;
mod partitions;
mod pipes;
mod rejects;
mod round_trip;
mod shards;
mod support;

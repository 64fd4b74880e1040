//! Black-box tests of the binary and the facade. `cargo xtask test` builds the binary first.

mod bounded;
mod formats;
mod actions;
mod counterparts;
mod delimited;
mod harness;
mod incremental;
mod rejects;
mod job_files;
mod manual;
mod metrics;
mod objects;
mod objects_records;
mod objects_safety;
mod outputs;
mod partitions;
mod pipes;
mod round_trip;
mod shards;
mod support;

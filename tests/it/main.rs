//! Black-box tests of the binary and the facade. `cargo xtask test` builds the binary first.

mod bounded;
mod harness;
mod objects;
mod objects_records;
mod objects_safety;

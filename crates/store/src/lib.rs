//! One object store trait for Google Cloud Storage and for a local folder.

mod store;

pub use store::{Condition, Depth, Staged, Store, Upload, WriteOptions};

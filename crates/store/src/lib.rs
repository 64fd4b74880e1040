//! One object store trait for Google Cloud Storage and for a local folder.

mod connection;
mod connector;
#[cfg_attr(not(feature = "gcs"), path = "no_gcs.rs")]
mod gcs;
mod local;
mod place;
mod store;
mod task;
mod transfer;
#[cfg(feature = "gcs")]
mod transport;

pub use connection::{CHUNK_UNIT, Connection, Credentials};
pub use connector::Connector;
pub use local::LocalStore;
pub use place::Place;
pub use store::{
    Condition, CopyOptions, Depth, Metadata, Probe, Staged, Store, Upload, WRITE_ID_KEY,
    WriteOptions,
};
pub use transfer::read_all;

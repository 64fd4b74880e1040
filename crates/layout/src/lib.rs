//! Decides what objects are called. This crate does no I/O, reads no clock and knows no Arrow.
//!
//! A [`Template`] is a user's text with placeholders, rendered against a [`Context`]. A
//! [`Partition`] is a template that always yields visible folders inside its prefix, escaped as
//! [`hive`] describes. An [`Id`] names a run or a write, and an [`ObjectKey`] puts it all together.
//! Keys are relative to the destination's root. A [`PartitionKey`] is a folder level that a record's
//! field fills, and a [`Prefix`] is what a destination adds below its root. A [`Predicate`] is
//! a condition on a record.
//!
//! ```
//! use bucketline_layout::{Context, Id, ObjectKey, Partition, is_write_name};
//!
//! let time = "2026-09-10T08:30:00Z".parse().unwrap();
//! let id = Id::new(time, 0xbeef);
//! let partition = Partition::parse("dt={{.Date}}")?.render(&Context::at(time))?;
//! let key = ObjectKey { resource: "accounts", partition: &partition, id: &id, part: 0, extension: ".parquet" };
//! assert_eq!(key.to_string(), "accounts/dt=2026-09-10/20260910T083000000Z-000000000000beef.parquet");
//! assert_eq!(is_write_name(&key.to_string()), Some(id));
//! # Ok::<(), bucketline_core::Error>(())
//! ```

mod by;
mod hash;
mod hidden;
pub mod hive;
mod id;
mod key;
mod partition;
mod path;
mod prefix;
mod resource;
mod template;

pub use by::{PartitionKey, Period};
pub use hash::stable_hash;
pub use hidden::is_hidden;
pub use id::Id;
pub use key::{
    FLAT_MARK, MANIFEST_NAME, ObjectKey, RUNS_FOLDER, STAGING_FOLDER, flat_key, is_manifest_key,
    is_write_name, manifest_key, partial_manifest_key, run_folder, staging_key,
};
pub use partition::{Partition, fit_folders};
pub use path::{field_path, split_extension, split_folder};
pub use prefix::Prefix;
pub use resource::{check_resource, resource_from, resource_of};
pub use template::{Context, Lookup, Predicate, Template, Values, Variable};

//! The bucketline command.

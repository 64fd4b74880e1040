//! A strict, fault-injecting Google Cloud Storage server for tests.

//! Takes the place of the `gcs` module in a build without that feature.

use std::sync::Arc;

use bucketline_core::{Error, Result};

use crate::{Connection, Latencies, Store};

const MISSING: &str = "this build has no GCS support; enable the cargo feature `gcs`";

#[derive(Debug)]
pub(crate) struct Buckets;

impl Buckets {
    pub fn new(_: Connection) -> Result<Self> {
        Ok(Self)
    }

    pub fn open(&self, bucket: &str) -> Result<Arc<dyn Store>> {
        Err(Error::config(format!("gs://{bucket}: {MISSING}")))
    }

    pub fn endpoint(&self) -> Option<&str> {
        None
    }

    pub fn identity(&self) -> Result<String> {
        Err(Error::config(MISSING))
    }

    pub fn list_calls(&self) -> u64 {
        0
    }

    pub fn batches(&self) -> bool {
        false
    }

    pub fn latencies(&self) -> Latencies {
        Latencies::default()
    }

    pub fn retries(&self) -> u64 {
        0
    }
}

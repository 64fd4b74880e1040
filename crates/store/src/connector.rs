use std::sync::Arc;

use bucketline_core::{Error, Location, Result};

use crate::{Connection, Latencies, LocalStore, Place, gcs::Buckets, local};

/// Opens locations. Its clones, and all buckets that they open, share one pool of connections
/// and one token.
#[derive(Clone, Debug)]
pub struct Connector {
    buckets: Arc<Buckets>,
}

impl Connector {
    /// Checks the settings. Files, credentials and the network are left alone until a bucket is
    /// opened.
    pub fn new(connection: Connection) -> Result<Self> {
        connection.validate()?;
        Ok(Self { buckets: Buckets::new(connection)?.into() })
    }

    /// The store that holds `location`, and its name there. This sends no request.
    pub fn open(&self, location: &Location) -> Result<Place> {
        match location {
            Location::Local(path) => {
                Ok(Place { store: Arc::new(LocalStore), name: local::name_of(path)? })
            }
            Location::Gcs { bucket, name } => {
                Ok(Place { store: self.buckets.open(bucket)?, name: name.clone() })
            }
            Location::Stdio => Err(Error::config("- is not a file, a folder or a bucket")),
        }
    }

    /// The server that stands in for Google's, if any.
    pub fn endpoint_override(&self) -> Option<&str> {
        self.buckets.endpoint()
    }

    /// Who requests are sent as, in words, and where the credentials were found. This sends no
    /// request.
    pub fn identity(&self) -> Result<String> {
        self.buckets.identity()
    }

    /// The project that holds the job's logs and subscriptions.
    #[cfg(feature = "gcs")]
    pub fn project(&self) -> Option<&str> {
        self.buckets.project()
    }

    /// The Google API called `name`, such as `pubsub`, at `endpoint` if that is given.
    #[cfg(feature = "gcs")]
    pub fn service(&self, name: &str, endpoint: Option<&str>) -> Result<crate::Service> {
        self.buckets.service(name, endpoint)
    }

    /// Whether the buckets that are open send [batches](crate::RequestLimit::batches). This ends
    /// if the server turns out to lack them.
    pub fn batches(&self) -> bool {
        self.buckets.batches()
    }

    /// How many pages of bucket listings have been asked for so far. Each is billed.
    pub fn list_calls(&self) -> u64 {
        self.buckets.list_calls()
    }

    /// How long requests have taken so far.
    pub fn latencies(&self) -> Latencies {
        self.buckets.latencies()
    }

    /// How many requests have been retried so far.
    pub fn retries(&self) -> u64 {
        self.buckets.retries()
    }
}

//! Tests of the executor's public API.
#![cfg(feature = "gcs")]

mod plans;
mod repeats;

use bucketline_store::{Connection, Connector, Credentials};

/// A connector that gives up at the first fault, as a killed process does.
fn connector(endpoint: &str) -> Connector {
    let (endpoint, credentials) = (Some(endpoint.into()), Credentials::Anonymous);
    Connector::new(Connection { endpoint, credentials, max_retries: 0, ..Connection::default() })
        .unwrap()
}

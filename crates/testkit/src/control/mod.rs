//! What tests call. These methods bypass permissions, faults, throttling and the request log.

mod access;
mod auth;
mod behavior;
mod clock;
mod faults;
mod feeds;
mod objects;

use std::{
    fmt,
    net::SocketAddr,
    sync::{Arc, Mutex, MutexGuard},
};

pub use objects::Attributes;

use crate::{
    Kind, Request,
    state::{State, lock},
    wire::Outcome,
};

/// Sets up, steers and inspects a [`Server`](crate::Server). Clones share that server.
///
/// No method is `async`, and all may be called from async code and from hooks. One that is given a
/// missing bucket or an illegal name panics, which fails the test.
#[derive(Clone)]
pub struct Control {
    address: SocketAddr,
    url: Arc<str>,
    state: Arc<Mutex<State>>,
}

impl Control {
    pub(crate) fn new(address: SocketAddr) -> Self {
        let url = format!("http://{address}");
        let control = Self { address, url: url.as_str().into(), state: Arc::default() };
        control.state().url = url;
        control
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// The endpoint of every API, such as `http://127.0.0.1:40123`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The host and port, as `GCE_METADATA_HOST` takes them.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The environment variables that send a process's requests for storage, Pub/Sub and default
    /// credentials to this server, for [`Command::envs`](std::process::Command::envs).
    pub fn environment(&self) -> [(&'static str, String); 4] {
        [
            ("STORAGE_EMULATOR_HOST", self.url().into()),
            ("PUBSUB_EMULATOR_HOST", self.address.to_string()),
            ("GCE_METADATA_HOST", self.address.to_string()),
            ("GCE_METADATA_IP", self.address.to_string()),
        ]
    }

    /// The requests so far. Each is logged once it has been applied, before its reply is sent.
    pub fn requests(&self) -> Vec<Request> {
        self.state().log.clone()
    }

    /// The logged requests of one kind.
    pub fn requests_of(&self, kind: Kind) -> Vec<Request> {
        self.logged(|request| request.kind == kind)
    }

    /// The logged requests that ask for a change.
    pub fn mutations(&self) -> Vec<Request> {
        self.logged(Request::is_mutation)
    }

    /// The most requests that have waited for their reply at one time. A batch counts as one.
    pub fn most_in_flight(&self) -> usize {
        self.state().most_in_flight
    }

    /// Empties the request log.
    pub fn clear_requests(&self) {
        self.state().log.clear();
    }

    /// Switches the request log, which starts on. Benchmarks switch it off to keep memory flat.
    pub fn log_requests(&self, on: bool) {
        self.state().settings.log_off = !on;
    }

    fn logged(&self, wanted: impl Fn(&Request) -> bool) -> Vec<Request> {
        self.state().log.iter().filter(|request| wanted(request)).cloned().collect()
    }
}

impl fmt::Debug for Control {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Control").field(&self.url).finish()
    }
}

/// Fails the test that asked for something impossible.
#[track_caller]
fn must<T>(outcome: Outcome<T>) -> T {
    match outcome {
        Ok(value) => value,
        Err(refusal) => panic!("{}", refusal.message),
    }
}

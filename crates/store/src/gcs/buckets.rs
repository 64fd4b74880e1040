//! The GCS side of a connector, set up when the first bucket is opened.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, OnceLock, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
};

use bucketline_core::Result;

use super::{Api, GcsStore, Route, Service, route::process_env};
use crate::{Connection, Latencies, Store};

#[derive(Debug)]
pub(crate) struct Buckets {
    connection: Connection,
    route: Route,
    retries: Arc<AtomicU64>,
    api: OnceLock<Result<Arc<Api>>>,
    /// Each bucket has one store, which remembers what the server can do.
    opened: Mutex<HashMap<String, Arc<GcsStore>>>,
}

impl Buckets {
    pub fn new(connection: Connection) -> Result<Self> {
        let route = Route::new(&connection, process_env)?;
        Ok(Self {
            connection,
            route,
            retries: Arc::default(),
            api: OnceLock::new(),
            opened: Mutex::default(),
        })
    }

    pub fn open(&self, bucket: &str) -> Result<Arc<dyn Store>> {
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        if !opened.contains_key(bucket) {
            opened.insert(bucket.into(), GcsStore::new(self.api()?, bucket)?.into());
        }
        Ok(opened[bucket].clone())
    }

    pub fn endpoint(&self) -> Option<&str> {
        self.route.endpoint.as_deref()
    }

    pub fn identity(&self) -> Result<String> {
        Ok(self.api()?.transport.identity())
    }

    pub fn retries(&self) -> u64 {
        self.retries.load(Ordering::Relaxed)
    }

    pub fn list_calls(&self) -> u64 {
        self.api_in_use().map_or(0, |api| api.list_calls.load(Ordering::Relaxed))
    }

    pub fn batches(&self) -> bool {
        self.api_in_use().is_some_and(|api| api.transport.batches())
    }

    pub fn latencies(&self) -> Latencies {
        self.api_in_use().map(|api| *api.transport.latencies()).unwrap_or_default()
    }

    pub fn project(&self) -> Option<&str> {
        self.connection.project.as_deref()
    }

    pub fn service(&self, name: &str, endpoint: Option<&str>) -> Result<Service> {
        Ok(Service { endpoint: self.route.service(name, endpoint, process_env)?, api: self.api()? })
    }

    fn api_in_use(&self) -> Option<&Arc<Api>> {
        self.api.get()?.as_ref().ok()
    }

    fn api(&self) -> Result<Arc<Api>> {
        let build = || Api::new(&self.connection, &self.route, self.retries.clone()).map(Arc::new);
        self.api.get_or_init(build).clone()
    }
}

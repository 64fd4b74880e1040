//! A module per command.

pub mod cat;
pub mod check;
pub mod describe;
pub mod gc;
mod input;
pub mod objects;
pub mod run;
pub mod runs;
pub mod schema;
pub mod state;
pub mod verify;

use std::sync::{Arc, Once};

use bucketline::{
    Error, Location, Result,
    store::{Connector, Place},
};

use crate::{
    args::{Cli, Command, Common},
    exit::Done,
    metrics::Series,
};

pub async fn dispatch(Cli { command, common, connection }: Cli) -> anyhow::Result<Done> {
    let memory = if let Command::Run(run) = &command { Some(run.writing.memory) } else { None };
    let mut connection = connection.settings(memory);
    if let Command::Objects(command) = &command {
        connection.request_limit = Some(command.request_limit(common.dry_run));
    }
    let gcs_only = connection.gcs_only_flags();
    let connector = Connector::new(connection)?;
    let series = Series::new(connector.clone()).into();
    let context = &Context { common, connector, series, gcs_only, announced: Once::new() };
    match command {
        Command::Run(command) => command.execute(context).await,
        Command::Cat(command) => command.execute(context).await,
        Command::Schema(command) => command.execute(context).await,
        Command::Runs(command) => command.execute(context).await,
        Command::Verify(command) => command.execute(context).await,
        Command::Gc(command) => command.execute(context).await,
        Command::Check(command) => command.execute(context).await,
        Command::State(command) => command.execute(context).await,
        Command::Objects(command) => command.execute(context).await,
        Command::Describe(command) => command.execute(),
    }
}

/// What every command has.
pub struct Context {
    pub common: Common,
    pub connector: Connector,
    pub series: Arc<Series>,
    gcs_only: Vec<&'static str>,
    announced: Once,
}

impl Context {
    pub fn open(&self, location: &Location) -> Result<Place> {
        let place = self.connector.open(location)?;
        if let (Some(_), Some(endpoint)) =
            (place.store.bucket(), self.connector.endpoint_override())
        {
            self.announced.call_once(|| tracing::info!("using the endpoint {endpoint}"));
        }
        Ok(place)
    }

    /// Refuses a key that would leave what is written to `destination` unencrypted, unless it is
    /// a customer-supplied one that `sources` in a bucket are read with.
    pub fn check_keys(&self, sources: &[Place], destination: &Place) -> Result<()> {
        let reads_bucket = sources.iter().any(|source| source.store.bucket().is_some());
        let is_idle = |flag: &&&str| **flag == "--kms-key" || !reads_bucket;
        match self.gcs_only.iter().find(is_idle) {
            Some(flag) if destination.store.bucket().is_none() => Err(Error::config(format!(
                "{flag} needs a bucket: {} is local, and would not be encrypted",
                destination.uri()
            ))),
            _ => Ok(()),
        }
    }
}

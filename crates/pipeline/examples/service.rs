//! A service that answers each request only once its event is committed.
//!
//!     cargo run -p bucketline-pipeline --example service -- DESTINATION STATE

use std::{env, sync::Arc, time::Duration};

use bucketline_core::{Error, Result};
use bucketline_pipeline::{Appender, Boundaries, Claim, Place, Settings, State};
use futures::future::try_join_all;
use jiff::Timestamp;
use serde::Serialize;

#[derive(Serialize)]
struct Click {
    request: u32,
    country: &'static str,
    at: Timestamp,
}

async fn handle(appender: Arc<Appender>, request: u32) -> Result<()> {
    let country = ["DE", "FR", "US"][request as usize % 3];
    let receipt =
        appender.append("clicks", &[Click { request, country, at: Timestamp::now() }]).await?;
    receipt.await
}

#[tokio::main]
async fn main() -> Result<()> {
    let [destination, state] = &env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err(Error::config("usage: service DESTINATION STATE"));
    };
    let claim = Claim::new(format!("clicks to {destination}"));
    let mut settings = Settings {
        state: Some(State { place: Place::open(state)?, claim }),
        continuous: Some(Boundaries { age: Duration::from_secs(1), ..Boundaries::default() }),
        ..Settings::default()
    };
    settings.sink.partition_by = Some("dt=day(at),country".into());
    let appender = Arc::new(Appender::start(Place::open(destination)?, settings)?);

    try_join_all((0..1000).map(|request| handle(appender.clone(), request))).await?;

    let summary = Arc::into_inner(appender).expect("all requests have ended").close().await?;
    println!(
        "{} clicks are committed, in {} objects",
        summary.rows_written, summary.objects_written
    );
    Ok(())
}

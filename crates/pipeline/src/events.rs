//! Tells others of each object that was committed.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use bucketline_core::{Error, ErrorKind, Location, Result};
use bucketline_executor::{DEFAULT_CONCURRENCY, Event};
use bucketline_sink::{Encoding, Entry};
use bucketline_store::{Condition, Connector, WriteOptions};
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;

use crate::publish::describe;

/// Sends an event for each of the `entries` of the write `id` to `location` as lines of JSON.
///
/// A folder gets one object for the write, however often this is repeated. Standard output and a
/// local file are appended to, so a repeat after a crash shows there.
pub(crate) async fn send(
    connector: &Connector,
    location: &str,
    id: &str,
    entries: &[Entry],
    time: Timestamp,
) -> Result<()> {
    let events: Vec<_> = entries.iter().map(|entry| event(connector, entry, time)).collect();
    let events: Vec<_> =
        stream::iter(events).buffered(DEFAULT_CONCURRENCY.get()).try_collect().await?;
    let mut lines = Vec::new();
    for event in &events {
        serde_json::to_writer(&mut lines, event).expect("an event is plain data");
        lines.push(b'\n');
    }
    let is_file = Encoding::from_name(location).is_some();
    let sent = match location.parse()? {
        Location::Stdio => append(move || io::stdout().lock().write_all(&lines)).await,
        Location::Local(path) if is_file => append(move || append_to(&path, &lines)).await,
        location => {
            let place = connector.open(&location)?;
            let name =
                if is_file { place.name.clone() } else { format!("{}{id}.ndjson", place.folder()) };
            let options = WriteOptions {
                content_type: Some(Encoding::default().content_type().into()),
                write_id: Some(id.into()),
                unique_name: !is_file,
                ..WriteOptions::default()
            };
            match place.store.put(&name, lines.into(), Condition::Absent, &options).await {
                Err(error) if error.kind() == ErrorKind::Conflict && !is_file => Ok(()),
                outcome => outcome.map(drop),
            }
        }
    };
    sent.map_err(|error| error.context("the records are committed, but not their --events"))
}

/// The event pins the generation, unless we may not look at the object or it has gone.
async fn event(connector: &Connector, entry: &Entry, time: Timestamp) -> Result<Event> {
    let place = connector.open(&entry.uri.parse()?)?;
    let live = match place.store.head(&place.name).await {
        Err(error) if error.kind() == ErrorKind::Denied => None,
        live => live?,
    };
    let generation = live.as_ref().map(|object| object.generation);
    let info = live.unwrap_or_else(|| describe(&place, entry, time));
    Ok(Event { generation, ..Event::written(&*place.store, &info, entry.rows, time) })
}

async fn append(write: impl FnOnce() -> io::Result<()> + Send + 'static) -> Result<()> {
    tokio::task::spawn_blocking(write).await.expect("writing does not panic").map_err(Error::from)
}

fn append_to(path: &Path, lines: &[u8]) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let mut file = File::options().create(true).append(true).open(path)?;
    file.write_all(lines)?;
    file.sync_data()
}

use std::{fmt::Debug, time::Duration};

use bucketline_core::{ErrorKind, Location, ObjectInfo, Result};
use bucketline_store::{
    CHUNK_UNIT, Condition, Connection, Connector, Credentials, Place, RequestLimit, Staged, Store,
    WriteOptions,
};
use bucketline_testkit::Server;
use bytes::Bytes;

/// A server with the empty bucket `lake`.
pub fn server() -> Server {
    let server = Server::start();
    server.create_bucket("lake");
    server
}

/// An anonymous connection with small chunks and short waits.
pub fn connection(server: &Server) -> Connection {
    Connection {
        endpoint: Some(server.url().into()),
        credentials: Credentials::Anonymous,
        chunk_size: CHUNK_UNIT,
        retry_interval: Duration::from_millis(1),
        ..Connection::default()
    }
}

/// [`connection`] with at most `most` requests in flight, and batches.
pub fn limited(server: &Server, most: usize) -> Connection {
    let request_limit = Some(RequestLimit { most: most.try_into().unwrap(), batches: true });
    Connection { request_limit, ..connection(server) }
}

pub fn open(connector: &Connector, bucket: &str) -> Place {
    connector.open(&Location::Gcs { bucket: bucket.into(), name: String::new() }).unwrap()
}

pub fn lake_with(connection: Connection) -> Place {
    open(&Connector::new(connection).unwrap(), "lake")
}

pub fn lake(server: &Server) -> Place {
    lake_with(connection(server))
}

pub fn with_id(id: &str) -> WriteOptions {
    WriteOptions { write_id: Some(id.into()), ..WriteOptions::default() }
}

pub async fn head(store: &dyn Store, name: &str) -> ObjectInfo {
    store.head(name).await.unwrap().unwrap()
}

pub async fn create(store: &dyn Store, name: &str, text: &'static str) -> Result<ObjectInfo> {
    store.put(name, text.into(), Condition::Absent, &WriteOptions::default()).await
}

pub async fn stage(
    store: &dyn Store,
    name: &str,
    bytes: Bytes,
    how: &WriteOptions,
) -> Result<Staged> {
    let mut upload = store.upload(name, how).await?;
    upload.write(bytes).await?;
    upload.stage().await
}

pub async fn upload(
    store: &dyn Store,
    name: &str,
    bytes: Bytes,
    how: &WriteOptions,
) -> Result<ObjectInfo> {
    store.finalize(&stage(store, name, bytes, how).await?).await
}

/// Waits for work in the background, and fails if it never shows.
pub async fn until(is_done: impl Fn() -> bool) {
    let wait = async {
        while !is_done() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait).await.unwrap();
}

/// Checks the kind of an error and words in its message, and gives the message.
#[track_caller]
pub fn fails<T: Debug>(outcome: Result<T>, kind: ErrorKind, words: &[&str]) -> String {
    let error = outcome.unwrap_err();
    let message = error.to_string();
    assert_eq!(error.kind(), kind, "{message}");
    assert!(words.iter().all(|word| message.contains(word)), "{message} lacks one of {words:?}");
    message
}

//! Destinations to write to, and ways to look at them that do not go through the sink.

use std::{fs, ops::Range, path::Path, time::Duration};

use arrow_array::{RecordBatch, cast::AsArray, types::Int64Type};
use bucketline_manifest::{Report, Runs, verify};
use bucketline_sink::{Chunk, Connection, Connector, Credentials, Place, Settings, Sink, Written};
use bucketline_testkit::Server;
use bytes::Bytes;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use tempfile::TempDir;

use crate::inputs::batch;

pub const BUCKET: &str = "lake";

pub enum Rig {
    Local(TempDir),
    Gcs(Server),
}

impl Rig {
    pub fn local() -> Self {
        Self::Local(TempDir::new().unwrap())
    }

    pub fn gcs() -> Self {
        let server = Server::start();
        server.create_bucket(BUCKET);
        Self::Gcs(server)
    }

    pub fn both() -> [Self; 2] {
        [Self::local(), Self::gcs()]
    }

    pub fn server(&self) -> &Server {
        let Self::Gcs(server) = self else { panic!("a local folder has no server") };
        server
    }

    /// Opens `name` afresh, as another process would.
    pub fn open(&self, name: &str) -> Place {
        let server = match self {
            Self::Local(folder) => {
                return Place::open(folder.path().join(name).to_str().unwrap()).unwrap();
            }
            Self::Gcs(server) => server,
        };
        let connection = Connection {
            endpoint: Some(server.url().into()),
            credentials: Credentials::Anonymous,
            chunk_size: 256 << 10,
            retry_interval: Duration::from_millis(1),
            ..Connection::default()
        };
        let location = format!("gs://{BUCKET}/{name}").parse().unwrap();
        Connector::new(connection).unwrap().open(&location).unwrap()
    }

    pub fn root(&self) -> Place {
        self.open("out")
    }

    pub fn sink(&self, settings: Settings) -> Sink {
        Sink::new(self.root(), settings).unwrap()
    }

    /// Every object, and on disk every hidden file too.
    pub fn names(&self) -> Vec<String> {
        match self {
            Self::Local(folder) => files(folder.path(), ""),
            Self::Gcs(server) => server.names(BUCKET, ""),
        }
    }

    /// What a pattern for data would match.
    pub fn data_names(&self) -> Vec<String> {
        self.names().into_iter().filter(|name| !bucketline_layout::is_hidden(name)).collect()
    }

    pub fn read(&self, name: &str) -> Bytes {
        match self {
            Self::Local(folder) => fs::read(folder.path().join(name)).unwrap().into(),
            Self::Gcs(server) => server.get(BUCKET, name).unwrap().bytes().into(),
        }
    }

    pub fn is_untouched(&self) -> bool {
        self.names().is_empty() && !matches!(self, Self::Gcs(server) if server.open_uploads() > 0)
    }

    /// The `id` of each row in all data objects, in the order of their names.
    pub fn ids(&self) -> Vec<i64> {
        self.data_names().iter().flat_map(|name| ids_in(name, self.read(name))).collect()
    }

    /// Checks the objects against their manifests.
    pub async fn verified(&self) -> Report {
        let report = verify(&self.root(), &Runs::All).await.unwrap();
        assert!(report.is_clean(), "{report:?}");
        report
    }
}

fn files(root: &Path, below: &str) -> Vec<String> {
    let mut names = Vec::new();
    // A folder can vanish while a cancelled write is cleared away.
    for entry in fs::read_dir(root.join(below)).into_iter().flatten().flatten() {
        let name = format!("{below}{}", entry.file_name().to_str().unwrap());
        names.extend(if entry.path().is_dir() { files(root, &(name + "/")) } else { vec![name] });
    }
    names.sort();
    names
}

pub fn read_parquet(bytes: Bytes) -> Vec<RecordBatch> {
    ParquetRecordBatchReader::try_new(bytes, 8192).unwrap().map(Result::unwrap).collect()
}

fn ids_in(name: &str, bytes: Bytes) -> Vec<i64> {
    #[derive(serde::Deserialize)]
    struct Row {
        id: i64,
    }
    if name.ends_with(".parquet") {
        let ids = |batch: RecordBatch| batch["id"].as_primitive::<Int64Type>().values().to_vec();
        return read_parquet(bytes).into_iter().flat_map(ids).collect();
    }
    let text: Box<dyn std::io::Read> = match name.ends_with(".gz") {
        true => Box::new(std::io::BufReader::new(flate2::read::GzDecoder::new(&*bytes))),
        false => Box::new(&*bytes),
    };
    let rows = serde_json::Deserializer::from_reader(text).into_iter::<Row>();
    rows.map(|row| row.unwrap().id).collect()
}

/// A sink that has been given `ids`, in objects of 100 rows.
pub async fn filled(rig: &Rig, settings: Settings, ids: Range<i64>) -> Sink {
    let mut sink = rig.sink(Settings { roll_records: Some(100), ..settings });
    // A failure is returned again when the write is prepared.
    _ = sink.write("a", batch(ids)).await;
    sink
}

pub async fn commit(mut sink: Sink, resource: &str, chunk: impl Into<Chunk>) -> Written {
    sink.write(resource, chunk).await.unwrap();
    sink.commit().await.unwrap()
}

/// Waits for work in the background.
pub async fn eventually(condition: impl Fn() -> bool) {
    for _ in 0..12_000 {
        if condition() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    panic!("the condition never came true");
}

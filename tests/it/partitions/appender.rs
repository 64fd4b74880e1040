use std::{future::ready, time::Duration};

use bucketline::{
    ErrorKind,
    pipeline::{Appender, Boundaries},
    sink::{self, Encoding, Format},
};
use serde_json::json;
use tokio::time::Instant;

use super::{cat, continuous, entries, open};
use crate::harness::World;

fn start(world: &World, format: Format, records: Option<u64>) -> Appender {
    let sink =
        sink::Settings { encoding: Encoding::new(format, None).unwrap(), ..Default::default() };
    let settings = continuous(world, sink, Boundaries { records, ..Boundaries::default() });
    Appender::start(open(world, "out"), settings).unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_receipt_resolves_when_the_last_of_its_rows_is_committed() {
    let (world, began) = (World::new(), Instant::now());
    let appender = start(&world, Format::Parquet, Some(3));
    let first = appender.append("a", &[json!({"id": 1}), json!({"id": 2})]).await.unwrap();
    let misfit = appender.append("a", &[json!({"id": "x"})]).await.unwrap_err();
    assert_eq!(misfit.kind(), ErrorKind::Drift);
    let mut second = appender.append("a", &[json!({"id": 3}), json!({"id": 4})]).await.unwrap();
    first.await.unwrap();
    assert_eq!(cat(&world, "out").len(), 3);
    tokio::select! {
        biased;
        _ = &mut second => panic!("one of its rows is not committed"),
        () = ready(()) => {}
    }
    second.await.unwrap();
    assert!(began.elapsed() >= Duration::from_secs(60));
    let last = appender.append("a", &[json!({"id": 5})]).await.unwrap();
    assert_eq!(appender.close().await.unwrap().rows_written, 5);
    last.await.unwrap();
    let reasons: Vec<_> = entries(&world, "out").iter().map(|it| it["closed"].clone()).collect();
    assert_eq!(reasons, ["records", "idle", "end"]);
}

#[tokio::test(start_paused = true)]
async fn a_late_dt_key_starts_another_write() {
    let world = World::new();
    let appender = start(&world, Format::Ndjson, None);
    for row in [json!({"id": 1}), json!({"dt": 2}), json!({"id": 3})] {
        appender.append("a", &[row]).await.unwrap();
    }
    let summary = appender.close().await.unwrap();
    assert_eq!((summary.rows_written, summary.manifests.len()), (3, 2));
}

#[tokio::test(start_paused = true)]
async fn a_failed_run_fails_receipts_and_later_appends() {
    let world = World::new();
    world.put("out/a", "a file in the way");
    let appender = start(&world, Format::Ndjson, None);
    let error = appender.append("a", &[json!({"id": 1})]).await.unwrap().await.unwrap_err();
    assert!(error.to_string().contains("out/a"), "{error}");
    assert_eq!(appender.append("a", &[json!({"id": 2})]).await.unwrap_err(), error);
    assert_eq!(appender.close().await.unwrap_err(), error);
}

//! Staying within memory.

use bucketline_sink::{ErrorKind, Prepared, Settings};
use bucketline_testkit::Kind;
use futures::FutureExt;
use parquet::file::metadata::ParquetMetaDataReader;

use crate::{inputs::*, rig::*};

const LEAST_MEMORY: u64 = 16 << 20;

#[tokio::test]
async fn a_slow_upload_holds_the_caller_back() {
    let rig = Rig::gcs();
    let gate = rig.server().hold(Kind::StartUpload);
    let mut sink = rig.sink(Settings { memory: LEAST_MEMORY, ..Settings::default() });
    let mut accepted = 0;
    // Polling once accepts a chunk only if there is room, and otherwise writes nothing.
    while let Some(outcome) = sink.write("a", batch(accepted..accepted + 4000)).now_or_never() {
        outcome.unwrap();
        accepted += 4000;
        assert!(accepted * 16 < 1 << 20, "the queue has no bound");
    }
    assert!(accepted > 0);
    gate.release();
    commit(sink, "a", batch(accepted..100_000)).await;
    assert_eq!(rig.ids(), range(0..100_000));
}

#[tokio::test]
async fn over_budget_the_largest_encoder_is_flushed() {
    for (memory, is_flushed) in [(LEAST_MEMORY, true), (512 << 20, false)] {
        let rig = Rig::local();
        let mut sink = rig.sink(Settings { memory, ..parquet() });
        for start in (0..700_000).step_by(10_000) {
            sink.write("a", batch(start..start + 10_000)).await.unwrap();
            sink.write("b", batch(0..1)).await.unwrap();
        }
        sink.commit().await.unwrap();
        let groups = |name: &String| {
            ParquetMetaDataReader::new().parse_and_finish(&rig.read(name)).unwrap().num_row_groups()
        };
        let split: Vec<_> = rig.data_names().iter().map(|name| groups(name) > 1).collect();
        assert_eq!(split, [is_flushed, false]);
    }
}

#[tokio::test]
async fn closed_resources_wait_on_disk_for_the_commit() {
    let rig = Rig::gcs();
    // The uploads hold back several times what this much memory lets the sink keep.
    let mut sink = rig.sink(Settings { memory: LEAST_MEMORY, ..Settings::default() });
    for n in 0..200 {
        let resource = format!("t{n:03}");
        sink.write(&resource, batch(n * 200..(n + 1) * 200)).await.unwrap();
        sink.close_resource(&resource).await.unwrap();
    }
    let prepared = sink.prepare().await.unwrap();
    assert_eq!(rig.names(), [""; 0]);
    assert!(!format!("{prepared:?}").contains("upload_id"));
    let copy: Prepared = serde_json::from_slice(&serde_json::to_vec(&prepared).unwrap()).unwrap();
    copy.commit(&rig.root()).await.unwrap();
    assert_eq!(prepared.commit(&rig.root()).await.unwrap().entries.len(), 200);
    assert_eq!(rig.ids(), range(0..40_000));
}

#[tokio::test]
async fn a_closed_resource_takes_no_more() {
    let rig = Rig::local();
    let mut sink = filled(&rig, fixed(), 0..1).await;
    sink.close_resource("a").await.unwrap();
    assert_eq!(sink.write("a", batch(1..2)).await.unwrap_err().kind(), ErrorKind::Config);
    sink.abort().await.unwrap();
}

//! Records that wait in sorted runs.

use bucketline_sink::{ErrorKind, Settings};
use futures::FutureExt;

use crate::rig::*;

fn by_id(memory: u64) -> Settings {
    Settings { partition_by: Some("k=id".into()), memory, ..fixed() }
}

#[tokio::test]
async fn order_survives_the_merging_of_many_runs() {
    let rig = Rig::local();
    let mut sink = rig.sink(by_id(16 << 20));
    // Each change between batches and JSON ends a run.
    for turn in 0..100 {
        sink.write("a", batch(0..9)).await.unwrap();
        for id in 0..9 {
            sink.write("a", json(&format!(r#"{{"id":{id},"turn":{turn}}}"#))).await.unwrap();
        }
    }
    assert_eq!(sink.commit().await.unwrap().entries.len(), 9);
    for (id, name) in rig.data_names().iter().enumerate() {
        let bytes = rig.read(name);
        let rows = serde_json::Deserializer::from_slice(&bytes).into_iter::<serde_json::Value>();
        let found: Vec<_> =
            rows.map(Result::unwrap).map(|it| (it["id"].as_u64(), it["turn"].as_u64())).collect();
        let turns = (0..100).flat_map(|turn| [None, Some(turn)]);
        assert_eq!(found, turns.map(|turn| (Some(id as u64), turn)).collect::<Vec<_>>());
    }
}

#[tokio::test]
async fn interleaved_resources_share_a_few_open_uploads() {
    let rig = Rig::gcs();
    let mut sink = rig.sink(Settings { memory: 16 << 20, ..fixed() });
    for turn in 0..3 {
        for n in 0..40 {
            let start = n * 30 + turn * 10;
            sink.write(&format!("t{n:02}"), batch(start..start + 10)).await.unwrap();
        }
    }
    // Asking for room waits until every writer has opened its upload.
    sink.room(1 << 20).await.unwrap();
    assert_eq!(
        rig.server().open_uploads(),
        4,
        "a quarter of the usable memory, at two chunks each"
    );
    assert_eq!(sink.commit().await.unwrap().entries.len(), 40);
    assert_eq!(rig.ids(), range(0..1200));
}

#[tokio::test]
async fn a_call_dropped_half_way_fails_the_write() {
    let rig = Rig::local();
    let mut sink = rig.sink(by_id(512 << 20));
    assert!(sink.write("a", batch(0..50_000)).now_or_never().is_none());
    assert_eq!(sink.commit().await.unwrap_err().kind(), ErrorKind::Unavailable);
    assert!(rig.is_untouched());
}

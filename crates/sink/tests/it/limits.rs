//! Rollover, and staying within memory.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use bucketline_sink::{Closed, Compression, Encoding, ErrorKind, Format, Prepared, Settings};
use bucketline_testkit::Kind;
use futures::FutureExt;
use parquet::file::metadata::ParquetMetaDataReader;

use crate::rig::*;

const LEAST_MEMORY: u64 = 16 << 20;

#[tokio::test]
async fn objects_roll_at_an_exact_count() {
    let rig = Rig::local();
    let mut sink = filled(&rig, fixed(), 0..30).await;
    sink.write("a", batch(30..200)).await.unwrap();
    let written = commit(sink, "a", batch(200..201)).await;
    let entries: Vec<_> =
        written.entries.iter().map(|it| (&it.key[16..], it.rows, it.closed.unwrap())).collect();
    let expected = [
        ("r.ndjson", 100, Closed::Records),
        ("r_0001.ndjson", 100, Closed::Records),
        ("r_0002.ndjson", 1, Closed::End),
    ];
    assert_eq!(entries, expected);
    assert_eq!(rig.ids(), range(0..201));
}

#[tokio::test]
async fn objects_roll_near_their_stored_size() {
    const SIZE: u64 = 400_000;
    for (format, compression) in
        [(Format::Ndjson, None), (Format::Ndjson, Some(Compression::Gzip)), (Format::Parquet, None)]
    {
        let (rig, encoding) = (Rig::local(), Encoding::new(format, compression).unwrap());
        let sink = rig.sink(Settings { encoding, roll_size: Some(SIZE), ..fixed() });
        let written = commit(sink, "a", batch(0..150_000)).await;
        let full = written.entries.iter().filter(|entry| entry.closed == Some(Closed::Size));
        let sizes: Vec<_> = full.map(|entry| entry.bytes).collect();
        let is_near = |size: &u64| size.abs_diff(SIZE) <= SIZE / 10;
        assert!(sizes.len() > 1 && sizes.iter().all(is_near), "{encoding:?}: {sizes:?}");
        assert_eq!(rig.ids(), range(0..150_000));
    }
}

#[tokio::test]
async fn small_tables_roll_near_their_stored_size() {
    let text = |spell: fn(i64) -> String| {
        let column = Arc::new(StringArray::from_iter_values((0..150_000).map(spell)));
        RecordBatch::try_from_iter([("text", column as ArrayRef)]).unwrap()
    };
    let tables = [
        batch(0..100_000),
        text(|n| format!("{:x}", (n + 1).wrapping_mul(0x2545_f491_4f6c_dd1d).wrapping_pow(3))),
        text(|n| format!("/a/long/path/that/all/rows/have/in/common/{}", n * n % 999_983)),
    ];
    for (table, size) in tables.iter().flat_map(|it| [(it, 100_000), (it, 300_000)]) {
        let rig = Rig::local();
        let sink = rig.sink(Settings { roll_size: Some(size), ..parquet() });
        let written = commit(sink, "a", table.clone()).await;
        let full = written.entries.iter().filter(|entry| entry.closed == Some(Closed::Size));
        let sizes: Vec<_> = full.map(|entry| entry.bytes).collect();
        let is_near = |bytes: &u64| bytes.abs_diff(size) <= size / 10;
        assert!(sizes.len() > 1 && sizes.iter().all(is_near), "{size}: {sizes:?}");
        assert_eq!(written.rows, table.num_rows() as u64);
    }
}

#[tokio::test]
async fn files_that_share_a_sync_are_committed_or_discarded_like_others() {
    for mode in modes() {
        let (rig, settings) = (Rig::local(), Settings { mode, ..fixed() });
        let prepare = async || filled(&rig, settings.clone(), 0..12_000).await.prepare().await;
        prepare().await.unwrap().abort(&rig.root()).await.unwrap();
        assert!(rig.is_untouched());
        let prepared = prepare().await.unwrap();
        assert_eq!(rig.data_names(), [""; 0]);
        let stored = serde_json::to_vec(&prepared).unwrap();
        serde_json::from_slice::<Prepared>(&stored).unwrap().commit(&rig.root()).await.unwrap();
        assert_eq!(prepared.commit(&rig.root()).await.unwrap().entries.len(), 120);
        assert_eq!(rig.ids(), range(0..12_000));
        rig.verified().await;
    }
}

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

#[tokio::test]
async fn a_write_can_move_between_threads() {
    let rig = Rig::local();
    let (mut sink, root) = (rig.sink(fixed()), rig.root());
    let task = tokio::spawn(async move {
        sink.write_rows("a", &[serde_json::json!({"id": 1})]).await?;
        sink.close_resource("a").await?;
        sink.commit().await?;
        bucketline_manifest::find_root(&root).await?;
        bucketline_manifest::verify(&root, &Default::default()).await
    });
    assert_eq!(task.await.unwrap().unwrap().rows, 1);
}

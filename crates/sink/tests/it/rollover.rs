//! Where one object ends and the next begins.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use bucketline_sink::{Closed, Compression, Encoding, Format, Settings, Written};

use crate::{inputs::*, rig::*};

#[track_caller]
fn assert_rolled_near(written: &Written, size: u64) {
    let full = written.entries.iter().filter(|entry| entry.closed == Some(Closed::Size));
    let sizes: Vec<_> = full.map(|entry| entry.bytes).collect();
    let is_near = |bytes: &u64| bytes.abs_diff(size) <= size / 10;
    assert!(sizes.len() > 1 && sizes.iter().all(is_near), "{}: {sizes:?}", written.entries[0].key);
}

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
        assert_rolled_near(&written, SIZE);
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
        text(|n| format!("{:x}", noise(n))),
        text(|n| format!("/a/long/path/that/all/rows/have/in/common/{}", n * n % 999_983)),
    ];
    for (table, size) in tables.iter().flat_map(|it| [(it, 100_000), (it, 300_000)]) {
        let rig = Rig::local();
        let sink = rig.sink(Settings { roll_size: Some(size), ..parquet() });
        let written = commit(sink, "a", table.clone()).await;
        assert_rolled_near(&written, size);
        assert_eq!(written.rows, table.num_rows() as u64);
    }
}

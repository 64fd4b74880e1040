//! Records that wait in sorted runs.

use std::{collections::BTreeMap, sync::Arc};

use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, Decimal128Array, DictionaryArray, Int16Array, Int64Array,
    ListArray, RecordBatch, StringArray, StringViewArray, TimestampMillisecondArray,
    types::{Int8Type, Int32Type},
};
use bucketline_encode::json_lines;
use bucketline_sink::{Chunk, ErrorKind, Settings};
use fastrand::Rng;
use futures::FutureExt;
use serde_json::Value;

use crate::{inputs::*, rig::*};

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

/// Columns of each layout that is copied or told apart in a way of its own, with nulls.
fn mixed(random: &mut Rng, first: i64, rows: usize) -> RecordBatch {
    let mut draw = |limit: i64| -> Vec<_> {
        (0..rows).map(|_| Some(random.i64(0..limit)).filter(|_| random.u8(..8) > 0)).collect()
    };
    fn each<T, A: FromIterator<Option<T>>>(drawn: Vec<Option<i64>>, make: impl Fn(i64) -> T) -> A {
        drawn.into_iter().map(|it| it.map(&make)).collect()
    }
    // They span the night on which New York's clocks go back.
    let times: TimestampMillisecondArray = each(draw(20_000_000), |n| 1_762_052_400_000 + n);
    let words: Vec<_> = each(draw(100), |n| format!("{first}-{n}"));
    let lists: Vec<_> = each(draw(3), |n| vec![Some(n as i32); n as usize]);
    let columns: [(_, ArrayRef); _] = [
        ("id", Arc::new(Int64Array::from_iter_values(first..first + rows as i64))),
        ("small", Arc::new(each::<_, Int16Array>(draw(40), |n| n as i16 - 20))),
        ("text", Arc::new(each::<_, StringArray>(draw(12), |n| "é".repeat(n as usize)))),
        ("pad", Arc::new(each::<_, StringViewArray>(draw(900), |n| "x".repeat(n as usize)))),
        ("ok", Arc::new(each::<_, BooleanArray>(draw(2), |n| n == 1))),
        ("day", Arc::new(each::<_, Date32Array>(draw(3), |n| n as i32))),
        ("price", Arc::new(each::<_, Decimal128Array>(draw(3), |n| i128::from(n) << 64))),
        ("at", Arc::new(times.with_timezone("UTC"))),
        (
            "word",
            Arc::new(DictionaryArray::<Int8Type>::from_iter(words.iter().map(Option::as_deref))),
        ),
        ("list", Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(lists))),
    ];
    let batch =
        RecordBatch::try_from_iter_with_nullable(columns.map(|(name, it)| (name, it, true)));
    batch.unwrap().slice(3, rows - 3)
}

/// The lines in each folder, after writing `chunks` in the least memory.
async fn by_folder(keys: &str, chunks: impl Iterator<Item = Chunk>) -> BTreeMap<String, String> {
    let rig = Rig::local();
    let timezone = keys.contains('(').then(|| "America/New_York".into());
    let mut sink =
        rig.sink(Settings { partition_by: Some(keys.into()), timezone, ..by_id(16 << 20) });
    for chunk in chunks {
        sink.write("a", chunk).await.unwrap();
    }
    sink.commit().await.unwrap();
    let text = |name: &str| String::from_utf8(rig.read(name).into()).unwrap();
    rig.data_names().into_iter().map(|name| (name.clone(), text(&name))).collect()
}

#[tokio::test]
async fn spilled_batches_land_whole_and_in_order_where_their_json_does() {
    let mut random = Rng::with_seed(5);
    let batches: Vec<_> = (0..12).map(|n| mixed(&mut random, n * 1000, 400)).collect();
    let lines: Vec<_> = batches.iter().map(|batch| json_lines(batch).unwrap()).collect();
    for keys in ["k=small", "t=text,d=day", "p=price,h=hour(at)", "o=ok"] {
        let found = by_folder(keys, batches.iter().cloned().map(Chunk::Batch)).await;
        assert!(found == by_folder(keys, lines.iter().cloned().map(Chunk::Json)).await, "{keys}");
        let id = |line: &&str| serde_json::from_str::<Value>(line).unwrap()["id"].as_i64();
        assert!(found.values().all(|text| text.lines().is_sorted_by_key(|line| id(&line))));
        let mut all: Vec<_> = found.values().flat_map(|text| text.lines()).collect();
        all.sort_by_cached_key(id);
        let given = lines.iter().flat_map(|it| str::from_utf8(it.bytes()).unwrap().lines());
        assert!(given.eq(all), "{keys}");
    }
}

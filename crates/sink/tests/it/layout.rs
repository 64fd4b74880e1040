//! What lands, under which names.

use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema};
use bucketline_sink::{Compression, Encoding, ErrorKind, Format, Layout, Mode, Settings, Sink};
use serde_json::{Value, json};

use crate::{inputs::*, rig::*};

fn partition(text: &str) -> Settings {
    Settings { partition: Some(text.into()), ..fixed() }
}

#[tokio::test]
async fn the_manifest_describes_each_object() {
    for (rig, prefix) in [(Rig::local(), ""), (Rig::gcs(), "out/")] {
        let mut sink = rig.sink(Settings { encoding: parquet().encoding, ..fixed() });
        sink.write("b", batch(3..5)).await.unwrap();
        let written = commit(sink, "a", batch(0..3)).await;
        let entry = |name: &str, rows: u64| {
            let path = format!("{name}/dt=2026-09-10/r.parquet");
            let (stored, uri) =
                (rig.read(&format!("out/{path}")), rig.open(&format!("out/{path}")).uri());
            json!({
                "name": name, "key": format!("{prefix}{path}"), "uri": uri, "rows": rows,
                "bytes": stored.len(), "crc32c": bucketline_core::Crc32c::of(&stored), "closed": "end",
            })
        };
        let name = "out/_runs/r/_SUCCESS.json";
        let manifest: Value = serde_json::from_slice(&rig.read(name)).unwrap();
        assert_eq!(manifest["resources"], json!([entry("a", 3), entry("b", 2)]));
        assert_eq!(manifest["schemas"]["a"][0], json!({"name": "id", "type": "int64"}));
        assert_eq!(written.manifest, Some(rig.open(name).uri()));
        assert_eq!(rig.ids(), range(0..5));
    }
}

#[tokio::test]
async fn objects_are_named_by_the_settings_and_the_columns() {
    let continuous = Settings { mode: staged(Layout::Continuous), ..partition("{{.Run}}") };
    for (settings, line, expected) in [
        (fixed(), r#"{"in":{"dt":1}}"#, "a/dt=2026-09-10/r.ndjson"),
        (fixed(), r#"{"DT":1}"#, "a/run_dt=2026-09-10/r.ndjson"),
        (partition(""), r#"{"dt":1}"#, "a/r.ndjson"),
        (partition(r#"m={{.StartedAt.Format "01"}}/{{.Resource}}"#), "{}", "a/m=09/a/r.ndjson"),
        (continuous, "{}", "a/r/20260910T235959000Z-"),
    ] {
        let written = commit(Rig::local().sink(settings), "a", json(line)).await;
        assert!(written.entries[0].key.starts_with(expected), "{written:?}");
    }
}

#[tokio::test]
async fn staged_writes_wait_in_their_epoch_and_continuous_ones_share_a_run() {
    let rig = Rig::gcs();
    let settings = Settings { mode: staged(Layout::Continuous), ..fixed() };
    for id in 0..2 {
        let prepared = filled(&rig, settings.clone(), id..id + 1).await.prepare().await.unwrap();
        let waiting = rig.server().names(BUCKET, "out/_tmp/job/3/");
        assert!(waiting.len() == 1 && !waiting[0].contains('.'), "{waiting:?}");
        let written = prepared.commit(&rig.root()).await.unwrap();
        let write = bucketline_layout::is_write_name(&written.entries[0].key).unwrap();
        assert_eq!(
            written.manifest.unwrap(),
            format!("gs://lake/out/_runs/r/{write}/_SUCCESS.json")
        );
    }
    assert_eq!(rig.verified().await.rows, 2);
}

#[tokio::test]
async fn a_chunk_that_does_not_fit_its_resource_is_refused() {
    let narrower = batch(0..1).project(&[0]).unwrap().into();
    for (settings, first, second, kind) in [
        (fixed(), batch(0..1).into(), narrower, ErrorKind::Drift),
        (fixed(), json("{}"), json(r#"{"Dt":1}"#), ErrorKind::Drift),
        (fixed(), json(r#"{"dt":1}"#), json(r#"{"run_dt":1}"#), ErrorKind::Config),
        (partition("dt={{.Date}}"), json("{}"), json(r#"{"dt":1}"#), ErrorKind::Config),
        (partition("x/ID=1"), json("{}"), batch(0..1).into(), ErrorKind::Config),
    ] {
        let rig = Rig::local();
        let mut sink = rig.sink(settings);
        sink.write("a", first).await.unwrap();
        assert_eq!(sink.write("a", second).await.unwrap_err().kind(), kind);
        assert_eq!(sink.commit().await.unwrap_err().kind(), kind);
        eventually(|| rig.is_untouched()).await;
    }
}

#[tokio::test]
async fn a_declared_dt_column_may_come_late() {
    let rig = Rig::local();
    let mut sink = rig.sink(fixed());
    sink.declare("a", Arc::new(Schema::new(vec![Field::new("dt", DataType::Utf8, true)]))).unwrap();
    sink.write("a", json("{}")).await.unwrap();
    let written = commit(sink, "a", json(r#"{"dt":1}"#)).await;
    assert_eq!(written.entries[0].key, "a/run_dt=2026-09-10/r.ndjson");
    let manifest: Value = serde_json::from_slice(&rig.read("out/_runs/r/_SUCCESS.json")).unwrap();
    assert_eq!(manifest.get("schemas"), None);
}

#[tokio::test]
async fn one_file_takes_all_resources_and_has_no_manifest() {
    for name in ["x.ndjson.gz", "x.parquet"] {
        for rows in [0, 5] {
            for rig in Rig::both() {
                let place = rig.open(name);
                let mut sink = Sink::new(place.clone(), Settings::for_place(&place)).unwrap();
                sink.write("b", batch(0..rows)).await.unwrap();
                sink.close_resource("b").await.unwrap();
                let written = commit(sink, "a", batch(rows..rows * 2)).await;
                assert_eq!((written.manifest, &written.entries[0].uri), (None, &place.uri()));
                assert_eq!((rig.names(), rig.ids()), (vec![name.into()], range(0..rows * 2)));
            }
        }
    }
}

#[tokio::test]
async fn objects_carry_their_headers_and_write_id() {
    let encoding = Encoding::new(Format::Ndjson, Some(Compression::Gzip)).unwrap();
    for (content_encoding, expected) in
        [(false, ("application/gzip", None)), (true, ("application/x-ndjson", Some("gzip")))]
    {
        let rig = Rig::gcs();
        let sink = rig.sink(Settings { encoding, content_encoding, ..Settings::default() });
        let written = commit(sink, "a", batch(0..1)).await;
        let object = rig.server().get(BUCKET, &written.entries[0].key).unwrap();
        assert_eq!((&*object.content_type.unwrap(), object.content_encoding.as_deref()), expected);
        assert_eq!(object.metadata[bucketline_store::WRITE_ID_KEY], written.run);
    }
}

#[test]
fn wrong_settings_are_refused_before_any_request() {
    let rig = Rig::gcs();
    let one_file = Settings { mode: Mode::OneFile, ..fixed() };
    for (name, settings, cause) in [
        ("out", partition("{{.Day}}"), "unknown field"),
        ("out", partition("../x"), "cannot be a partition"),
        ("out", partition("c=%FN%"), "cannot be used here"),
        ("out", Settings { memory: 1, ..fixed() }, "--memory"),
        ("out", Settings { roll_size: Some(0), ..fixed() }, "--roll-size"),
        ("out", Settings { roll_records: Some(0), ..fixed() }, "--roll-records"),
        ("out", Settings { content_encoding: true, ..fixed() }, "--compression gzip"),
        ("#{datetime:yyyy}", fixed(), "Settings::root"),
        ("x.parquet", one_file.clone(), "must end in .ndjson"),
        ("x.ndjson", Settings { roll_size: Some(9), ..one_file.clone() }, "need a folder"),
        ("x.ndjson", Settings { partition: Some("p".into()), ..one_file }, "needs a folder"),
    ] {
        let error = Sink::new(rig.open(name), settings).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Config);
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert!(rig.server().requests().is_empty());
}

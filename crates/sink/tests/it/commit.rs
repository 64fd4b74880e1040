//! Only a commit makes rows visible, and it does so once.

use bucketline_encode::json_lines;
use bucketline_sink::{ErrorKind, Layout, Mode, Prepared, Settings};
use serde_json::json;

use crate::{inputs::*, rig::*};

#[tokio::test]
async fn another_process_can_repeat_the_commit() {
    for mode in modes() {
        for rig in Rig::both() {
            let sink = filled(&rig, Settings { mode: mode.clone(), ..parquet() }, 0..250).await;
            let saved = serde_json::to_string(&sink.prepare().await.unwrap()).unwrap();
            assert_eq!(rig.data_names(), [""; 0]);
            assert_eq!(rig.verified().await.manifests, 0);

            let load = || serde_json::from_str::<Prepared>(&saved).unwrap();
            let elsewhere = load().commit(&rig.open("other")).await.unwrap_err();
            assert_eq!(elsewhere.kind(), ErrorKind::Config);
            load().publish(&rig.root()).await.unwrap();
            assert_eq!(rig.names(), rig.data_names(), "no manifest yet, and nothing left staged");
            let written = load().commit(&rig.root()).await.unwrap();
            assert_eq!(load().commit(&rig.open("out/")).await.unwrap(), written);
            load().abort(&rig.root()).await.unwrap();

            assert_eq!(rig.ids(), range(0..250));
            let report = rig.verified().await;
            assert_eq!((report.manifests, report.rows, report.bytes), (1, 250, written.bytes));
        }
    }
}

#[tokio::test]
async fn a_write_that_is_not_committed_leaves_nothing() {
    for ending in ["abort", "drop", "error", "prepare and abort"] {
        for mode in [Mode::Direct, staged(Layout::Bounded)] {
            for rig in Rig::both() {
                let settings = Settings { mode: mode.clone(), ..Settings::default() };
                let mut sink = filled(&rig, settings, 0..400).await;
                sink.write("b", batch(0..50)).await.unwrap();
                let size = |ids| json_lines(&batch(ids)).unwrap().bytes().len() as u64;
                let total = size(0..400) + size(0..50);
                eventually(|| sink.bytes_written() == total).await;
                assert!(!rig.is_untouched());
                match ending {
                    "abort" => sink.abort().await.unwrap(),
                    "drop" => {
                        drop(sink);
                        eventually(|| rig.is_untouched()).await;
                    }
                    "error" => {
                        let error = sink.write("../b", batch(0..1)).await.unwrap_err();
                        assert_eq!(sink.write("b", batch(0..1)).await, Err(error.clone()));
                        assert_eq!(sink.commit().await, Err(error));
                    }
                    _ => sink.prepare().await.unwrap().abort(&rig.root()).await.unwrap(),
                }
                assert!(rig.is_untouched(), "{ending}: {:?}", rig.names());
            }
        }
    }
}

#[tokio::test]
async fn writers_with_one_configuration_never_collide() {
    for rig in Rig::both() {
        let settings = Settings { run: None, ..fixed() };
        let write = |ids| commit(rig.sink(settings.clone()), "a", batch(ids));
        tokio::join!(write(0..500), write(500..1000));
        let mut ids = rig.ids();
        ids.sort();
        assert_eq!(ids, range(0..1000));
        assert_eq!(rig.verified().await.manifests, 2);
    }
}

#[tokio::test]
async fn a_run_id_is_used_once() {
    for rig in Rig::both() {
        let racing = filled(&rig, fixed(), 7..9).await.prepare().await.unwrap();
        commit(rig.sink(fixed()), "a", batch(0..3)).await;
        assert_eq!(racing.commit(&rig.root()).await.unwrap_err().kind(), ErrorKind::Conflict);
        let on_another_day = filled(&rig, Settings { started: None, ..fixed() }, 7..9).await;
        assert_eq!(on_another_day.commit().await.unwrap_err().kind(), ErrorKind::Conflict);
        assert_eq!(rig.ids(), range(0..3));
    }
}

#[tokio::test]
async fn an_empty_run_has_a_manifest_and_no_data() {
    for rig in Rig::both() {
        let written = commit(rig.sink(fixed()), "a", batch(0..0)).await;
        assert_eq!((written.rows, written.entries.len()), (0, 0));
        assert_eq!(rig.names(), ["out/_runs/r/_SUCCESS.json"]);
    }
}

#[tokio::test]
async fn the_serialized_form_is_pinned() {
    let saved = json!({
        "version": 1,
        "destination": "gs://lake/out/",
        "manifest": {"version": 1, "run": "r", "resources": []},
        "manifest_key": "_runs/r/_SUCCESS.json",
        "unique_names": false,
        "objects": [{"rename": {"source": bucketline_core::ObjectInfo::default(), "target": "t"}}],
    });
    let prepared: Prepared = serde_json::from_value(saved.clone()).unwrap();
    assert_eq!(json!(prepared), saved);
    let mut newer = saved;
    newer["version"] = json!(2);
    assert!(
        serde_json::from_value::<Prepared>(newer).unwrap_err().to_string().contains("version 2")
    );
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

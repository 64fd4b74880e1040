//! A server that fails, loses replies or permits little.

use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, RecordBatch};
use bucketline_sink::{Compression, Encoding, ErrorKind, Format, Layout, Mode, Settings, Sink};
use bucketline_testkit::{Fault, Kind, Rule};

use crate::{inputs::*, rig::*};

const CREATE: &str = "storage.objects.create";

#[tokio::test]
async fn each_row_lands_once_whichever_reply_is_lost() {
    let setups = [
        (Settings::default(), CREATE),
        (fixed(), CREATE),
        (Settings { mode: staged(Layout::Continuous), ..fixed() }, "*"),
    ];
    for (settings, permission) in setups {
        for skipped in 0.. {
            let rig = Rig::gcs();
            rig.server().allow_only(&[permission]);
            rig.server().inject(Rule::mutations().skip(skipped), Fault::LoseReply);
            filled(&rig, settings.clone(), 0..150).await.commit().await.unwrap();
            rig.server().allow("*");
            assert_eq!(rig.ids(), range(0..150));
            assert_eq!((rig.verified().await.manifests, rig.names().len()), (1, 3));
            if !rig.server().requests().iter().any(|request| request.faulted) {
                assert!(skipped >= 5, "two objects take two requests each, and the manifest one");
                break;
            }
        }
    }
}

#[tokio::test]
async fn an_account_that_can_only_create_writes_through_random_faults() {
    for seed in 0..3 {
        let rig = Rig::gcs();
        rig.server().allow_only(&[CREATE]);
        rig.server().fail_randomly(0.15, seed);
        let mut sink = rig.sink(Settings { roll_records: Some(15_000), ..Settings::default() });
        for start in (0..40_000).step_by(4000) {
            sink.write("a", batch(start..start + 4000)).await.unwrap();
        }
        let prepared = sink.prepare().await.unwrap();
        let written = prepared.commit(&rig.root()).await.unwrap();
        assert_eq!(prepared.commit(&rig.root()).await, Ok(written));
        rig.server().clear_faults();
        rig.server().allow("*");
        assert_eq!(rig.ids(), range(0..40_000));
        assert_eq!(rig.verified().await.objects, 3);
    }
}

#[tokio::test]
async fn other_bytes_under_our_name_are_a_conflict() {
    for permission in ["*", CREATE] {
        let rig = Rig::gcs();
        rig.server().allow_only(&[permission]);
        let prepared = filled(&rig, fixed(), 0..1).await.prepare().await.unwrap();
        rig.server().put(BUCKET, &prepared.entries()[0].key, "{\"id\":9}\n");
        assert_eq!(prepared.commit(&rig.root()).await.unwrap_err().kind(), ErrorKind::Conflict);
        assert_eq!((rig.ids(), rig.names().len()), (vec![9], 1));
    }
}

#[tokio::test]
async fn a_failed_commit_writes_no_manifest_and_can_be_completed() {
    for (mode, kind) in
        [(Mode::Direct, Kind::FinalizeUpload), (staged(Layout::Bounded), Kind::Move)]
    {
        let rig = Rig::gcs();
        let prepared =
            filled(&rig, Settings { mode, ..fixed() }, 0..400).await.prepare().await.unwrap();
        rig.server().inject(Rule::on(kind).name_contains("_0002").always(), Fault::Status(503));
        let error = prepared.commit(&rig.root()).await.unwrap_err();
        assert!(error.to_string().contains("r_0002.ndjson"), "{error}");
        assert_eq!(rig.server().names(BUCKET, "out/_runs/"), [""; 0]);
        assert!(
            [Kind::Delete, Kind::CancelUpload]
                .iter()
                .all(|&k| rig.server().requests_of(k).is_empty())
        );

        rig.server().clear_faults();
        prepared.commit(&rig.root()).await.unwrap();
        assert_eq!(rig.ids(), range(0..400));
        assert!(rig.server().mutations().last().unwrap().name.ends_with("_SUCCESS.json"));
    }
}

#[tokio::test]
async fn a_failed_upload_stops_the_caller_and_the_other_uploads() {
    let rig = Rig::gcs();
    rig.server().inject(Rule::on(Kind::UploadChunk).name_contains("/bad/"), Fault::Status(403));
    let mut sink = rig.sink(Settings::default());
    sink.write("good", batch(0..10)).await.unwrap();
    eventually(|| sink.bytes_written() > 0).await;
    let mut outcome = Ok(());
    for _ in 0..1000 {
        outcome = outcome.and(sink.write("bad", batch(0..5000)).await);
    }
    assert_eq!(outcome.clone().unwrap_err().kind(), ErrorKind::Denied);
    assert_eq!(sink.commit().await.map(drop), outcome);
    assert!(rig.is_untouched());
}

#[tokio::test]
async fn abort_does_not_wait_for_a_stalled_upload() {
    let rig = Rig::gcs();
    let _stalled = rig.server().hold(Rule::on(Kind::UploadChunk).always());
    let mut sink = rig.sink(Settings::default());
    sink.write("a", batch(0..30_000)).await.unwrap();
    eventually(|| sink.bytes_written() > 256 << 10).await;
    sink.abort().await.unwrap();
    assert!(rig.is_untouched());
}

#[tokio::test]
async fn abort_cancels_a_session_that_was_still_opening() {
    let rig = Rig::gcs();
    let gate = rig.server().hold(Kind::StartUpload);
    let mut sink = rig.sink(Settings::default());
    sink.write("a", batch(0..10)).await.unwrap();
    eventually(|| gate.held() == 1).await;
    let answer = async {
        tokio::task::yield_now().await;
        gate.release();
    };
    tokio::join!(sink.abort(), answer).0.unwrap();
    eventually(|| rig.is_untouched()).await;
    assert_eq!(rig.server().requests_of(Kind::CancelUpload).len(), 1);
}

#[tokio::test]
async fn a_missing_bucket_is_named() {
    let rig = Rig::Gcs(bucketline_testkit::Server::start());
    let error = filled(&rig, Settings::default(), 0..1).await.commit().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotFound);
    assert!(error.to_string().contains("gs://lake/"), "{error}");
}

#[tokio::test]
async fn one_file_that_exists_is_kept_even_from_an_account_that_cannot_see_it() {
    let rig = Rig::gcs();
    rig.server().put(BUCKET, "x.ndjson", "{\"id\":9}\n");
    rig.server().allow_only(&[CREATE]);
    rig.server().late_preconditions(true);
    let place = rig.open("x.ndjson");
    let sink = Sink::new(place.clone(), Settings::for_place(&place)).unwrap();
    assert_eq!(sink.commit().await.unwrap_err().kind(), ErrorKind::Conflict);
    assert_eq!(rig.ids(), [9]);
}

#[tokio::test]
async fn a_parent_that_we_may_not_list_is_not_a_root() {
    let rig = Rig::gcs();
    commit(rig.sink(fixed()), "a", batch(0..1)).await;
    let source = rig.open("out/a");
    let root = async || bucketline_manifest::find_root(&source).await.unwrap().map(|it| it.name);
    assert_eq!(root().await.as_deref(), Some("out/"));
    rig.server().deny("storage.objects.list");
    assert_eq!(root().await, None);
}

#[tokio::test]
async fn rows_are_encoded_while_a_row_group_waits_for_its_upload() {
    let blobs = |first: u32| {
        let blobs = (first..first + 10).map(|index| index.to_le_bytes().repeat(25_000));
        let column: ArrayRef = Arc::new(BinaryArray::from_iter_values(blobs));
        RecordBatch::try_from_iter([("blob", column)]).unwrap()
    };
    let encoding = Encoding::new(Format::Parquet, Some(Compression::None)).unwrap();
    for ending in ["commit", "abort", "fault"] {
        let rig = Rig::gcs();
        let stalled = rig.server().hold(Rule::on(Kind::UploadChunk));
        let mut sink = rig.sink(Settings { encoding, ..Settings::default() });
        // More than a row group and the queue hold.
        for first in (0..300).step_by(10) {
            sink.write("a", blobs(first)).await.unwrap();
        }
        if ending == "abort" {
            sink.abort().await.unwrap();
        } else if ending == "fault" {
            rig.server().inject(Rule::on(Kind::UploadChunk).skip(3), Fault::Status(403));
            stalled.release();
            assert_eq!(sink.commit().await.unwrap_err().kind(), ErrorKind::Denied);
        } else {
            stalled.release();
            sink.commit().await.unwrap();
            let read = read_parquet(rig.read(&rig.data_names()[0]));
            assert_eq!(read.iter().map(RecordBatch::num_rows).sum::<usize>(), 300);
        }
        assert_eq!(rig.is_untouched(), ending != "commit", "{ending}");
    }
}

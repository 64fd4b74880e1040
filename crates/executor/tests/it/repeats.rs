//! Tasks that are cut off, raced and repeated.

use std::{fs, num::NonZeroUsize};

use bucketline_core::ErrorKind;
use bucketline_executor::{Action, Executor, Outcome, Record, Subject, Task};
use bucketline_testkit::{Fault, Kind, Rule, Server};
use futures::{StreamExt, stream};
use jiff::Timestamp;

struct Rig {
    server: Server,
    executor: Executor,
}

impl Rig {
    fn new() -> Self {
        let server = Server::start();
        server.create_bucket("raw");
        server.create_bucket("old");
        server.put("raw", "in/a.csv", "rows");
        Self { executor: Executor::new(crate::connector(server.url())), server }
    }

    async fn plan_for(&self, action: &str, uri: &str, time: &str) -> Task {
        let place = crate::connector(self.server.url()).open(&uri.parse().unwrap()).unwrap();
        let subject = Subject::find(&place).await.unwrap();
        let (action, time) =
            (action.parse::<Action>().unwrap(), time.parse::<Timestamp>().unwrap());
        action.plan(subject.as_ref(), &Record::default(), time).unwrap()
    }

    async fn plan(&self, action: &str) -> Task {
        self.plan_for(action, "gs://raw/in/a.csv", "2026-09-10T08:30:05Z").await
    }

    /// Every object, with all that a task can change.
    fn state(&self) -> Vec<String> {
        let objects = ["raw", "old"].into_iter().flat_map(|bucket| self.server.list(bucket, ""));
        objects
            .map(|o| {
                format!("{}/{} {} {} {:?}", o.bucket, o.name, o.text(), o.storage_class, o.metadata)
            })
            .collect()
    }
}

fn uri(outcome: &Outcome) -> Option<String> {
    outcome.event()?.uri.clone()
}

#[tokio::test]
async fn a_task_cut_off_at_any_request_ends_as_an_undisturbed_one() {
    for action in [
        "mv gs://old/%SN% --metadata k=v",
        "mv gs://old/taken/ --if-exists rename",
        "mv gs://old/taken/ --if-exists overwrite",
        "cp gs://old/taken/ --if-exists rename",
        "put gs://old/taken/%FN% --content 12 --if-exists rename",
        "rm",
        "tag done",
        "set-class coldline",
    ] {
        let start = async || {
            let rig = Rig::new();
            rig.server.put("old", "taken/a.csv", "else");
            let task = rig.plan(action).await;
            rig.server.clear_requests();
            (rig, task)
        };
        let (clean, task) = start().await;
        let before = clean.state();
        let expected = uri(&clean.executor.perform(&task).await.unwrap());
        assert_ne!(clean.state(), before, "{action}");
        for request in 0..clean.server.requests().len() {
            for fault in [Fault::Status(503), Fault::StatusAfterApplying(503)] {
                let (rig, task) = start().await;
                rig.server.inject(Rule::any().skip(request), fault);
                rig.executor.perform(&task).await.unwrap_err();
                for _ in 0..2 {
                    let outcome = rig.executor.perform(&task).await.unwrap();
                    assert_eq!(rig.state(), clean.state(), "{action}, request {request}");
                    assert!(action == "rm" || uri(&outcome) == expected, "{action}: {outcome:?}");
                }
            }
        }
    }
}

#[tokio::test]
async fn a_later_command_finds_the_renamed_copy_of_a_killed_one() {
    let (rig, action) = (Rig::new(), "mv gs://old/ --if-exists rename");
    rig.server.put("old", "a.csv", "else");
    rig.server.inject(Kind::Delete, Fault::Status(503));
    rig.executor.perform(&rig.plan(action).await).await.unwrap_err();
    let later = rig.plan_for(action, "gs://raw/in/a.csv", "2026-09-11T00:00:00Z").await;
    assert!(matches!(rig.executor.perform(&later).await, Ok(Outcome::Done(_))));
    assert_eq!(rig.server.names("old", ""), ["a.csv", "a_20260910_083005.csv"]);
}

#[tokio::test]
async fn taken_names_are_numbered() {
    let rig = Rig::new();
    let task = rig.plan("cp gs://old/ --if-exists rename").await.first_attempt();
    for name in
        ["a.csv", "a_20260910_083005.csv", "a_20260910_083005_1.csv", "a_20260910_083005_2.csv"]
    {
        assert_eq!(
            uri(&rig.executor.perform(&task).await.unwrap()),
            Some(format!("gs://old/{name}"))
        );
    }
}

/// No mutation is sent, so a server that ignores preconditions behaves the same.
#[tokio::test]
async fn a_replaced_or_missing_source_and_a_taken_target_are_seen_first() {
    for action in ["mv gs://old/", "cp gs://old/", "rm", "tag a", "set-class archive"] {
        let rig = Rig::new();
        let task = rig.plan(action).await;
        rig.server.put("raw", "in/a.csv", "newer");
        assert!(matches!(rig.executor.perform(&task).await, Ok(Outcome::Replaced)), "{action}");
        rig.server.delete("raw", "in/a.csv");
        assert!(matches!(rig.executor.perform(&task).await, Ok(Outcome::Missing)), "{action}");
        assert_eq!(rig.server.mutations().len(), 0, "{action}");
    }
    let rig = Rig::new();
    rig.server.put("old", "a.csv", "else");
    let error = rig.executor.perform(&rig.plan("mv gs://old/").await).await.unwrap_err();
    assert_eq!((error.kind(), rig.server.mutations().len()), (ErrorKind::Conflict, 0));
}

#[tokio::test]
async fn equal_bytes_without_the_sources_metadata_are_a_conflict() {
    let rig = Rig::new();
    rig.server.tag("raw", "in/a.csv", "owner", "ann");
    rig.server.put("old", "a.csv", "rows");
    let error = rig.executor.perform(&rig.plan("mv gs://old/").await).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Conflict);
}

#[tokio::test]
async fn local_moves_can_be_repeated() {
    let (rig, folder) = (Rig::new(), tempfile::tempdir().unwrap());
    let root = folder.path().display();
    for (target, expected) in [
        (format!("{root}/done/"), format!("{root}/done/a.csv")),
        (format!("{root}/done/"), format!("{root}/done/a_20260910_083005.csv")),
        ("gs://old/".into(), "gs://old/a.csv".into()),
    ] {
        let source = format!("{root}/a.csv");
        fs::write(&source, &expected).unwrap();
        let action = format!("mv {target} --if-exists rename");
        let task = rig.plan_for(&action, &source, "2026-09-10T08:30:05Z").await;
        for _ in 0..2 {
            assert_eq!(uri(&rig.executor.perform(&task).await.unwrap()).unwrap(), expected);
        }
        assert!(!fs::exists(source).unwrap());
    }
}

#[tokio::test]
async fn tasks_on_one_object_keep_their_order() {
    let (rig, mut tasks) = (Rig::new(), Vec::new());
    for number in 0..20 {
        tasks.push(rig.plan(&format!("tag n={number}")).await);
    }
    let results = rig.executor.perform_all(stream::iter(&tasks), NonZeroUsize::MAX);
    let ended: Vec<_> = results.map(|(task, result)| result.map(|_| task).unwrap()).collect().await;
    assert_eq!(ended, Vec::from_iter(&tasks));
    assert_eq!(rig.server.get("raw", "in/a.csv").unwrap().metadata["n"], "19");
}

#[tokio::test]
async fn a_task_of_a_newer_version_is_refused() {
    let rig = Rig::new();
    let mut json = serde_json::json!(rig.plan("rm").await);
    json["version"] = 2.into();
    let error = rig.executor.perform(&serde_json::from_value(json).unwrap()).await.unwrap_err();
    assert_eq!((error.kind(), rig.server.mutations().len()), (ErrorKind::Corrupt, 0));
}

//! From text to tasks, with no I/O.

use bucketline_core::{Crc32c, ErrorKind, Generation, ObjectInfo, Result};
use bucketline_executor::{Action, Claims, Event, Record, Subject, Task};
use bucketline_store::LocalStore;
use jiff::Timestamp;
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};

const RECORD: &str = r#"{"recordCount":12,"price":12.50,"file":{"objectKey":"w/part-0.json"}}"#;

fn time() -> Timestamp {
    "2026-09-10T08:30:05Z".parse().unwrap()
}

fn subject(name: &str) -> Subject {
    let store =
        crate::connector("http://127.0.0.1:9").open(&"gs://raw".parse().unwrap()).unwrap().store;
    let (generation, crc32c) = (Generation(7), Some(Crc32c(255)));
    let info = ObjectInfo { name: name.into(), generation, size: 3, crc32c, ..<_>::default() };
    Subject { store, info, base: "in/".into() }
}

fn plan(action: &str, name: &str) -> Result<Task> {
    action.parse::<Action>()?.plan(Some(&subject(name)), &RECORD.parse()?, time())
}

fn step(action: &str) -> Value {
    json!(plan(action, "in/eu/day.csv").unwrap())["step"].take()
}

#[test]
fn targets_are_rendered() {
    let here = std::env::current_dir().unwrap();
    for (action, expected) in [
        ("mv gs://old/%SN%", "gs://old/in/eu/day.csv"),
        ("MV gs://old/%DATE%/%BN%-%TIME%-%TS%", "gs://old/20260910/day-083005-20260910-083005"),
        ("cp gs://old", "gs://old/eu/day.csv"),
        ("cp gs://old/done", "gs://old/done/eu/day.csv"),
        ("cp gs://old/%DATE%/", "gs://old/20260910/eu/day.csv"),
        ("cp gs:///done/%FN%", "gs://raw/done/day.csv"),
        ("cp gs://${record:value('/bucket')}/x/%FN%", "gs://raw/x/day.csv"),
        (
            "cp ${record:value('/bucket')}/x/${record:value('/objectKey')}",
            "gs://raw/x/in/eu/day.csv",
        ),
        ("cp gs://old/${file:fileName(record:value('/file/objectKey'))}", "gs://old/part-0.json"),
        ("cp gs://old/{{.StartedAt.Format \"2006/01\"}}/%FN%", "gs://old/2026/09/day.csv"),
        ("put {{.Record.uri}}.done --content=''", "gs://raw/in/eu/day.csv.done"),
        ("cp '/a b/../c d/'", "/c d/eu/day.csv"),
        ("cp /a\\ b/%FN%", "/a b/day.csv"),
        ("cp done/", &format!("{}/done/eu/day.csv", here.display())),
    ] {
        assert_eq!(plan(action, "in/eu/day.csv").unwrap().target(), Some(expected), "{action}");
    }
}

#[test]
fn metadata_is_rendered() {
    for (action, expected) in [
        ("tag done", json!({"done": "2026-09-10T08:30:05Z"})),
        ("tag a= b=c=d", json!({"a": "", "b": "c=d"})),
        (
            r"tag 'processed records=${record:value(\'/recordCount\')}'",
            json!({"processed records": "12"}),
        ),
        ("tag 'a b=${record:value('/price')}'", json!({"a b": "12.50"})),
        ("tag %BN%{{\"=\"}}={{.Record.size}}", json!({"day=": "3"})),
    ] {
        assert_eq!(step(action)["tag"]["metadata"], expected, "{action}");
    }
    assert_eq!(step("cp gs://old --metadata seen")["copy"]["to"]["metadata"], json!({"seen": ""}));
}

#[test]
fn wrong_actions_are_refused_when_parsed() {
    for (action, cause) in [
        ("", "write `put"),
        ("mv", "write `put"),
        ("rm x", "write `put"),
        ("put gs://old/x", "--content"),
        ("tag", "needs a name"),
        ("tag ''", "has no name"),
        ("set-class ''", "NEARLINE"),
        ("tag =x", "has no name"),
        ("set-class frozen", "COLDLINE"),
        ("mv 'gs://old/", "closing '"),
        ("mv gs://Old/", "bucket name"),
        ("mv s3://old/", "a location is"),
        ("mv -", "a target is"),
        ("mv gs://old/{{.Run}}", "cannot be used here"),
        ("mv gs://old/ --if-exists", "needs a value"),
        ("mv gs://old/ --if-exists skip", "fail, overwrite, rename"),
        ("mv gs://old/ --force", "unknown flag"),
        ("rm --if-exists rename", "belong to put"),
        ("cp done/ --metadata a=b", "--metadata needs a target in a bucket"),
        ("cp done/ --storage-class archive", "--storage-class needs a target in a bucket"),
    ] {
        let error = action.parse::<Action>().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Config, "{action}");
        assert!(error.to_string().contains(cause), "{error}");
    }
    for action in ["tag a", "set-class archive", "mv gs:///done/"] {
        assert!(action.parse::<Action>().unwrap().check(&LocalStore).is_err(), "{action}");
    }
}

#[test]
fn the_fixed_folder_is_known() {
    for (action, expected) in [
        ("mv gs://old/a/b%DATE%/%FN%", Some("gs://old/a/")),
        ("mv gs:///in/done", Some("gs://raw/in/done/")),
        ("mv /old/${record:value('/a/b')}", Some("/old/")),
        ("mv gs://${record:value('/bucket')}/x/", None),
        ("rm", None),
    ] {
        let folder = action.parse::<Action>().unwrap().target_folder(&*subject("x").store);
        assert_eq!(folder.map(|folder| folder.to_string()).as_deref(), expected, "{action}");
    }
}

#[test]
fn colliding_tasks_are_refused() {
    for (action, names, cause) in [
        ("mv gs://old/%FN%", ["in/eu/a", "in/us/a"], "same target"),
        ("mv gs://raw/%FN%", ["in/b", "a"], "same object"),
        ("mv gs://raw/%SN%.1", ["a.1", "a"], "itself a source"),
        ("mv gs://raw/%SN%.1", ["a", "a.1"], "target of another"),
    ] {
        let mut claims = Claims::default();
        let [first, second] = names.map(|name| claims.admit(&mut plan(action, name).unwrap()));
        first.unwrap();
        assert!(second.unwrap_err().to_string().contains(cause), "{action}");
    }
}

#[test]
fn stored_formats_are_pinned() {
    let task = plan("mv gs://old/ --if-exists rename --storage-class archive", "in/a").unwrap();
    let text = concat!(
        r#"{"version":1,"step":{"move":{"source":{"uri":"gs://raw/in/a","generation":7,"size":3,"#,
        r#""crc32c":"000000ff","created":"1970-01-01T00:00:00Z"},"to":{"uri":"gs://old/a","#,
        r#""if_exists":"rename","time":"2026-09-10T08:30:05Z","skip":0,"is_first_attempt":false,"#,
        r#""metadata":{},"storage_class":"ARCHIVE"}}}}"#,
    );
    assert_eq!(serde_json::to_string(&task).unwrap(), text);
    assert_eq!(serde_json::from_str::<Task>(text).unwrap(), task);

    let Subject { store, info, .. } = subject("in/a");
    let text = concat!(
        r#"{"type":"gcs-object-written","version":1,"creation_timestamp":1789029005000,"#,
        r#""bucket":"raw","objectKey":"in/a","recordCount":12,"uri":"gs://raw/in/a","#,
        r#""generation":7,"size":3,"created":"1970-01-01T00:00:00Z"}"#,
    );
    assert_eq!(serde_json::to_string(&Event::written(&*store, &info, 12, time())).unwrap(), text);
    assert_eq!(serde_json::from_str::<Event>(text).unwrap().record_count, Some(12));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_name_leaves_a_local_folder(
        name in r"(in/|/|\.\.|\.|a|gs://|\x00){1,6}",
        target in prop::sample::select(vec!["/out/", "/out/%SN%", "/out/%FN%", "/out/{{.Record.objectKey}}"]),
    ) {
        if let Ok(task) = plan(&format!("cp {target}"), &name) {
            let path = task.target().unwrap().strip_prefix("/out/").unwrap();
            prop_assert!(path.split('/').all(|part| !matches!(part, "" | "." | "..")));
        }
    }

    #[test]
    fn quoted_text_arrives_unchanged(content in r#"[a-c '"\\é=}-]{0,12}"#) {
        let quoted = content.replace('\\', r"\\").replace('\'', r"\'");
        let action: Action = format!("put /x --content '{quoted}'").parse().unwrap();
        let task = action.plan(None, &Record::default(), time()).unwrap();
        prop_assert_eq!(&json!(task)["step"]["put"]["content"], &json!(content));
    }
}

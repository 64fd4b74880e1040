//! Tests of the public interface, on local folders.

use std::{fs, path::Path};

use bucketline_core::{Crc32c, ErrorKind};
use bucketline_layout::{Id, manifest_key};
use bucketline_manifest::{Closed, Column, Entry, Manifest, Runs, find_root, list, verify};
use bucketline_store::Place;
use jiff::Timestamp;
use serde_json::json;
use tempfile::tempdir;

fn place(path: &Path) -> Place {
    Place::open(path.to_str().unwrap()).unwrap()
}

fn put(path: &Path, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

fn entry(root: &Place, path: &str) -> Entry {
    let (key, uri) = Entry::locate(root, path);
    Entry {
        name: "a".into(),
        key,
        uri,
        rows: 1,
        bytes: 3,
        crc32c: Crc32c::of(b"{}\n"),
        closed: None,
        elsewhere: false,
        moved: Vec::new(),
    }
}

/// Commits one write of `run` at `second`, with an object at each of `paths`.
async fn commit(folder: &Path, run: &str, second: i64, paths: &[&str]) -> Manifest {
    let (root, run, time) = (place(folder), run.parse().unwrap(), Timestamp::constant(second, 0));
    let mut manifest = Manifest::new(&root, &run);
    (manifest.write, manifest.created) = (Some(Id::new(time, 0)), Some(time));
    for path in paths {
        put(&folder.join(path), "{}\n");
        manifest.resources.push(entry(&root, path));
    }
    manifest.write(&root, &manifest_key(&run, manifest.write.as_ref()), false).await.unwrap();
    manifest
}

#[test]
fn the_stored_bytes_are_pinned() {
    let root = place(Path::new("/lake"));
    let mut manifest = Manifest::new(&root, &"r".parse().unwrap());
    manifest.resources =
        vec![Entry { closed: Some(Closed::End), ..entry(&root, "a/2") }, entry(&root, "a/1")];
    manifest.write = Some("w".parse().unwrap());
    manifest.created = Some(Timestamp::UNIX_EPOCH);
    let column = Column { name: "id".into(), type_name: "int64".into() };
    manifest.schemas.insert("a".into(), vec![column]);
    let pinned = concat!(
        r#"{"version":1,"run":"r","resources":["#,
        r#"{"name":"a","key":"a/1","uri":"/lake/a/1","rows":1,"bytes":3,"crc32c":"f01f9d27"},"#,
        r#"{"name":"a","key":"a/2","uri":"/lake/a/2","rows":1,"bytes":3,"crc32c":"f01f9d27","#,
        r#""closed":"end"}],"write":"w","created":"1970-01-01T00:00:00Z","prefix":"","#,
        r#""schemas":{"a":[{"name":"id","type":"int64"}]}}"#,
        "\n"
    );
    assert_eq!(String::from_utf8(manifest.to_bytes().unwrap()).unwrap(), pinned);
    manifest.resources.reverse();
    assert_eq!(Manifest::from_bytes(pinned.as_bytes()), Ok(manifest));
}

#[test]
fn what_is_not_a_known_manifest_is_refused() {
    for (text, cause) in [
        ("", "not a valid manifest"),
        ("[1]", "version is null"),
        (r#"{"version":3,"run":"r","resources":[]}"#, "version is 3"),
        (r#"{"version":1,"run":"r"}"#, "resources"),
        (r#"{"version":2,"run":"r","resources":[{"name":"a","files":[1]}]}"#, "files"),
        (r#"{"version":2,"run":"r","resources":[7]}"#, "files"),
    ] {
        let error = Manifest::from_bytes(text.as_bytes()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Corrupt, "{text}");
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[tokio::test]
async fn keys_resolve_below_the_root_where_the_manifest_is_found() {
    for (version, prefix, key, expected) in [
        (1, Some("old/a/"), "old/a/a/x", Some("a/x")),
        (1, Some(""), "a/x", Some("a/x")),
        (1, None, "pg/a/dt=1/x", Some("a/dt=1/x")),
        (2, None, "pg/data/a/x", Some("a/x")),
        (2, None, "a/x", Some("a/x")),
        (1, Some("pg/"), "other/a/x", None),
        (1, Some(""), "../x", None),
        (1, Some(""), "/x", None),
        (2, None, "pg/a/../../x", None),
    ] {
        let file = json!({"name": "a", "key": key, "uri": "gs://old/x", "rows": 1, "bytes": 3, "crc32c": "0a1b2c3d"});
        let resources = match version {
            1 => json!([file]),
            _ => json!([{"name": "a", "files": [file]}, {"name": "empty", "files": null}]),
        };
        let text =
            json!({"version": version, "run": "r", "prefix": prefix, "resources": resources});
        let folder = tempdir().unwrap();
        put(&folder.path().join("_runs/r/_SUCCESS.json"), &text.to_string());
        let root = place(folder.path());
        let found = list(&root, &Runs::All).await.map_err(|error| error.kind()).map(|writes| {
            writes[0].objects().map(|(name, entry)| (name, entry.uri.clone())).collect::<Vec<_>>()
        });
        let expected = expected.map(|path| root.folder() + path).ok_or(ErrorKind::Corrupt);
        assert_eq!(found, expected.map(|name| vec![(name.clone(), format!("/{name}"))]), "{key}");
    }
}

#[tokio::test]
async fn a_manifest_can_be_repeated_but_not_replaced() {
    let folder = tempdir().unwrap();
    let mut manifest = commit(folder.path(), "r", 1, &["a/1"]).await;
    let (root, key) =
        (place(folder.path()), manifest_key(&"r".parse().unwrap(), manifest.write.as_ref()));
    let uri = manifest.write(&root, &key, false).await.unwrap();
    manifest.resources.clear();
    assert_eq!(manifest.write(&root, &key, false).await.unwrap_err().kind(), ErrorKind::Conflict);
    assert_eq!(Manifest::from_bytes(&fs::read(uri).unwrap()).unwrap().rows(), 1);
}

#[tokio::test]
async fn runs_are_listed_by_time() {
    let folder = tempdir().unwrap();
    for (run, second) in [("b", 4), ("c", 1), ("b", 2), ("b2", 3)] {
        commit(folder.path(), run, second, &[]).await;
    }
    put(&folder.path().join("_runs/c/state"), "not a manifest");
    for (runs, expected) in [
        (Runs::All, vec![1, 2, 3, 4]),
        ("LATEST".parse().unwrap(), vec![2, 4]),
        ("c".parse().unwrap(), vec![1]),
        ("d".parse().unwrap(), vec![]),
    ] {
        let writes = list(&place(folder.path()), &runs).await.unwrap();
        assert_eq!(writes.iter().map(|w| w.time.as_second()).collect::<Vec<_>>(), expected);
    }
}

#[tokio::test]
async fn the_nearest_root_is_found() {
    let folder = tempdir().unwrap();
    let at = |path: &str| folder.path().join(path);
    commit(&at("lake"), "r", 1, &["a/1"]).await;
    commit(&at("lake/inner"), "r", 1, &[]).await;
    for (source, root) in [
        ("lake", Some("lake/")),
        ("lake/a/1", Some("lake/")),
        ("lake/inner/a/", Some("lake/inner/")),
        ("lake2", None),
    ] {
        let found = find_root(&place(&at(source))).await.unwrap();
        assert_eq!(found.map(|root| root.name), root.map(|root| place(&at(root)).name), "{source}");
    }
}

#[tokio::test]
async fn verify_finds_missing_altered_and_unlisted_objects_after_a_move() {
    let folder = tempdir().unwrap();
    let (old, lake) = (folder.path().join("old"), folder.path().join("lake"));
    let write_name = |random| format!("a/{}.json", Id::new(Timestamp::UNIX_EPOCH, random));
    commit(&old, "bad", 1, &["a/gone", "a/longer", "a/flipped"]).await;
    commit(&old, "good", 2, &[&write_name(1)]).await;
    commit(&old.join("inner"), "r", 1, &[&write_name(2)]).await;
    put(&old.join("a/notes.txt"), "");
    fs::rename(&old, &lake).unwrap();
    let root = place(&lake);
    let report = verify(&root, &Runs::All).await.unwrap();
    assert!(report.is_clean(), "{report:?}");

    fs::remove_file(lake.join("a/gone")).unwrap();
    put(&lake.join("a/longer"), "{ }\n");
    put(&lake.join("a/flipped"), "[]\n");
    put(&lake.join(write_name(3)), "");
    let uri = |path: &str| Entry::locate(&root, path).1;
    let flipped = format!("its CRC32C is {}, not {}", Crc32c::of(b"[]\n"), Crc32c::of(b"{}\n"));
    let expected = json!({
        "manifests": 2, "objects": 4, "rows": 4, "bytes": 12,
        "missing": [uri("a/gone")],
        "altered": [
            {"uri": uri("a/flipped"), "reason": flipped},
            {"uri": uri("a/longer"), "reason": "it has 4 bytes, not 3"},
        ],
        "unlisted": [uri(&write_name(3))],
        "unchecked": [],
    });
    assert_eq!(json!(verify(&root, &Runs::All).await.unwrap()), expected);
    assert!(verify(&root, &Runs::Latest).await.unwrap().is_clean());
}

use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt, os::unix::fs::symlink, path::Path};

use bucketline_core::{
    ErrorKind::{Config, NotFound},
    Result,
};
use bucketline_store::{
    Condition, Depth, LocalStore, Metadata, Place, Store, WriteOptions, conformance::noise,
    read_all,
};
use futures::TryStreamExt;
use tempfile::TempDir;

use crate::harness::*;

/// A new folder, and the prefix of the names in it.
fn folder() -> (TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    let prefix =
        Place::open(folder.path().canonicalize().unwrap().to_str().unwrap()).unwrap().folder();
    (folder, prefix)
}

async fn names(prefix: &str) -> Result<Vec<String>> {
    let objects = LocalStore.list(prefix, Depth::Recursive);
    objects.map_ok(|object| object.name[prefix.len()..].to_owned()).try_collect().await
}

fn entries(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn a_path_becomes_an_absolute_name() {
    let (folder, root) = folder();
    fs::create_dir_all(folder.path().join("real/inner")).unwrap();
    symlink("real/inner", folder.path().join("link")).unwrap();
    for (given, name) in
        [("a/./b/../c", "a/c"), ("a//b/", "a/b/"), ("link/../x", "real/x"), ("link/x", "link/x")]
    {
        assert_eq!(Place::open(&format!("/{root}{given}")).unwrap().name, format!("{root}{name}"));
    }
    assert_eq!(Place::open("/..").unwrap().folder(), "");
    let relative = std::env::current_dir().unwrap().join("out");
    assert_eq!(Place::open("./out").unwrap().uri(), relative.to_str().unwrap());
}

#[tokio::test]
async fn no_name_escapes_its_folder() {
    let (folder, root) = folder();
    let inside = create(&LocalStore, &format!("{root}in/a"), "text").await.unwrap();
    for name in
        ["in/../out", "in/./b", "in//b", "in/b/", "in/\0"].map(|name| format!("{root}{name}"))
    {
        fails(create(&LocalStore, &name, "text").await, Config, &[&name]);
        fails(LocalStore.rename(&inside, &name).await, Config, &[&name]);
        fails(names(&format!("{name}/")).await, Config, &[&name]);
    }
    fails(create(&LocalStore, &format!("{root}in/a/b"), "").await, Config, &["in the way"]);
    assert_eq!((entries(folder.path()), entries(&folder.path().join("in"))), (1, 1));
}

#[tokio::test]
async fn abandoned_uploads_take_their_folders_with_them() {
    let (folder, root) = folder();
    fs::create_dir(folder.path().join("mine")).unwrap();
    let options = WriteOptions::default();
    let begin =
        async |name| LocalStore.upload(&format!("{root}mine/{name}"), &options).await.unwrap();
    let (first, mut second, third) =
        (begin("x/y/a").await, begin("x/y/b").await, begin("x/z/c").await);
    second.write(noise(3 << 20)).await.unwrap();
    let staged = third.stage().await.unwrap();
    first.cancel().await.unwrap();
    drop(second);
    LocalStore.discard(&staged).await.unwrap();
    assert_eq!(entries(&folder.path().join("mine")), 0);
}

#[tokio::test]
async fn each_write_has_a_new_generation_that_survives_a_rename() {
    let (folder, root) = folder();
    let (name, options) = (format!("{root}a"), WriteOptions::default());
    let mut object = create(&LocalStore, &name, "same").await.unwrap();
    let mut seen = std::collections::HashSet::from([object.generation]);
    for _ in 0..20 {
        let condition = Condition::Matches(object.generation);
        object = LocalStore.put(&name, "same".into(), condition, &options).await.unwrap();
        assert!(seen.insert(object.generation));
    }
    let moved = LocalStore.rename(&object, &format!("{root}b")).await.unwrap();
    assert_eq!((moved.generation, entries(folder.path())), (object.generation, 1));
}

#[tokio::test]
async fn a_file_that_changes_under_a_read_is_reported() {
    let (folder, root) = folder();
    fs::write(folder.path().join("a"), noise(5 << 20)).unwrap();
    let mut pieces = LocalStore.read(&head(&LocalStore, &format!("{root}a")).await, None);
    pieces.try_next().await.unwrap();
    fs::write(folder.path().join("a"), noise(6 << 20)).unwrap();
    fails(pieces.try_collect::<Vec<_>>().await.map(drop), NotFound, &["has changed"]);
}

#[tokio::test]
async fn links_are_followed_but_not_in_circles() {
    let (folder, root) = folder();
    let file = create(&LocalStore, &format!("{root}d/a"), "text").await.unwrap();
    for (link, to) in
        [("d/up", ".."), ("e", "d"), ("f", "d/a"), ("dangling", "none"), ("self", "self")]
    {
        symlink(to, folder.path().join(link)).unwrap();
    }
    assert_eq!(names(&root).await.unwrap(), ["d/a", "e/a", "f"]);
    fails(LocalStore.rename(&file, &format!("{root}e/a")).await, Config, &["same file"]);
    let link = head(&LocalStore, &format!("{root}f")).await;
    let moved = LocalStore.rename(&link, &format!("{root}deep/er/f")).await.unwrap();
    assert_eq!(read_all(&LocalStore, &moved).await.unwrap(), "text");
    assert_eq!(names(&root).await.unwrap(), ["d/a", "deep/er/f", "e/a"]);
}

#[tokio::test]
async fn a_long_listing_is_whole_and_ordered() {
    let (folder, root) = folder();
    let expected: Vec<_> = (0..2000).map(|number| format!("{number:04}")).collect();
    expected.iter().for_each(|name| fs::write(folder.path().join(name), "").unwrap());
    assert_eq!(names(&root).await.unwrap(), expected);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_name_that_is_not_utf8_is_an_error() {
    let (folder, root) = folder();
    fs::write(folder.path().join(OsStr::from_bytes(b"caf\xe9.csv")), "").unwrap();
    fails(names(&root).await, Config, &["caf\\xE9.csv", "not UTF-8"]);
    assert!(names(&format!("{root}other")).await.unwrap().is_empty());
}

#[tokio::test]
async fn what_only_a_bucket_has_is_refused_by_name() {
    let (_folder, root) = folder();
    let object = create(&LocalStore, &format!("{root}a"), "text").await.unwrap();
    fails(LocalStore.tag(&object, &Metadata::new()).await, Config, &["tags"]);
    let cold = WriteOptions { storage_class: Some("COLDLINE".into()), ..WriteOptions::default() };
    fails(
        stage(&LocalStore, &format!("{root}b"), noise(1), &cold).await,
        Config,
        &["storage class"],
    );
}

//! Checks of listings and reads.

use bucketline_core::{Crc32c, ErrorKind, ObjectInfo, Result};
use bytes::Bytes;
use futures::TryStreamExt;

use super::{Scratch, assert_fails, noise};
use crate::{Depth, read_all};

pub(super) async fn listings_are_in_byte_order(scratch: &Scratch) -> Result<()> {
    let all = ["B", "in-1", "in.csv", "in/a", "in/deep/b", "in0", "in2/c", "é"];
    for name in all.into_iter().rev() {
        scratch.create(name, name).await?;
    }
    let cases = [
        ("", Depth::Recursive, &all[..]),
        ("", Depth::Shallow, &["B", "in-1", "in.csv", "in0", "é"]),
        ("in", Depth::Recursive, &all[1..7]),
        ("in", Depth::Shallow, &["in-1", "in.csv", "in0"]),
        ("in/", Depth::Recursive, &["in/a", "in/deep/b"]),
        ("in/", Depth::Shallow, &["in/a"]),
        ("in/de", Depth::Recursive, &["in/deep/b"]),
        ("in0/", Depth::Recursive, &[]),
        ("missing/", Depth::Recursive, &[]),
    ];
    for (prefix, depth, expected) in cases {
        assert_eq!(scratch.names(prefix, depth).await?, expected, "{prefix:?} {depth:?}");
    }
    for listed in scratch.list("", Depth::Recursive).await? {
        assert_eq!(scratch.store.head(&listed.name).await?, Some(listed));
    }
    for folder in ["in", "in/", "in0/x"] {
        assert_eq!(scratch.content(folder).await?, None, "{folder}");
    }
    Ok(())
}

pub(super) async fn ranges_are_exact(scratch: &Scratch) -> Result<()> {
    const SIZE: usize = 1_200_000;
    let bytes = noise(SIZE);
    let object = scratch.create("data", bytes.clone()).await?;
    let ranges = [(0, 1), (5, 5), (7, SIZE - 7), (0, SIZE), (SIZE - 1, SIZE + 9), (SIZE, SIZE + 1)];
    for (start, end) in ranges {
        let pieces = scratch.store.read(&object, Some(start as u64..end as u64));
        let read = pieces.try_collect::<Vec<Bytes>>().await?.concat();
        assert!(read == bytes[start..end.min(SIZE)], "{start}..{end}");
    }
    Ok(())
}

pub(super) async fn reads_are_pinned_and_checked(scratch: &Scratch) -> Result<()> {
    let store = &*scratch.store;
    let old = scratch.create("data", "old").await?;
    let new = scratch.replace(&old, "new").await?;
    // A bucket that keeps versions can still serve the old bytes.
    match read_all(store, &old).await {
        Ok(bytes) => assert_eq!(bytes, "old"),
        gone => assert_fails(gone, ErrorKind::NotFound),
    }
    assert_eq!(read_all(store, &new).await?, "new");
    let damaged = ObjectInfo { crc32c: Some(Crc32c::of(b"old")), ..new };
    assert_fails(read_all(store, &damaged).await, ErrorKind::Corrupt);
    Ok(())
}

pub(super) async fn names_are_literal(scratch: &Scratch) -> Result<()> {
    let mut names = vec![
        "q [2].csv",
        "5%25+off.csv",
        "job#7",
        "why?.csv",
        "a&b=c",
        "é",
        "e\u{301}",
        "t\tab",
        "\\*",
    ];
    if scratch.store.bucket().is_some() {
        names.extend(["in//x.csv", "in/../y.csv", "in/./z", "/top.csv", "dir/"]);
    }
    names.sort_unstable();
    for name in &names {
        let staged = scratch.stage(name, name.as_bytes()).await?;
        scratch.store.finalize(&staged).await?;
    }
    assert_eq!(scratch.names("", Depth::Recursive).await?, names);
    for (object, name) in scratch.list("", Depth::Recursive).await?.iter().zip(names) {
        assert_eq!(read_all(&*scratch.store, object).await?, name);
        let rest: Vec<Bytes> = scratch.store.read(object, Some(1..99)).try_collect().await?;
        assert_eq!(rest.concat(), name.as_bytes()[1..]);
        let moved = scratch.store.rename(object, &scratch.name(&format!("done/{name}"))).await?;
        assert_eq!(read_all(&*scratch.store, &moved).await?, name);
        scratch.store.delete(&moved.name, moved.generation).await?;
    }
    assert_eq!(scratch.list("", Depth::Recursive).await?, []);
    Ok(())
}

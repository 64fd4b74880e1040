//! Checks of deletes, moves and copies.

use bucketline_core::{ErrorKind, Result};

use super::{Scratch, assert_fails};
use crate::{Condition, CopyOptions, Depth};

pub(super) async fn deletes_are_pinned(scratch: &Scratch) -> Result<()> {
    let store = &scratch.store;
    let old = scratch.create("data", "old").await?;
    let new = scratch.replace(&old, "new").await?;
    assert_fails(store.delete(&old.name, old.generation).await, ErrorKind::Conflict);
    store.delete_if_live(&old.name, old.generation).await?;
    assert_eq!(scratch.content("data").await?, Some("new".into()));
    store.delete(&new.name, new.generation).await?;
    store.delete_if_live(&new.name, new.generation).await?;
    assert_eq!(scratch.content("data").await?, None);
    let never = store.delete(&scratch.name("never-written"), new.generation).await;
    assert_fails(never, ErrorKind::NotFound);
    Ok(())
}

pub(super) async fn renames_can_be_repeated(scratch: &Scratch) -> Result<()> {
    let rename = async |source, target| scratch.store.rename(source, &scratch.name(target)).await;
    let source = scratch.create("a", "ours").await?;
    scratch.create("taken", "else").await?;
    assert_fails(rename(&source, "taken").await, ErrorKind::Conflict);
    assert_fails(rename(&source, "a").await, ErrorKind::Config);

    let moved = rename(&source, "new/b").await?;
    assert_eq!(rename(&source, "new/b").await?, moved);
    assert_fails(rename(&source, "c").await, ErrorKind::NotFound);

    // A move that stopped after its copy is completed.
    let twin = scratch.create("twin", "ours").await?;
    assert_eq!(rename(&twin, "new/b").await?.generation, moved.generation);

    // A newer object under the source's name is left alone.
    scratch.create("a", "next").await?;
    assert_eq!(rename(&source, "new/b").await?, moved);
    assert_fails(rename(&source, "c").await, ErrorKind::Conflict);
    assert_eq!(scratch.names("", Depth::Recursive).await?, ["a", "new/b", "taken"]);
    assert_eq!(scratch.content("new/b").await?, Some("ours".into()));
    assert_eq!(scratch.content("taken").await?, Some("else".into()));
    Ok(())
}

pub(super) async fn copies_obey_their_condition(scratch: &Scratch) -> Result<()> {
    let (store, options) = (&*scratch.store, CopyOptions::default());
    let copy = async |source, target, condition| {
        store.copy(store, source, &scratch.name(target), condition, &options).await
    };
    let one = scratch.create("one", "1").await?;
    let two = scratch.create("two", "2").await?;
    let first = copy(&one, "copy", Condition::Absent).await?;
    assert_eq!(scratch.content("copy").await?, Some("1".into()));
    assert_fails(copy(&two, "copy", Condition::Absent).await, ErrorKind::Conflict);
    copy(&two, "copy", Condition::Matches(first.generation)).await?;
    let stale = copy(&one, "copy", Condition::Matches(first.generation)).await;
    assert_fails(stale, ErrorKind::Conflict);
    assert_eq!(scratch.content("copy").await?, Some("2".into()));

    scratch.replace(&one, "3").await?;
    assert_fails(copy(&one, "late", Condition::Absent).await, ErrorKind::Conflict);
    store.delete(&two.name, two.generation).await?;
    assert_fails(copy(&two, "late", Condition::Absent).await, ErrorKind::NotFound);
    assert_eq!(scratch.names("", Depth::Recursive).await?, ["copy", "one"]);
    Ok(())
}

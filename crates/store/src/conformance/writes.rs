//! Checks of uploads and puts.

use bucketline_core::{Crc32c, Error, ErrorKind, Result};
use futures::future::join_all;

use super::{Scratch, assert_fails, noise};
use crate::{CHUNK_UNIT, Condition, Depth, Staged, WriteOptions};

pub(super) async fn uploads_hold_their_bytes(scratch: &Scratch) -> Result<()> {
    for size in [0, 1, CHUNK_UNIT, CHUNK_UNIT + 1, 2 * CHUNK_UNIT, 5 * CHUNK_UNIT + 77] {
        let (name, bytes) = (format!("{size}/data"), noise(size));
        let staged = scratch.stage(&name, &bytes).await?;
        assert_eq!((staged.size, staged.crc32c), (size as u64, Crc32c::of(&bytes)));
        assert_eq!(scratch.list(&format!("{size}/"), Depth::Recursive).await?, []);

        let revived = serde_json::to_string(&staged).and_then(|json| serde_json::from_str(&json));
        let revived: Staged = revived.map_err(|error| Error::corrupt(error.to_string()))?;
        let object = scratch.store.finalize(&revived).await?;
        assert_eq!((object.size, object.crc32c), (staged.size, Some(staged.crc32c)));
        assert_eq!(scratch.store.finalize(&staged).await?, object);
        scratch.store.discard(&staged).await?;
        assert!(scratch.content(&name).await? == Some(bytes), "{size} bytes");
    }
    Ok(())
}

pub(super) async fn abandoned_uploads_leave_nothing(scratch: &Scratch) -> Result<()> {
    let bytes = noise(5 * CHUNK_UNIT);
    for name in ["cancelled", "dropped"] {
        let mut upload =
            scratch.store.upload(&scratch.name(name), &WriteOptions::default()).await?;
        upload.write(bytes.clone()).await?;
        if name == "cancelled" {
            upload.cancel().await?;
        }
    }
    let staged = scratch.stage("discarded", &bytes).await?;
    scratch.store.discard(&staged).await?;
    scratch.store.discard(&staged).await?;
    assert_fails(scratch.store.finalize(&staged).await, ErrorKind::NotFound);
    assert_eq!(scratch.list("", Depth::Recursive).await?, []);
    Ok(())
}

pub(super) async fn uploads_never_replace(scratch: &Scratch) -> Result<()> {
    let late = scratch.stage("data", b"later").await?;
    scratch.create("data", "first").await?;
    assert_fails(scratch.store.finalize(&late).await, ErrorKind::Conflict);
    scratch.store.discard(&late).await?;
    let again = async { scratch.store.finalize(&scratch.stage("data", b"again").await?).await };
    assert_fails(again.await, ErrorKind::Conflict);
    assert_eq!(scratch.content("data").await?, Some("first".into()));
    Ok(())
}

pub(super) async fn puts_create_once(scratch: &Scratch) -> Result<()> {
    let name = scratch.name("data");
    let ours = WriteOptions { write_id: Some("w1".into()), ..WriteOptions::default() };
    let put = |text: &'static str| scratch.store.put(&name, text.into(), Condition::Absent, &ours);
    let object = put("first").await?;
    assert_eq!(put("first").await?, object);
    assert_fails(put("other").await, ErrorKind::Conflict);
    assert_fails(scratch.create("data", "first").await, ErrorKind::Conflict);
    assert_eq!(scratch.content("data").await?, Some("first".into()));
    Ok(())
}

pub(super) async fn puts_compare_and_swap(scratch: &Scratch) -> Result<()> {
    let first = scratch.create("head", "0").await?;
    let same_bytes = scratch.replace(&first, "0").await?;
    assert_ne!(same_bytes.generation, first.generation);
    assert_fails(scratch.replace(&first, "stale").await, ErrorKind::Conflict);
    let absent = scratch.put("absent", "0", Condition::Matches(first.generation)).await;
    assert_fails(absent, ErrorKind::Conflict);

    let rivals = ["1", "2", "3", "4"];
    let outcomes = join_all(rivals.map(|text| scratch.replace(&same_bytes, text))).await;
    let mut winners = Vec::new();
    for (text, outcome) in rivals.into_iter().zip(outcomes) {
        match outcome {
            Ok(_) => winners.push(Some(text.into())),
            lost => assert_fails(lost, ErrorKind::Conflict),
        }
    }
    assert_eq!(winners, [scratch.content("head").await?]);
    Ok(())
}

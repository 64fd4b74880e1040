//! The checks that every [`Store`] must pass, whether it is a folder, an emulator or a real bucket.

mod changes;
mod reads;
mod writes;

use std::{fmt::Debug, sync::Arc};

use bucketline_core::{ErrorKind, ObjectInfo, Result};
use bytes::Bytes;
use futures::{FutureExt, TryStreamExt, future::LocalBoxFuture};

use crate::{Condition, Depth, Place, Staged, Store, WriteOptions, read_all};

type Check = for<'a> fn(&'a Scratch) -> LocalBoxFuture<'a, Result<()>>;

macro_rules! checks {
    ($($module:ident::$check:ident),* $(,)?) => {
        [$((stringify!($check), (|scratch| $module::$check(scratch).boxed_local()) as Check)),*]
    };
}

const CHECKS: [(&str, Check); 12] = checks![
    reads::listings_are_in_byte_order,
    reads::ranges_are_exact,
    reads::reads_are_pinned_and_checked,
    reads::names_are_literal,
    writes::uploads_hold_their_bytes,
    writes::abandoned_uploads_leave_nothing,
    writes::uploads_never_replace,
    writes::puts_create_once,
    writes::puts_compare_and_swap,
    changes::deletes_are_pinned,
    changes::renames_can_be_repeated,
    changes::copies_obey_their_condition,
];

/// The names of all checks.
pub fn names() -> impl Iterator<Item = &'static str> {
    CHECKS.iter().map(|(name, _)| *name)
}

/// Runs the checks whose names hold `filter`. Each works in a new folder below `place`, and
/// deletes its objects once it has passed.
///
/// # Panics
///
/// If the store breaks a promise.
pub async fn run(place: &Place, filter: &str) -> Result<()> {
    for (name, check) in CHECKS.iter().filter(|(name, _)| name.contains(filter)) {
        let folder = format!("{}{name}-{:08x}/", place.folder(), fastrand::u32(..));
        let scratch = Scratch { store: place.store.clone(), folder };
        check(&scratch).await?;
        for object in scratch.list("", Depth::Recursive).await? {
            scratch.store.delete(&object.name, object.generation).await?;
        }
    }
    Ok(())
}

/// The folder of one check. Its methods take names relative to it.
struct Scratch {
    store: Arc<dyn Store>,
    folder: String,
}

impl Scratch {
    fn name(&self, name: &str) -> String {
        format!("{}{name}", self.folder)
    }

    async fn create(&self, name: &str, bytes: impl Into<Bytes>) -> Result<ObjectInfo> {
        self.put(name, bytes, Condition::Absent).await
    }

    async fn replace(&self, object: &ObjectInfo, bytes: &'static str) -> Result<ObjectInfo> {
        let name = &object.name[self.folder.len()..];
        self.put(name, bytes, Condition::Matches(object.generation)).await
    }

    async fn put(
        &self,
        name: &str,
        bytes: impl Into<Bytes>,
        when: Condition,
    ) -> Result<ObjectInfo> {
        self.store.put(&self.name(name), bytes.into(), when, &WriteOptions::default()).await
    }

    async fn stage(&self, name: &str, bytes: &[u8]) -> Result<Staged> {
        let mut upload = self.store.upload(&self.name(name), &WriteOptions::default()).await?;
        for piece in bytes.chunks(100_003) {
            upload.write(Bytes::copy_from_slice(piece)).await?;
        }
        upload.stage().await
    }

    async fn content(&self, name: &str) -> Result<Option<Bytes>> {
        let Some(object) = self.store.head(&self.name(name)).await? else { return Ok(None) };
        read_all(&*self.store, &object).await.map(Some)
    }

    async fn list(&self, prefix: &str, depth: Depth) -> Result<Vec<ObjectInfo>> {
        self.store.list(&self.name(prefix), depth).try_collect().await
    }

    async fn names(&self, prefix: &str, depth: Depth) -> Result<Vec<String>> {
        let objects = self.list(prefix, depth).await?;
        Ok(objects.iter().map(|object| object.name[self.folder.len()..].to_owned()).collect())
    }
}

/// Bytes in which a shift or a splice shows.
pub fn noise(length: usize) -> Bytes {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(length as u64).fill(&mut bytes);
    bytes.into()
}

#[track_caller]
fn assert_fails<T: Debug>(outcome: Result<T>, kind: ErrorKind) {
    assert!(outcome.as_ref().is_err_and(|error| error.kind() == kind), "not {kind:?}: {outcome:?}");
}

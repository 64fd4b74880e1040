//! The objects under a prefix.

use std::{collections::HashSet, fs, future::ready, path::Path};

use bucketline::{
    Error, ErrorKind, ObjectInfo, Result,
    executor::Subject,
    manifest::{self, Runs},
    reader::{Filter, Order},
    store::{Depth, Place},
};
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;

use super::inputs::{Input, Inputs};
use crate::args::choosing::Choosing;

/// All that `choosing` wants, hidden names too. With `changes_source`, no file that only a link to
/// a folder leads to: it may lie anywhere.
pub async fn below(
    prefix: Place,
    choosing: &Choosing,
    now: Timestamp,
    changes_source: bool,
) -> Result<Inputs<'static>> {
    let selection = choosing.selection(&prefix)?;
    let (filter, base) = (Filter::new(&selection)?, prefix.folder());
    let of_run = names_of(&prefix, &selection.run).await?;
    let depth = if selection.no_recurse { Depth::Shallow } else { Depth::Recursive };
    let mut objects = prefix.store.list(&base, depth);
    if choosing.order == Some(Order::Created) {
        let mut all: Vec<_> = objects.collect().await;
        all.sort_by_key(|object| object.as_ref().ok().map(|object| object.created));
        objects = stream::iter(all).boxed();
    }
    let (store, avoids_links) =
        (prefix.store.clone(), changes_source && prefix.store.bucket().is_none());
    let subjects =
        objects.map_ok(move |info| Subject { store: store.clone(), info, base: base.clone() });
    let wanted = subjects.try_filter(move |subject| {
        let info: &ObjectInfo = &subject.info;
        ready(
            filter.unwanted(subject.path(), info, now).is_none()
                && of_run.as_ref().is_none_or(|names| names.contains(&info.name))
                && !(avoids_links && is_behind_link(subject)),
        )
    });
    let inputs = wanted.map(move |subject| match subject {
        Err(no_bucket) if no_bucket.kind() == ErrorKind::NotFound => Input::missing(&prefix),
        subject => Input::of(subject?),
    });
    Ok(inputs.boxed_local())
}

/// The objects of the chosen run, if one is chosen.
async fn names_of(prefix: &Place, runs: &Runs) -> Result<Option<HashSet<String>>> {
    if *runs == Runs::All {
        return Ok(None);
    }
    let writes = match manifest::find_root(prefix).await? {
        Some(root) => manifest::list(&root, runs).await?,
        None => Vec::new(),
    };
    if writes.is_empty() {
        return Err(Error::not_found(format!("{}: --run names no committed run", prefix.uri())));
    }
    Ok(Some(writes.iter().flat_map(|write| write.objects()).map(|(name, _)| name).collect()))
}

fn is_behind_link(file: &Subject) -> bool {
    let uri = file.uri();
    let mut folders = Path::new(&uri).ancestors().skip(1).take(file.path().matches('/').count());
    folders.any(|folder| fs::read_link(folder).is_ok())
}

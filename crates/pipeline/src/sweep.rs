use bucketline_core::{ObjectInfo, Result};
use bucketline_layout::{Id, STAGING_FOLDER};
use bucketline_store::{Depth, Place};
use futures::{StreamExt, TryStreamExt, stream};

/// Deletes what the owners before `epoch` staged. Their last commit must be published by now.
pub(crate) async fn sweep(destination: &Place, job: &Id, epoch: u64) -> Result<()> {
    let folder = format!("{}{STAGING_FOLDER}{job}/", destination.folder());
    let is_earlier = |name: &str| {
        let written = name[folder.len()..].split('/').next().and_then(|e| e.parse::<u64>().ok());
        written.is_some_and(|written| written < epoch)
    };
    let delete = |object: ObjectInfo| async move {
        if !is_earlier(&object.name) {
            return Ok(());
        }
        destination.store.delete_if_live(&object.name, object.generation).await
    };
    let drafts = stream::iter(destination.store.drafts(&folder).await?).map(Ok);
    let staged = destination.store.list(&folder, Depth::Recursive).chain(drafts);
    staged.try_for_each_concurrent(32, delete).await?;
    destination.store.prune(&(destination.folder() + STAGING_FOLDER)).await
}

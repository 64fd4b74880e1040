//! What follows the commit point. Any owner can repeat each step.

use bucketline_core::{ErrorKind, ObjectInfo, Result};
use bucketline_layout::{Id, STAGING_FOLDER};
use bucketline_sink::{Prepared, Written};
use bucketline_store::{Depth, Place};
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

/// A committed write.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Pending {
    pub write: Prepared,
}

impl Pending {
    pub async fn publish(&self, destination: &Place) -> Result<Written> {
        self.write.commit(destination).await
    }

    /// Finishes the write for an owner that died, and gives the manifest if that was still owed.
    ///
    /// Once the manifest stands, others may have moved the objects on, so they are left alone.
    pub async fn recover(&self, destination: &Place) -> Result<Option<String>> {
        if self.write.is_committed(destination).await? {
            return Ok(None);
        }
        Ok(self.publish(destination).await?.manifest)
    }
}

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
        match destination.store.delete(&object.name, object.generation).await {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Conflict) => {
                Ok(())
            }
            outcome => outcome,
        }
    };
    let drafts = stream::iter(destination.store.drafts(&folder).await?).map(Ok);
    let staged = destination.store.list(&folder, Depth::Recursive).chain(drafts);
    staged.try_for_each_concurrent(32, delete).await?;
    destination.store.prune(&(destination.folder() + STAGING_FOLDER)).await
}

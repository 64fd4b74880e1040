//! Starts a job afresh.

use bucketline_checkpoint::{Checkpoint, Claim, Shared, Snapshot};
use bucketline_core::{Error, ErrorKind, Result};
use bucketline_store::Place;
use serde::de::IgnoredAny;

use crate::{ShardsOverview, inspect::snapshot, job::Saved};

/// Makes the job at `place` forget all that it has read. It works on corrupt state too, and
/// refuses while a committed write may be unpublished, unless `force` gives that write up.
pub async fn reset(place: &Place, force: bool) -> Result<()> {
    let shared = Shared::new(place);
    let members: Vec<_> = shared.members().await?.into_iter().map(|i| shared.member(i)).collect();
    match ShardsOverview::read(place).await {
        Ok(None) => match check_reset(place, force).await {
            Err(error) if error.kind() == ErrorKind::NotFound && !members.is_empty() => {}
            checked => checked?,
        },
        Err(error) if error.kind() != ErrorKind::Corrupt => return Err(error),
        _ => {}
    }
    // No shard forgets anything unless all can.
    for member in &members {
        check_reset(member, force).await?;
        check_idle(member).await?;
    }
    for place in members.iter().chain([place]) {
        Checkpoint::<()>::reset(place).await?;
    }
    Ok(())
}

/// Fails if a live process owns the checkpoint at `place`.
async fn check_idle(place: &Place) -> Result<()> {
    let Ok(Some(Snapshot::<IgnoredAny> { owned: true, purpose, .. })) = Snapshot::read(place).await
    else {
        return Ok(());
    };
    let claim = Claim::new(purpose.unwrap_or_default());
    Checkpoint::<serde_json::Value>::acquire(place, &claim).await?.0.release().await
}

async fn check_reset(place: &Place, force: bool) -> Result<()> {
    match snapshot::<IgnoredAny>(place).await {
        Ok(Snapshot { payload: Some(Saved { pending: Some(_), .. }), .. }) if !force => {
            return Err(Error::conflict(format!(
                "{} holds a committed write that may not be published yet: run the job once to \
                 finish it, or pass --force",
                place.uri()
            )));
        }
        Err(error) if error.kind() != ErrorKind::Corrupt => return Err(error),
        _ => {}
    }
    Ok(())
}

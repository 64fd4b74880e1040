//! Hands records to a consumer that cannot commit, such as standard output.

use std::{pin::pin, time::Duration};

use bucketline_core::Result;
use bucketline_schema::Chunk;
use tokio::time::{Instant, timeout_at};

use crate::{
    Rejecting, Shards, Source, State, Step,
    job::Job,
    rejects::{Rejects, Score},
};

/// How long after records were delivered their position is saved.
const SAVE_AFTER: Duration = Duration::from_secs(5);

/// Gives each chunk of `source` to `deliver`, until the source ends or `stop` resolves.
///
/// With `state`, a position is saved only once `deliver` has returned for all records before it.
/// So none is skipped, but a crash repeats some.
pub async fn drain<S: Source>(
    source: &mut S,
    state: Option<&State>,
    rejecting: Option<&Rejecting>,
    stop: impl Future<Output = ()>,
    deliver: impl AsyncFnMut(Chunk) -> Result<()>,
) -> Result<()> {
    let Some(state) = state else { return pour(source, None, rejecting, stop, deliver).await };
    let (state, _) = Shards::enter(source, state, None).await?;
    let (mut job, saved) = Job::acquire(&state).await?;
    let outcome = async {
        if job.resume(source, saved).await?.unfinished {
            job.settle(source, None).await?;
        }
        pour(source, Some(&mut job), rejecting, stop, deliver).await
    };
    let outcome = outcome.await;
    job.release(outcome).await
}

async fn pour<S: Source>(
    source: &mut S,
    mut job: Option<&mut Job<S>>,
    rejecting: Option<&Rejecting>,
    stop: impl Future<Output = ()>,
    mut deliver: impl AsyncFnMut(Chunk) -> Result<()>,
) -> Result<()> {
    let mut stop = pin!(stop);
    let mut rejects = Rejects::new(rejecting, &Default::default(), Score::default());
    let mut due: Option<Instant> = None;
    loop {
        let next = async {
            match due.filter(|_| job.is_some()) {
                Some(due) if due <= Instant::now() => Ok(Step::Commit),
                Some(due) => {
                    timeout_at(due, source.next(usize::MAX)).await.unwrap_or(Ok(Step::Commit))
                }
                None => source.next(usize::MAX).await,
            }
        };
        let step = tokio::select! {
            biased;
            () = &mut stop => Step::End,
            step = next => step?,
        };
        let (chunk, rejected) = match step {
            Step::Records(_, chunk) => (Some(chunk), Vec::new()),
            Step::Sifted(_, chunk, rejected) => (chunk, rejected),
            Step::Complete(_) => continue,
            Step::End if due.is_none() && job.is_some() => return Ok(()),
            Step::Commit if job.is_none() => continue,
            Step::Commit | Step::End => {
                rejects.check_budget()?;
                if let (Some(prepared), Some(to)) = (rejects.prepare().await?, rejecting) {
                    prepared.commit(&to.place).await?;
                }
                match &mut job {
                    Some(job) => {
                        job.commit(source, None, None).await?;
                        job.settle(source, None).await?;
                    }
                    None => {
                        source.position();
                        source.acknowledge().await?;
                    }
                }
                crate::commits::count(None);
                if matches!(step, Step::End) {
                    return Ok(());
                }
                due = None;
                continue;
            }
        };
        rejects.add(&rejected).await?;
        if let Some(chunk) = chunk {
            rejects.score.good_rows += chunk.rows() as u64;
            deliver(chunk).await?;
        }
        due.get_or_insert_with(|| Instant::now() + SAVE_AFTER);
    }
}

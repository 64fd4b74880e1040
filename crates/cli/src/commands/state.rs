use bucketline::{
    Location,
    executor::IfExists,
    pipeline::{self, Inspection, Overview, ShardsOverview},
    store::Place,
};
use clap::Subcommand;
use serde::Serialize;

use super::Context;
use crate::{
    exit::Done,
    ui::{facts::print, out},
};

#[derive(Subcommand)]
pub enum State {
    /// Say what the job is and where it stands
    Show {
        /// The job's --state
        location: Location,
    },
    /// Say why an object was read, skipped or parked
    Explain {
        /// The job's --state. It is left out if --state is given
        location: Location,
        /// The object
        #[arg(required_unless_present = "state", conflicts_with = "state")]
        object: Option<Location>,
        /// The job's --state, in place of LOCATION
        #[arg(long, value_name = "LOCATION")]
        state: Option<Location>,
    },
    /// Try parked after-read actions again, or have a rejected object read again
    Retry {
        /// The job's --state
        location: Location,
        /// Only this object
        object: Option<Location>,
        /// What to do if a target is still taken [default: what the action said]
        #[arg(long, value_name = "fail|overwrite|rename")]
        if_exists: Option<IfExists>,
    },
    /// Forget all that was read, so that the next run reads and writes it again
    Reset {
        /// The job's --state
        location: Location,
        /// Also give up a committed write that is not published yet
        #[arg(long)]
        force: bool,
    },
}

impl State {
    pub async fn execute(self, context: &Context) -> anyhow::Result<Done> {
        match self {
            Self::Show { location } => {
                let place = context.open(&location)?;
                let each = overviews(&place).await?;
                match ShardsOverview::read(&place).await? {
                    Some(common) if context.common.json => out::json(&Sharded { common, each })?,
                    common => {
                        common.iter().try_for_each(|common| print(context, common))?;
                        each.iter().try_for_each(|overview| print(context, overview))?;
                    }
                }
            }
            Self::Explain { location, object, state } => {
                let (location, object) = match state {
                    Some(state) => (state, location),
                    None => (location, object.expect("it is required without --state")),
                };
                let (place, object) = (context.open(&location)?, context.open(&object)?);
                for place in pipeline::checkpoints(&place, Some(&object)).await? {
                    let state = Inspection::read(&place).await?;
                    print(context, &state.explain(&context.connector, &object).await?)?;
                }
            }
            Self::Retry { location, object, .. } if context.common.dry_run => {
                let object = object.map(|object| context.open(&object)).transpose()?;
                for place in
                    pipeline::checkpoints(&context.open(&location)?, object.as_ref()).await?
                {
                    let parked = Inspection::read(&place).await?.parked(object.as_ref());
                    parked.iter().for_each(|reason| tracing::info!("would retry: {reason}"));
                }
            }
            Self::Retry { location, object, if_exists } => {
                let object = object.map(|object| context.open(&object)).transpose()?;
                let place = context.open(&location)?;
                let retried =
                    pipeline::retry(&context.connector, &place, object.as_ref(), if_exists).await?;
                print(context, &retried)?;
                if retried.actions_done + retried.actions_parked == 0 && !retried.reopened {
                    tracing::info!(
                        "there is no parked action and no rejected object to retry. A rejected \
                         record is not read again: correct it, and send it in a new object"
                    );
                }
                return Ok(Done::remarkable_if(retried.actions_parked > 0));
            }
            Self::Reset { location, .. } if context.common.dry_run => {
                let each = overviews(&context.open(&location)?).await?;
                let objects: u64 = each.iter().map(|overview| overview.objects).sum();
                tracing::info!("would forget {objects} objects");
            }
            Self::Reset { location, force } => {
                pipeline::reset(&context.open(&location)?, force).await?;
                tracing::info!("the next run with this state reads everything again");
            }
        }
        Ok(Done::Clean)
    }
}

#[derive(Serialize)]
struct Sharded {
    #[serde(flatten)]
    common: ShardsOverview,
    each: Vec<Overview>,
}

/// That of the job at `place`, or of each of its shards.
async fn overviews(place: &Place) -> bucketline::Result<Vec<Overview>> {
    let mut each = Vec::new();
    for place in pipeline::checkpoints(place, None).await? {
        each.push(Inspection::read(&place).await?.overview().await?);
    }
    Ok(each)
}

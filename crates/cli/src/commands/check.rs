use anyhow::ensure;
use bucketline::{
    Location,
    store::{Ability, Trial, try_abilities},
};
use clap::{Args, ValueEnum};
use serde_json::json;

use super::Context;
use crate::{exit::Done, ui::out};

#[derive(Args)]
pub struct Check {
    /// A bucket, a prefix or a local folder
    #[arg(value_name = "URL")]
    location: Location,
    /// Fail unless this is permitted [default: fail only if neither reading nor writing is]
    #[arg(long = "for", value_name = "USE", value_delimiter = ',', ignore_case = true)]
    uses: Vec<Use>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Use {
    /// As a source
    Read,
    /// As the destination of a run without state
    Write,
    /// As --state, or as the destination of a run with state or --run-id
    State,
}

impl Use {
    fn needs(self) -> &'static [Ability] {
        match self {
            Self::Read => &[Ability::List, Ability::Get],
            Self::Write => &[Ability::Create],
            Self::State => &[Ability::List, Ability::Get, Ability::Create, Ability::Delete],
        }
    }

    fn lacks(self, trials: &[Trial]) -> Vec<&'static str> {
        let refused = trials.iter().filter(|trial| trial.refusal.is_some());
        refused
            .filter(|t| self.needs().contains(&t.ability))
            .map(|t| t.ability.permission())
            .collect()
    }
}

impl Check {
    pub async fn execute(self, context: &Context) -> anyhow::Result<Done> {
        let place = context.open(&self.location)?;
        let identity = match place.store.bucket() {
            Some(_) => context.connector.identity()?,
            None => "the local user".into(),
        };
        tracing::info!("checking {} as {identity}", place.uri());
        let probe = place.store.probe().await?;
        let trials = try_abilities(&place, context.common.dry_run).await?;
        if context.common.json {
            let permitted =
                trials.iter().map(|t| (t.ability.permission().into(), t.refusal.is_none().into()));
            out::json(&json!({
                "uri": place.uri(),
                "identity": identity,
                "location": probe.location,
                "storage_class": probe.storage_class,
                "permissions": serde_json::Map::from_iter(permitted),
            }))?;
        } else {
            out::line(format_args!("identity: {identity}"))?;
            if let (Some(location), Some(class)) = (&probe.location, &probe.storage_class) {
                out::line(format_args!("bucket: in {location}, {class}"))?;
            }
            for Trial { ability, refusal } in &trials {
                let verdict = if refusal.is_some() { "not permitted" } else { "permitted" };
                out::line(format_args!("{}: {verdict}", ability.permission()))?;
            }
        }
        let lacks = |uses: &[Use]| uses.iter().flat_map(|u| u.lacks(&trials)).collect::<Vec<_>>();
        let is_useless = [Use::Read, Use::Write].iter().all(|u| !u.lacks(&trials).is_empty());
        let missing = if self.uses.is_empty() && is_useless {
            lacks(&[Use::Read, Use::Write])
        } else {
            lacks(&self.uses)
        };
        let cause = trials.iter().find_map(|trial| trial.refusal.as_ref()).map(ToString::to_string);
        ensure!(
            missing.is_empty(),
            "{identity} lacks {}: {}",
            missing.join(", "),
            cause.unwrap_or_default()
        );
        Ok(Done::Clean)
    }
}

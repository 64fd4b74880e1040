use anyhow::bail;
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

    fn lacks(self, trial: &Trial) -> bool {
        trial.refusal.is_some() && self.needs().contains(&trial.ability)
    }
}

impl Check {
    pub async fn execute(self, context: &Context) -> anyhow::Result<Done> {
        let place = context.open(&self.location)?;
        let identity = match place.store.bucket() {
            Some(_) => context.connector.identity()?,
            None => "the local user".into(),
        };
        let name = |ability: Ability| match place.store.bucket() {
            Some(_) => ability.permission(),
            None => ability.permission().trim_start_matches("storage.objects."),
        };
        tracing::info!("checking {} as {identity}", place.uri());
        let probe = place.store.probe().await?;
        let trials = try_abilities(&place, context.common.dry_run).await?;
        if context.common.json {
            let permitted =
                trials.iter().map(|t| (name(t.ability).into(), t.refusal.is_none().into()));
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
                out::line(format_args!("{}: {verdict}", name(*ability)))?;
            }
        }
        let either = [Use::Read, Use::Write];
        let is_useless = either.iter().all(|u| trials.iter().any(|trial| u.lacks(trial)));
        let uses = if self.uses.is_empty() && is_useless { &either[..] } else { &self.uses };
        let lacking = trials.iter().filter(|trial| uses.iter().any(|u| u.lacks(trial)));
        if let Some(cause) = lacking.clone().find_map(|trial| trial.refusal.as_ref()) {
            let permissions: Vec<_> = lacking.map(|trial| name(trial.ability)).collect();
            bail!("{identity} lacks {}: {cause}", permissions.join(", "));
        }
        Ok(Done::Clean)
    }
}

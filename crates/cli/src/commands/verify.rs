use anyhow::ensure;
use bucketline::{
    Location,
    manifest::{self, Runs},
    pipeline::verify_deep,
};
use clap::Args;

use super::Context;
use crate::{
    exit::Done,
    ui::{out, words::count},
};

#[derive(Args)]
pub struct Verify {
    /// The destination of earlier runs
    #[arg(value_name = "DST")]
    destination: Location,
    /// Only this run
    #[arg(long, value_name = "ID|latest")]
    run: Option<Runs>,
    /// Also read every object, checking its bytes and counting its records
    #[arg(long)]
    deep: bool,
}

impl Verify {
    pub async fn execute(self, context: &Context) -> anyhow::Result<Done> {
        let (root, runs) = (context.open(&self.destination)?, self.run.unwrap_or_default());
        let report = match self.deep {
            true => verify_deep(&root, &runs).await?,
            false => manifest::verify(&root, &runs).await?,
        };
        if context.common.json {
            out::json(&report)?;
        } else {
            report.missing.iter().try_for_each(|uri| out::line(format_args!("missing {uri}")))?;
            for altered in &report.altered {
                out::line(format_args!("altered {}: {}", altered.uri, altered.reason))?;
            }
            report.unlisted.iter().try_for_each(|uri| out::line(format_args!("unlisted {uri}")))?;
        }
        for uri in &report.unchecked {
            tracing::warn!("{uri} was moved out of this store, and is not checked");
        }
        let (missing, altered, unlisted) =
            (report.missing.len(), report.altered.len(), report.unlisted.len());
        ensure!(
            report.is_clean(),
            "{} does not match its manifests: {missing} missing, {altered} altered, {unlisted} unlisted",
            root.uri()
        );
        ensure!(report.manifests > 0, "there is no manifest to check in {}", root.uri());
        tracing::info!(
            "all is as committed: {} in {}, by {}",
            count(report.rows, "record"),
            count(report.objects, "object"),
            count(report.manifests, "manifest")
        );
        Ok(Done::Clean)
    }
}

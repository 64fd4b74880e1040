use std::time::Duration;

use anyhow::{Context as _, bail};
use bucketline::{
    Location,
    manifest::{self, Committed},
    store::Place,
};
use clap::Args;

use super::Context;
use crate::{
    args::units,
    exit::Done,
    ui::{out, table},
};

#[derive(Args)]
pub struct Runs {
    /// The destination of earlier runs
    #[arg(value_name = "DST")]
    destination: Location,
    /// Only this run
    #[arg(long, value_name = "ID|latest")]
    run: Option<manifest::Runs>,
    /// Print the URIs of the objects, one a line
    #[arg(long)]
    uris: bool,
    /// Wait until there is a committed write, of --run if that is given
    #[arg(long)]
    wait: bool,
    /// Give up waiting after this long
    #[arg(long, value_name = "TIME", value_parser = units::duration, requires = "wait")]
    timeout: Option<Duration>,
    /// How often to look while waiting
    #[arg(long, value_name = "TIME", value_parser = units::positive_duration, default_value = "1s")]
    poll: Duration,
}

impl Runs {
    pub async fn execute(self, context: &Context) -> anyhow::Result<Done> {
        let root = context.open(&self.destination)?;
        let writes = tokio::time::timeout(self.timeout.unwrap_or(Duration::MAX), self.list(&root))
            .await
            .ok()
            .with_context(|| {
                format!("nothing was committed to {} before --timeout", root.uri())
            })??;
        if writes.is_empty() {
            match self.run {
                Some(_) => bail!("--run names no committed run in {}", root.uri()),
                None => tracing::info!("nothing is committed in {}", root.uri()),
            }
        } else if self.uris {
            let mut entries = writes.iter().flat_map(|write| &write.manifest.resources);
            entries.try_for_each(|entry| out::line(&entry.uri))?;
        } else if context.common.json {
            writes.iter().try_for_each(out::json)?;
        } else {
            let header = ["run", "committed", "objects", "rows", "bytes", "manifest"];
            out::line(table::plain(header, writes.iter().map(row)))?;
        }
        Ok(Done::Clean)
    }

    async fn list(&self, root: &Place) -> bucketline::Result<Vec<Committed>> {
        loop {
            let writes = manifest::list(root, &self.run.clone().unwrap_or_default()).await?;
            if !(self.wait && writes.is_empty()) {
                return Ok(writes);
            }
            tokio::time::sleep(self.poll).await;
        }
    }
}

fn row(Committed { uri, time, manifest, .. }: &Committed) -> [String; 6] {
    [
        manifest.run.clone(),
        format!("{time:.0}"),
        manifest.resources.len().to_string(),
        manifest.rows().to_string(),
        manifest.bytes().to_string(),
        uri.clone(),
    ]
}

use bucketline::{Location, pipeline::leftovers};
use clap::Args;
use jiff::Timestamp;
use serde_json::json;

use super::Context;
use crate::{
    exit::Done,
    ui::{out, words},
};

#[derive(Args)]
pub struct Gc {
    /// The destination of earlier runs
    #[arg(value_name = "DST")]
    destination: Location,
    /// Remove what is shown
    #[arg(long)]
    delete: bool,
}

impl Gc {
    pub async fn execute(self, context: &Context) -> anyhow::Result<Done> {
        let root = context.open(&self.destination)?;
        let delete = self.delete && !context.common.dry_run;
        let found = leftovers(&root, Timestamp::now()).await?;
        for object in &found {
            if delete {
                root.store.delete_if_live(&object.name, object.generation).await?;
            }
            let uri = root.store.uri(&object.name);
            if context.common.json {
                out::json(
                    &json!({"uri": uri, "size": object.size, "created": object.created, "deleted": delete}),
                )?;
            } else {
                out::line(uri)?;
            }
        }
        let what = words::objects(found.len() as u64, found.iter().map(|object| object.size).sum());
        match (found.is_empty(), delete) {
            (true, _) => {
                tracing::info!("no failed write has left anything that is older than a day")
            }
            (false, true) => tracing::info!("removed {what}"),
            (false, false) => tracing::info!("--delete would remove {what}"),
        }
        Ok(Done::Clean)
    }
}

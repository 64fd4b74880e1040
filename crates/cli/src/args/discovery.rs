use std::{path::PathBuf, sync::Arc, time::Duration};

use bucketline::{
    Error, Result,
    pipeline::{Following, OnChange},
    reader::{AuditLog, Download, Feed, PubSub, Shard},
    store::{Connector, Place},
};
use clap::{Args, ValueEnum};

use super::units;

#[derive(Args, Clone)]
#[command(next_help_heading = "Finding and fetching")]
pub struct Discovery {
    /// Keep running, and read objects as they come
    #[arg(long)]
    pub watch: bool,
    /// How often to look. The wait grows while nothing comes, to at most 12 times this
    #[arg(long, value_name = "TIME", value_parser = units::positive_duration, default_value = "5s")]
    pub poll: Duration,
    /// What a new generation of an object that was read means
    #[arg(long, value_name = "reread|ignore|fail|always", default_value = "reread")]
    pub on_change: OnChange,
    /// Fail if there is no object to read
    #[arg(long, conflicts_with = "watch")]
    pub fail_if_empty: bool,
    /// How new objects are found
    #[arg(long, ignore_case = true, default_value = "list")]
    discover: Discover,
    /// The Pub/Sub subscription to the bucket's notifications; {shard} stands for the shard's number
    #[arg(long, value_name = "projects/P/subscriptions/S")]
    subscription: Option<String>,
    /// How often a full listing backs up the audit log or Pub/Sub
    #[arg(long, value_name = "TIME", value_parser = units::positive_duration, default_value = "24h")]
    relist: Duration,
    /// Another server for Cloud Logging [default: --endpoint, if that is plain HTTP]
    #[arg(long, value_name = "URL")]
    logging_endpoint: Option<String>,
    /// Another server for Pub/Sub [default: $PUBSUB_EMULATOR_HOST, else --endpoint, if that is plain HTTP]
    #[arg(long, value_name = "URL")]
    pubsub_endpoint: Option<String>,
    /// How large objects are fetched
    #[arg(long, ignore_case = true, default_value = "stream")]
    fetch: Fetch,
    /// Where downloads go [default: the system's temporary folder]
    #[arg(long, value_name = "DIR")]
    download_dir: Option<PathBuf>,
    /// The most disk that downloads take
    #[arg(long, value_name = "SIZE", value_parser = units::size, default_value = "10GB")]
    download_limit: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Discover {
    /// List the source at each poll
    List,
    /// Ask Cloud Audit Logs
    AuditLog,
    /// Pull from --subscription
    Pubsub,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Fetch {
    /// Decode the bytes as they come
    Stream,
    /// Copy each to disk first
    Download,
}

impl Discovery {
    pub fn download(&self) -> Option<Download> {
        let folder = self.download_dir.clone().unwrap_or_else(std::env::temp_dir);
        (self.fetch == Fetch::Download).then_some(Download { folder, limit: self.download_limit })
    }

    pub fn following(
        &self,
        connector: &Connector,
        sources: &[Place],
        shard: Option<Shard>,
    ) -> Result<Option<Following>> {
        let feed: Arc<dyn Feed> = match (self.discover, &self.subscription) {
            (Discover::List, None) => return Ok(None),
            (Discover::List | Discover::AuditLog, Some(_)) | (Discover::Pubsub, None) => {
                return Err(Error::config("--discover pubsub and --subscription go together"));
            }
            _ if sources.is_empty()
                || sources.iter().any(|place| place.store.bucket().is_none()) =>
            {
                return Err(Error::config(
                    "--discover needs sources in a bucket: only GCS has feeds",
                ));
            }
            (Discover::AuditLog, None) => {
                Arc::new(AuditLog::new(connector, self.logging_endpoint.as_deref(), sources)?)
            }
            (Discover::Pubsub, Some(subscription)) => {
                let subscription = &own_subscription(subscription, shard)?;
                Arc::new(PubSub::new(connector, self.pubsub_endpoint.as_deref(), subscription)?)
            }
        };
        Ok(Some(Following { feed, relist: self.relist }))
    }
}

/// Pub/Sub gives a message to only one reader of a subscription, which may be the wrong shard.
fn own_subscription(pattern: &str, shard: Option<Shard>) -> Result<String> {
    const NUMBER: &str = "{shard}";
    if shard.is_some() && !pattern.contains(NUMBER) {
        return Err(Error::config(format!(
            "each shard needs its own subscription, or it would acknowledge the messages of the \
             others: put {NUMBER} in --subscription, where the shard's number goes"
        )));
    }
    Ok(pattern.replace(NUMBER, &shard.map_or(0, Shard::index).to_string()))
}

#[cfg(test)]
#[test]
fn each_shard_pulls_from_the_subscription_with_its_number() {
    let own = own_subscription("projects/p/subscriptions/s-{shard}", "2/4".parse().ok());
    assert_eq!(own.unwrap(), "projects/p/subscriptions/s-2");
}

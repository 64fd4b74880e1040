//! Pub/Sub notifications as a feed.

use std::{
    collections::HashMap,
    pin::pin,
    sync::{Arc, Mutex, MutexGuard, Once, Weak},
    time::Duration,
};

use async_trait::async_trait;
use bucketline_core::{Error, Result};
use bucketline_store::{Connector, Service};
use jiff::Timestamp;
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::{Feed, Hint, News};

const PERMISSION: &str = "pubsub.subscriptions.consume";
/// The most messages in a pull, and the most ids in any other call.
const PAGE: usize = 1000;
/// A pull waits for messages. One that has none by then counts as empty.
const PULL_WAIT: Duration = Duration::from_secs(10);
/// Messages are held for this many seconds at a time, so they return soon after a crash.
const HOLD_SECONDS: u64 = 20;
/// Inside the shortest deadline that a subscription can have.
const HOLD_EVERY: Duration = Duration::from_secs(5);

/// Pulls a bucket's notifications from a subscription that only this job uses.
#[derive(Debug)]
pub struct PubSub {
    subscription: Arc<Subscription>,
    connector: Connector,
    holding: Once,
}

#[derive(Debug)]
struct Subscription {
    service: Service,
    name: String,
    /// The latest ack id of each message that is pulled and not acknowledged.
    held: Mutex<HashMap<String, String>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pulled {
    #[serde(default)]
    received_messages: Vec<Received>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Received {
    ack_id: String,
    message: Message,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    message_id: String,
    #[serde(default)]
    attributes: HashMap<String, String>,
}

impl Message {
    /// A change of metadata counts too, as it can make an object match a tag.
    fn hint(&self) -> Option<Hint> {
        let get = |key| self.attributes.get(key).map(String::as_str);
        let is_live = matches!(get("eventType")?, "OBJECT_FINALIZE" | "OBJECT_METADATA_UPDATE");
        is_live.then_some(Hint::new(Some(get("bucketId")?), get("objectId")?))
    }
}

impl PubSub {
    /// Pulls from `projects/P/subscriptions/S`, or from `S` in the connection's project. This
    /// sends no request.
    pub fn new(connector: &Connector, endpoint: Option<&str>, subscription: &str) -> Result<Self> {
        let (project, id) = match subscription.split('/').collect::<Vec<_>>()[..] {
            ["projects", project, "subscriptions", id] => (project, id),
            [id] => (connector.project().unwrap_or_default(), id),
            _ => ("", ""),
        };
        let is_id = |id: &str| {
            id.starts_with(|c: char| c.is_ascii_alphanumeric())
                && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_.~+:".contains(c))
        };
        if !is_id(project) || !is_id(id) {
            return Err(Error::config(
                "--subscription is written projects/P/subscriptions/S, or S with --project",
            ));
        }
        let subscription = Subscription {
            service: connector.service("pubsub", endpoint)?,
            name: format!("projects/{project}/subscriptions/{id}"),
            held: Mutex::default(),
        };
        Ok(Self {
            subscription: subscription.into(),
            connector: connector.clone(),
            holding: Once::new(),
        })
    }
}

impl Subscription {
    fn held(&self) -> MutexGuard<'_, HashMap<String, String>> {
        self.held.lock().expect("nothing panics with the lock held")
    }

    async fn call<T: DeserializeOwned>(&self, verb: &str, body: &Value) -> Result<T> {
        let reply = self.service.post(&format!("v1/{}:{verb}", self.name), body, PERMISSION).await;
        reply.map_err(|error| error.context(&self.name))
    }

    async fn tell(&self, verb: &str, ids: Vec<String>, mut body: Value) -> Result<()> {
        for ids in ids.chunks(PAGE) {
            body["ackIds"] = json!(ids);
            self.call::<IgnoredAny>(verb, &body).await?;
        }
        Ok(())
    }
}

/// Keeps the held messages from being delivered again. If that fails they are, which does no harm.
async fn hold(subscription: Weak<Subscription>) {
    loop {
        sleep(HOLD_EVERY).await;
        let Some(subscription) = subscription.upgrade() else { return };
        let ids = subscription.held().values().cloned().collect();
        let deadline = json!({ "ackDeadlineSeconds": HOLD_SECONDS });
        if let Err(error) = subscription.tell("modifyAckDeadline", ids, deadline).await {
            tracing::warn!("could not extend the deadline of pulled messages: {error}");
        }
    }
}

#[async_trait]
impl Feed for PubSub {
    async fn poll(&self, _: Timestamp) -> Result<News> {
        let subscription = &self.subscription;
        self.holding.call_once(|| drop(tokio::spawn(hold(Arc::downgrade(subscription)))));
        let body = json!({ "maxMessages": PAGE });
        let mut pull = pin!(subscription.call::<Pulled>("pull", &body));
        let retries = self.connector.retries();
        let pulled = match timeout(PULL_WAIT, &mut pull).await {
            Ok(pulled) => pulled?,
            // A pull that keeps failing must not pass for an empty one.
            Err(_) if self.connector.retries() > retries => pull.await?,
            Err(_) => Pulled::default(),
        };
        let (mut hints, mut receipts) = (Vec::new(), Vec::new());
        for Received { ack_id, message } in pulled.received_messages {
            if subscription.held().insert(message.message_id.clone(), ack_id).is_none() {
                hints.extend(message.hint());
                receipts.push(message.message_id);
            }
        }
        Ok(News { hints, more: !receipts.is_empty(), receipts, until: Timestamp::now() })
    }

    async fn acknowledge(&self, receipts: Vec<String>) -> Result<()> {
        let subscription = &self.subscription;
        let ids = receipts.iter().filter_map(|id| subscription.held().remove(id)).collect();
        subscription.tell("acknowledge", ids, json!({})).await
    }
}

//! Cloud Audit Logs as a feed.

use std::{collections::HashMap, time::Duration};

use async_trait::async_trait;
use bucketline_core::{Error, Result};
use bucketline_store::{Connector, Place, Service};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::json;
use tokio::{
    sync::Mutex,
    time::{Instant, sleep_until},
};

use super::{Feed, Hint, News};

/// Each poll reaches this far back before the last, for entries that arrive late.
const OVERLAP: SignedDuration = SignedDuration::from_mins(10);
/// A project gets 60 calls a minute, and that cannot be raised.
const CALL_GAP: Duration = Duration::from_millis(1050);

/// Follows a project's Data Access log, in which `DATA_WRITE` must be turned on for Cloud Storage.
#[derive(Debug)]
pub struct AuditLog {
    service: Service,
    project: String,
    filter: String,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    next_call: Instant,
    /// The entries inside the overlap that were already passed on.
    told: HashMap<(String, String), Timestamp>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    #[serde(default)]
    entries: Vec<Entry>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    insert_id: String,
    timestamp: Timestamp,
    proto_payload: Payload,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload {
    #[serde(default)]
    resource_name: String,
}

impl AuditLog {
    /// Follows the buckets of `sources` in the connection's project. This sends no request.
    pub fn new(connector: &Connector, endpoint: Option<&str>, sources: &[Place]) -> Result<Self> {
        let project = connector.project().ok_or_else(|| {
            Error::config("--discover audit-log needs --project: the one that owns the bucket")
        })?;
        Ok(Self {
            service: connector.service("logging", endpoint)?,
            filter: filter(project, sources),
            project: project.into(),
            state: Mutex::new(State { next_call: Instant::now(), told: HashMap::new() }),
        })
    }
}

/// What all wanted entries have in common. The finders drop what else it lets through.
fn filter(project: &str, sources: &[Place]) -> String {
    let quoted = |text: &str| json!(text).to_string();
    let log = format!("projects/{project}/logs/cloudaudit.googleapis.com%2Fdata_access");
    let mut terms = vec![
        format!("logName={}", quoted(&log)),
        r#"resource.type="gcs_bucket""#.into(),
        r#"protoPayload.methodName="storage.objects.create""#.into(),
    ];
    if let Some(bucket) = sources.first().and_then(|source| source.store.bucket())
        && sources.iter().all(|source| source.store.bucket() == Some(bucket))
    {
        terms.push(format!("resource.labels.bucket_name={}", quoted(bucket)));
        if let [source] = sources {
            let objects = format!("projects/_/buckets/{bucket}/objects/{}", source.name);
            terms.push(format!("protoPayload.resourceName:{}", quoted(&objects)));
        }
    }
    terms.join(" AND ")
}

#[async_trait]
impl Feed for AuditLog {
    async fn poll(&self, since: Timestamp) -> Result<News> {
        let mut state = self.state.lock().await;
        let (from, until) = (since - OVERLAP, Timestamp::now());
        state.told.retain(|_, time| *time >= from);
        let mut query = json!({
            "resourceNames": [format!("projects/{}", self.project)],
            "filter": format!(r#"{} AND timestamp>="{from}""#, self.filter),
            "orderBy": "timestamp asc",
            "pageSize": 1000,
        });
        let mut hints = Vec::new();
        loop {
            sleep_until(state.next_call).await;
            let page =
                self.service.post("v2/entries:list", &query, "logging.privateLogEntries.list");
            let page: Page = page.await.map_err(|error| error.context("reading the audit log"))?;
            state.next_call = Instant::now() + CALL_GAP;
            for Entry { insert_id, timestamp, proto_payload: Payload { resource_name } } in
                page.entries
            {
                let hint = resource_name
                    .strip_prefix("projects/_/buckets/")
                    .and_then(|rest| rest.split_once("/objects/"))
                    .map(|(bucket, name)| Hint::new(Some(bucket), name));
                if state.told.insert((insert_id, resource_name), timestamp).is_none() {
                    hints.extend(hint);
                }
            }
            // An empty page can still have a token.
            match page.next_page_token.filter(|token| !token.is_empty()) {
                Some(token) => query["pageToken"] = token.into(),
                None => return Ok(News { hints, receipts: Vec::new(), until, more: false }),
            }
        }
    }

    async fn acknowledge(&self, _: Vec<String>) -> Result<()> {
        Ok(())
    }
}

use std::{
    collections::{BTreeMap, HashSet, VecDeque},
    ops::Bound,
    time::Duration,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Change, filter::Filter};
use crate::{
    Object, PRINCIPAL, PROJECT,
    clock::later,
    state::State,
    wire::{Call, Outcome, Refusal, Reply, page_token},
};

const DEFAULT_PAGE: usize = 50;
const MAX_PAGE: usize = 1000;

/// An entry's timestamp and `insertId`, by which entries sort.
type Key = (Timestamp, u64);

pub(crate) struct AuditLog {
    pub buckets: HashSet<String>,
    pub delay: Duration,
    pub quota: usize,
    calls: VecDeque<Timestamp>,
    /// Each entry, and when it becomes visible.
    entries: BTreeMap<Key, (Timestamp, Value)>,
}

impl Default for AuditLog {
    fn default() -> Self {
        Self {
            buckets: HashSet::new(),
            delay: Duration::ZERO,
            quota: 60,
            calls: VecDeque::new(),
            entries: BTreeMap::new(),
        }
    }
}

impl AuditLog {
    fn charge(&mut self, now: Timestamp) -> Outcome<()> {
        self.calls.retain(|call| now < later(*call, Duration::from_secs(60)));
        if self.calls.len() >= self.quota {
            let message =
                "Quota exceeded for 'Read requests per minute' of logging.googleapis.com.";
            return Err(Refusal::new(429, "rateLimitExceeded", message));
        }
        self.calls.push_back(now);
        Ok(())
    }

    fn after(&self, key: Option<Key>, descending: bool) -> impl Iterator<Item = Stored<'_>> {
        let from = key.map_or(Bound::Unbounded, Bound::Excluded);
        let range = if descending { (Bound::Unbounded, from) } else { (from, Bound::Unbounded) };
        let mut entries = self.entries.range(range);
        std::iter::from_fn(move || if descending { entries.next_back() } else { entries.next() })
    }
}

type Stored<'a> = (&'a Key, &'a (Timestamp, Value));

pub(super) fn record(state: &mut State, object: &Object, change: Change) {
    let method = match change {
        _ if !state.audit_log.buckets.contains(&object.bucket) => return,
        Change::Removed { overwritten_by: Some(_) } => return,
        Change::Removed { .. } => "storage.objects.delete",
        Change::Created { .. } => "storage.objects.create",
        Change::Updated => "storage.objects.update",
    };
    let (now, id) = (state.clock.now(), state.next_id());
    let received = later(now, state.audit_log.delay);
    let Object { bucket, name, .. } = object;
    let entry = json!({
        "logName": format!("projects/{PROJECT}/logs/cloudaudit.googleapis.com%2Fdata_access"),
        "resource": {
            "type": "gcs_bucket",
            "labels": {"bucket_name": bucket, "project_id": PROJECT, "location": "us"},
        },
        "protoPayload": {
            "@type": "type.googleapis.com/google.cloud.audit.AuditLog",
            "serviceName": "storage.googleapis.com",
            "methodName": method,
            "resourceName": format!("projects/_/buckets/{bucket}/objects/{name}"),
            "authenticationInfo": {"principalEmail": PRINCIPAL},
            "status": {},
        },
        "severity": "INFO",
        "timestamp": now,
        "receiveTimestamp": received,
        "insertId": id.to_string(),
    });
    state.audit_log.entries.insert((now, id), (received, entry));
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ListRequest {
    resource_names: Vec<String>,
    filter: String,
    order_by: String,
    page_size: usize,
    page_token: Option<String>,
}

/// What a page token holds.
#[derive(Serialize, Deserialize)]
struct Cursor {
    query: u32,
    last: Option<Key>,
    after_empty_page: bool,
}

impl ListRequest {
    fn descending(&self) -> Outcome<bool> {
        match self.order_by.as_str() {
            "" | "timestamp" | "timestamp asc" => Ok(false),
            "timestamp desc" => Ok(true),
            other => Err(Refusal::invalid(format!("Invalid orderBy: '{other}'."))),
        }
    }

    fn cursor(&self) -> Outcome<Cursor> {
        let query = crc32c::crc32c(format!("{}\n{}", self.order_by, self.filter).as_bytes());
        let cursor = match self.page_token.as_deref() {
            None | Some("") => Cursor { query, last: None, after_empty_page: false },
            Some(token) => page_token::decode(token)?,
        };
        if cursor.query != query {
            return Err(Refusal::invalid("The page token belongs to another filter or order."));
        }
        Ok(cursor)
    }

    fn check(&self) -> Outcome<()> {
        if self.resource_names.is_empty() || self.page_size > MAX_PAGE {
            return Err(Refusal::invalid("Give resourceNames, and a pageSize of 1000 at most."));
        }
        match self.resource_names.iter().find(|name| **name != format!("projects/{PROJECT}")) {
            Some(name) => Err(Refusal::not_found(format!("{name} does not exist."))),
            None => Ok(()),
        }
    }
}

pub(crate) fn list(state: &mut State, call: &Call) -> Outcome {
    state.access.require("logging.logEntries.list", "", "")?;
    state.access.require("logging.privateLogEntries.list", "", "")?;
    let now = state.clock.now();
    state.audit_log.charge(now)?;
    let request: ListRequest = call.json()?;
    request.check()?;
    let (filter, descending) = (Filter::parse(&request.filter)?, request.descending()?);
    let cursor = request.cursor()?;
    if state.settings.empty_pages && !cursor.after_empty_page {
        let token = page_token::encode(&Cursor { after_empty_page: true, ..cursor })?;
        return Ok(Reply::json(&json!({"nextPageToken": token})));
    }
    let size = if request.page_size == 0 { DEFAULT_PAGE } else { request.page_size };
    let mut found = (state.audit_log.after(cursor.last, descending))
        .filter(|(_, (received, entry))| *received <= now && filter.matches(entry));
    let page: Vec<_> = found.by_ref().take(state.settings.page_size(size)).collect();
    let mut reply = json!({});
    if let Some((last, _)) = page.last() {
        reply["entries"] = page.iter().map(|(_, (_, entry))| entry.clone()).collect();
        if found.next().is_some() {
            let next = Cursor { last: Some(**last), after_empty_page: false, ..cursor };
            reply["nextPageToken"] = page_token::encode(&next)?.into();
        }
    }
    Ok(Reply::json(&reply))
}

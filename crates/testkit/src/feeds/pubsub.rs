use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use base64::prelude::*;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Change;
use crate::{
    Kind, Object,
    clock::later,
    state::State,
    storage::resource::Resource,
    wire::{Call, Outcome, Refusal, Reply},
};

const CONSUME: &str = "pubsub.subscriptions.consume";
const ACK_DEADLINE: Duration = Duration::from_secs(10);
const MAX_ACK_DEADLINE_SECONDS: u64 = 600;
const MAX_MESSAGES: usize = 1000;

#[derive(Default)]
pub(crate) struct PubSub {
    pub subscriptions: BTreeMap<String, Subscription>,
    pub duplicates: bool,
    last_id: u64,
}

impl PubSub {
    pub fn subscription(&mut self, name: &str) -> Outcome<&mut Subscription> {
        let missing = || Refusal::not_found(format!("Resource not found (resource={name})."));
        self.subscriptions.get_mut(name).ok_or_else(missing)
    }
}

#[derive(Default)]
pub(crate) struct Subscription {
    bucket: String,
    ready: VecDeque<Value>,
    /// Pulled messages by their ack id, each with its deadline.
    leased: BTreeMap<String, (Timestamp, Value)>,
    deliveries: u64,
}

impl Subscription {
    pub fn new(bucket: &str) -> Self {
        Self { bucket: bucket.into(), ..Self::default() }
    }

    pub fn unacknowledged(&self) -> usize {
        self.ready.len() + self.leased.len()
    }

    /// Queues overdue messages again, behind newer ones. Their ack ids stop working.
    pub fn reclaim(&mut self, now: Timestamp) {
        let overdue = self.leased.extract_if(.., |_, (deadline, _)| *deadline <= now);
        self.ready.extend(overdue.map(|(_, (_, message))| message));
    }

    fn lease(&mut self, deadline: Timestamp) -> Option<Value> {
        let message = self.ready.pop_front()?;
        self.deliveries += 1;
        let ack_id = format!("ack-{:012}", self.deliveries);
        let received = json!({"ackId": ack_id, "message": message});
        self.leased.insert(ack_id, (deadline, message));
        Some(received)
    }
}

pub(super) fn publish(state: &mut State, object: &Object, change: Change) {
    let PubSub { subscriptions, duplicates, last_id } = &mut state.pubsub;
    for subscription in subscriptions.values_mut().filter(|s| s.bucket == object.bucket) {
        let now = state.clock.now();
        let data = BASE64_STANDARD.encode(json!(Resource::new(object, &state.url)).to_string());
        for _ in 0..if *duplicates { 2 } else { 1 } {
            *last_id += 1;
            subscription.ready.push_back(json!({
                "data": data,
                "attributes": attributes(object, change, now),
                "messageId": last_id.to_string(),
                "publishTime": now,
            }));
        }
    }
}

fn attributes(object: &Object, change: Change, now: Timestamp) -> Value {
    let removal = if object.deleted.is_some() { "OBJECT_ARCHIVE" } else { "OBJECT_DELETE" };
    let (event, other) = match change {
        Change::Created { overwrote } => {
            ("OBJECT_FINALIZE", Some("overwroteGeneration").zip(overwrote))
        }
        Change::Updated => ("OBJECT_METADATA_UPDATE", None),
        Change::Removed { overwritten_by } => {
            (removal, Some("overwrittenByGeneration").zip(overwritten_by))
        }
    };
    let mut attributes = json!({
        "eventType": event,
        "eventTime": now,
        "payloadFormat": "JSON_API_V1",
        "notificationConfig": format!("projects/_/buckets/{}/notificationConfigs/1", object.bucket),
        "bucketId": object.bucket,
        "objectId": object.name,
        "objectGeneration": object.generation.to_string(),
    });
    if let Some((key, generation)) = other {
        attributes[key] = generation.to_string().into();
    }
    attributes
}

pub(crate) fn pull(state: &mut State, call: &Call) -> Outcome {
    state.access.require(CONSUME, "", "")?;
    let wanted = call.json::<Value>()?["maxMessages"].as_u64().filter(|count| *count > 0);
    let wanted = wanted.ok_or_else(|| Refusal::invalid("maxMessages must be positive."))?;
    let count = state.settings.page_size(MAX_MESSAGES.min(wanted as usize));
    let now = state.clock.now();
    let subscription = state.pubsub.subscription(&call.name)?;
    subscription.reclaim(now);
    let messages: Vec<_> =
        (0..count).map_while(|_| subscription.lease(later(now, ACK_DEADLINE))).collect();
    let reply = if messages.is_empty() { json!({}) } else { json!({"receivedMessages": messages}) };
    Ok(Reply::json(&reply))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Settlement {
    ack_ids: Vec<String>,
    ack_deadline_seconds: u64,
}

/// Acknowledges messages, or moves their deadline. Ack ids that are no longer known do no harm.
pub(crate) fn settle(state: &mut State, call: &Call) -> Outcome {
    state.access.require(CONSUME, "", "")?;
    let Settlement { ack_ids, ack_deadline_seconds } = call.json()?;
    if ack_ids.is_empty() || ack_deadline_seconds > MAX_ACK_DEADLINE_SECONDS {
        return Err(Refusal::invalid("Give ackIds, and a deadline of 600 seconds at most."));
    }
    let deadline = later(state.clock.now(), Duration::from_secs(ack_deadline_seconds));
    let leased = &mut state.pubsub.subscription(&call.name)?.leased;
    for ack_id in &ack_ids {
        if call.kind == Kind::Acknowledge {
            leased.remove(ack_id);
        } else if let Some(lease) = leased.get_mut(ack_id) {
            lease.0 = deadline;
        }
    }
    Ok(Reply::json(&json!({})))
}

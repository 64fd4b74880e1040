use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::object::validate_class;
use crate::{
    Object,
    state::State,
    wire::{Call, Outcome, Refusal, Reply},
};

pub(crate) struct Bucket {
    /// The generations under each name, oldest first. Only the last can be live.
    pub objects: BTreeMap<String, Vec<Object>>,
    pub versioning: bool,
    pub storage_class: String,
    pub kms_key: Option<String>,
    location: String,
    created: Timestamp,
}

impl Bucket {
    pub fn find(&self, name: &str, generation: Option<u64>) -> Option<&Object> {
        let versions = self.objects.get(name)?;
        position(versions, generation).map(|index| &versions[index])
    }

    /// Adds a generation, or replaces the one of that number.
    pub fn insert(&mut self, object: Object) {
        let versions =
            self.objects.entry(object.name.clone()).or_insert_with(|| Vec::with_capacity(1));
        match position(versions, Some(object.generation)) {
            Some(index) => versions[index] = object,
            None => versions.push(object),
        }
    }

    /// Versioning keeps the live generation as a noncurrent one, unless it is named by number.
    /// The result has a `deleted` time only if it was kept.
    pub fn remove(
        &mut self,
        name: &str,
        generation: Option<u64>,
        now: Timestamp,
    ) -> Option<Object> {
        let versions = self.objects.get_mut(name)?;
        let index = position(versions, generation)?;
        if self.versioning && generation.is_none() {
            versions[index].deleted = Some(now);
            return Some(versions[index].clone());
        }
        let removed = Object { deleted: None, ..versions.remove(index) };
        if versions.is_empty() {
            self.objects.remove(name);
        }
        Some(removed)
    }

    pub fn apply_defaults(&self, object: &mut Object) {
        if object.storage_class.is_empty() {
            object.storage_class.clone_from(&self.storage_class);
        }
        if object.kms_key.is_none() && object.key_sha256.is_none() {
            object.kms_key.clone_from(&self.kms_key);
        }
    }

    fn reply(&self, name: &str) -> Reply {
        let mut resource = json!({
            "kind": "storage#bucket",
            "id": name,
            "name": name,
            "projectNumber": "1",
            "metageneration": "1",
            "location": self.location,
            "storageClass": self.storage_class,
            "timeCreated": format!("{:.3}", self.created),
            "versioning": {"enabled": self.versioning},
        });
        if let Some(key) = &self.kms_key {
            resource["encryption"] = json!({"defaultKmsKeyName": key});
        }
        Reply::json(&resource)
    }
}

fn position(versions: &[Object], generation: Option<u64>) -> Option<usize> {
    match generation {
        Some(generation) => versions.iter().rposition(|object| object.generation == generation),
        None => versions.last()?.deleted.is_none().then(|| versions.len() - 1),
    }
}

/// Creates the bucket that a bucket resource describes.
pub(crate) fn create(state: &mut State, resource: &Value) -> Outcome {
    let name = resource["name"].as_str().unwrap_or_default();
    if !is_bucket_name(name) {
        return Err(Refusal::invalid(format!("Invalid bucket name: '{name}'")));
    }
    if state.buckets.contains_key(name) {
        return Err(Refusal::new(409, "conflict", format!("You already own the bucket {name}.")));
    }
    let bucket = Bucket {
        objects: BTreeMap::new(),
        versioning: resource["versioning"]["enabled"] == true,
        storage_class: resource["storageClass"].as_str().unwrap_or("STANDARD").to_owned(),
        kms_key: resource["encryption"]["defaultKmsKeyName"].as_str().map(String::from),
        location: resource["location"].as_str().unwrap_or("US").to_uppercase(),
        created: state.clock.now(),
    };
    validate_class(&bucket.storage_class)?;
    Ok(state.buckets.entry(name.to_owned()).or_insert(bucket).reply(name))
}

/// GCS's rule, except that names may be shorter than three characters.
fn is_bucket_name(name: &str) -> bool {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    name.starts_with(plain)
        && name.ends_with(plain)
        && name.chars().all(|c| plain(c) || "-_.".contains(c))
        && name.split('.').all(|label| label.len() <= 63)
}

pub(crate) fn insert(state: &mut State, call: &Call) -> Outcome {
    state.access.require("storage.buckets.create", "", "")?;
    create(state, &call.json()?)
}

pub(crate) fn get(state: &State, call: &Call) -> Outcome {
    let bucket = state.bucket(&call.bucket)?;
    state.access.require("storage.buckets.get", &call.bucket, "")?;
    Ok(bucket.reply(&call.bucket))
}

pub(crate) fn test_permissions(state: &State, call: &Call) -> Outcome {
    state.bucket(&call.bucket)?;
    let mut permissions: Vec<_> = call.query_all("permissions").collect();
    if permissions.is_empty() {
        return Err(Refusal::new(400, "required", "Required parameter: permissions"));
    }
    permissions.retain(|permission| state.access.allows(permission, &call.bucket, ""));
    let mut reply = json!({"kind": "storage#testIamPermissionsResponse"});
    if !permissions.is_empty() {
        reply["permissions"] = permissions.into();
    }
    Ok(Reply::json(&reply))
}

//! The JSON Schema of a job file.

use clap::Command;
use serde_json::{Map, Value, json};

use super::keys::{Key, choices, keys};

/// The schema of the job files of the built `command`, which is called `name`.
pub fn of(name: &str, command: &Command) -> Value {
    let properties: Map<_, _> =
        keys(command).iter().map(|key| (key.name.clone(), property(key))).collect();
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": format!("A job file for `bucketline {name}`"),
        "type": "object",
        "properties": properties,
        "additionalProperties": false,
    })
}

fn property(key: &Key<'_>) -> Value {
    // An editor gives `00412` and `no` a type, where we read their text.
    let mut one = json!({"type": ["string", "number", "boolean"]});
    let choices = choices(key.arg);
    // They are offered rather than enforced: letter case is free, and any can be a `${VARIABLE}`.
    if !choices.is_empty() {
        one["examples"] = json!(choices);
    }
    let mut forms = vec![one.clone()];
    forms.extend(key.is_list.then(|| json!({"type": "array", "items": one})));
    forms.extend(key.takes_pairs().then(|| json!({"type": "object", "additionalProperties": one})));
    if key.is_switch() {
        forms = vec![json!({"type": "boolean"}), json!({"type": "string", "pattern": r"\$\{"})];
    }
    let mut property = if forms.len() == 1 { one } else { json!({"anyOf": forms}) };
    if let Some(help) = key.arg.get_help() {
        property["description"] = help.to_string().into();
    }
    if let ([default], false) = (key.arg.get_default_values(), key.is_switch()) {
        property["default"] = default.to_string_lossy().into();
    }
    property
}

//! A result whose fields speak for themselves.

use serde::Serialize;
use serde_json::Value;

use super::{log::printable, out};
use crate::commands::Context;

/// Prints the fields of `facts` as JSON, or a line for each that has a value.
pub fn print(context: &Context, facts: &impl Serialize) -> anyhow::Result<()> {
    if context.common.json {
        return Ok(out::json(facts)?);
    }
    let fields: indexmap::IndexMap<String, Value> =
        serde_json::from_str(&serde_json::to_string(facts)?)?;
    for (name, value) in fields {
        let values = match value {
            Value::Null => Vec::new(),
            Value::Array(values) => values,
            value => vec![value],
        };
        for value in values {
            let text = value.as_str().map_or_else(|| value.to_string(), printable);
            out::line(format_args!("{}: {text}", name.replace('_', " ")))?;
        }
    }
    Ok(())
}

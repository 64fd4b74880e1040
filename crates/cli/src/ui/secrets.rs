//! Keeps the values of a job file's variables out of messages.

use std::{cmp::Reverse, sync::OnceLock};

/// A shorter value is no secret, and would match all over a message.
const SHORTEST_SECRET: usize = 4;

/// The variables of the job file, as names and values, longest value first.
static SECRETS: OnceLock<Vec<(String, String)>> = OnceLock::new();

/// Has warnings and errors show `${NAME}` in place of each of these values.
pub fn conceal(mut variables: Vec<(String, String)>) {
    variables.retain(|(_, value)| value.len() >= SHORTEST_SECRET);
    variables.sort_by_key(|(_, value)| Reverse(value.len()));
    SECRETS.get_or_init(|| variables);
}

pub fn concealed(text: &str) -> String {
    SECRETS.get().into_iter().flatten().fold(text.into(), |text, (name, value)| {
        let (quoted, name) = (format!("{value:?}"), format!("${{{name}}}"));
        let text = text.replace(&quoted, &format!("\"{name}\"")).replace(value, &name);
        // A parser may quote only the piece at which it gave up.
        let is_piece = |part: &str| part.len() >= SHORTEST_SECRET && value.contains(part);
        ["\"", "`"].iter().fold(text, |text, quote| {
            let parts = text.split(quote).map(|part| if is_piece(part) { &name } else { part });
            parts.collect::<Vec<&str>>().join(quote)
        })
    })
}

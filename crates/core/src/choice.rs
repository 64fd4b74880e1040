use crate::{Error, Result};

/// Finds `text` among named `choices`, ignoring letter case. The error lists them all.
pub fn parse_choice<T: Copy>(what: &str, text: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        Error::config(format!("unknown {what} {text:?}: choose from {}", names.join(", ")))
    })
}

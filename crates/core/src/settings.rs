//! Checks of what users set.

use crate::{Error, Result};

/// Finds `text` among named `choices`, ignoring letter case. The error lists them all.
pub fn parse_choice<T: Copy>(what: &str, text: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        Error::config(format!("unknown {what} {text:?}: choose from {}", names.join(", ")))
    })
}

/// Fails with the first of these faults that is found, as a `Config` error.
pub fn refuse_faults<'a>(faults: impl IntoIterator<Item = (bool, &'a str)>) -> Result<()> {
    let first = faults.into_iter().find(|&(is_found, _)| is_found);
    first.map_or(Ok(()), |(_, fault)| Err(Error::config(fault)))
}

/// Has `read` take each line of a file of settings, other than blank ones and `#` comments. An
/// error names its line.
pub fn read_lines(text: &str, mut read: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).try_for_each(
        |(number, line)| read(line).map_err(|error| error.context(format_args!("line {number}"))),
    )
}

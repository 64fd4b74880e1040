//! What flags draw on besides the command line.

use std::{env, ffi::OsString, fs, path::Path};

use bucketline::{Error, Result};

/// An environment variable, unless it is empty.
pub fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// Parses the text of the `file` that `flag` names.
pub fn file<T>(flag: &str, file: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    fs::read_to_string(file)
        .map_err(|cause| Error::config(cause.to_string()))
        .and_then(|text| parse(&text))
        .map_err(|error| error.context(format_args!("{flag} {}", file.display())))
}

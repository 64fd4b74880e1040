//! Takes the names of objects and the paths of fields apart.

use bucketline_core::{Error, Result};

/// The steps of a field's `path`, none of them empty.
pub fn field_path(path: &str, separator: char) -> Result<Vec<String>> {
    if path.split(separator).any(str::is_empty) {
        return Err(Error::config("a record field needs a name"));
    }
    Ok(path.split(separator).map(String::from).collect())
}

/// Splits after the last `/`: into the folders, and the last part.
pub fn split_folder(name: &str) -> (&str, &str) {
    name.split_at(name.rfind('/').map_or(0, |slash| slash + 1))
}

/// Splits before the last dot of the last part. The dot that opens `.profile` starts no extension.
pub fn split_extension(name: &str) -> (&str, &str) {
    let start = split_folder(name).0.len();
    name.split_at(name.rfind('.').filter(|&dot| dot > start).unwrap_or(name.len()))
}

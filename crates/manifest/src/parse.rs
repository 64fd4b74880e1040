//! Reads the versions of the format into one shape.

use bucketline_core::{Error, ObjectInfo, Result};
use bucketline_store::{Store, read_all};
use serde_json::{Value, json};

use crate::Manifest;

impl Manifest {
    /// Reads the manifest that `object` holds.
    pub async fn read(store: &dyn Store, object: &ObjectInfo) -> Result<Self> {
        let bytes = read_all(store, object).await?;
        Self::from_bytes(&bytes).map_err(|error| error.context(store.uri(&object.name)))
    }

    /// Reads version 1, or Filament's version 2. Anything else is `Corrupt`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let invalid = |error| Error::corrupt(format!("not a valid manifest: {error}"));
        let mut json: Value = serde_json::from_slice(bytes).map_err(invalid)?;
        match json["version"].as_u64() {
            Some(1) => {}
            Some(2) => flatten_files(&mut json)?,
            _ => {
                return Err(Error::corrupt(format!(
                    "the manifest's version is {}, and this Bucketline reads only 1 and 2",
                    json["version"]
                )));
            }
        }
        // Go writes an empty list as null.
        if let Some(resources @ Value::Null) = json.get_mut("resources") {
            *resources = json!([]);
        }
        serde_json::from_value(json).map_err(invalid)
    }
}

/// Version 2 has an entry per resource, which holds its objects in `files`.
fn flatten_files(json: &mut Value) -> Result<()> {
    json["version"] = json!(1);
    let Some(Value::Array(resources)) = json.get_mut("resources") else { return Ok(()) };
    for mut resource in std::mem::take(resources) {
        let files = match resource.get_mut("files").map(Value::take) {
            Some(Value::Array(files)) if files.iter().all(Value::is_object) => files,
            Some(Value::Null) => continue,
            _ => return Err(Error::corrupt("not a valid manifest: a resource has no `files`")),
        };
        resources.extend(files.into_iter().map(|mut file| {
            file["name"] = resource["name"].clone();
            file
        }));
    }
    Ok(())
}

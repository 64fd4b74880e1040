use std::{collections::HashMap, str::FromStr};

use bucketline_core::{Error, Generation, Location, Result};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

/// A JSON object that templates draw on. Numbers keep their digits. The default has no fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record(Box<RawValue>);

impl Record {
    /// The record that `value` serializes to.
    pub fn of(value: &impl Serialize) -> Result<Self> {
        to_raw_value(value).map(Self).map_err(|cause| Error::data(cause.to_string()))
    }

    /// The text of the field at `path`, or `None` if it is null or absent.
    pub fn field(&self, path: &[impl AsRef<str>]) -> Option<String> {
        let json = path.iter().try_fold(self.0.get(), |json, key| {
            let fields: HashMap<String, &RawValue> = serde_json::from_str(json).ok()?;
            fields.get(key.as_ref()).map(|value| value.get())
        })?;
        serde_json::from_str(json).unwrap_or_else(|_| Some(json.to_owned()))
    }

    /// The object that the record names, by `uri` or else by `bucket` and `objectKey`.
    pub fn location(&self) -> Option<Result<Location>> {
        let in_bucket =
            || Some(format!("gs://{}/{}", self.field(&["bucket"])?, self.field(&["objectKey"])?));
        Some(self.field(&["uri"]).or_else(in_bucket)?.parse())
    }

    /// The generation that the record pins its object to, as a number or as text.
    pub fn generation(&self) -> Result<Option<Generation>> {
        let parse = |text: String| match text.parse() {
            Ok(number) => Ok(Generation(number)),
            Err(_) => Err(Error::data(format!("the generation {text:?} is not a whole number"))),
        };
        self.field(&["generation"]).map(parse).transpose()
    }
}

impl FromStr for Record {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match serde_json::from_str::<Self>(text) {
            Ok(record) if record.0.get().starts_with('{') => Ok(record),
            Ok(_) => Err(Error::data("a record must be a JSON object")),
            Err(cause) => Err(Error::data(format!("the record is not JSON: {cause}"))),
        }
    }
}

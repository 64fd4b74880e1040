//! A parsed JSON value that keeps its text, and so every digit of its numbers.

use std::fmt;

use bucketline_core::{Error, Result};
use bucketline_schema::{Moment, Number, Seen};
use indexmap::IndexMap;
use serde::{
    Deserializer,
    de::{self, MapAccess, Visitor},
};
use serde_json::value::RawValue;

const MAX_DEPTH: usize = 128;

pub(super) struct Json<'a> {
    pub text: &'a str,
    pub value: Value<'a>,
}

pub(super) enum Value<'a> {
    Null,
    Bool(bool),
    Number(Number<'a>),
    String(String),
    List(Vec<Json<'a>>),
    Object(IndexMap<String, Json<'a>>),
}

impl<'a> Json<'a> {
    pub const NULL: &'a Self = &Self { text: "null", value: Value::Null };

    pub fn parse(raw: &'a RawValue, depth: usize) -> Result<Self> {
        if depth > MAX_DEPTH {
            return Err(Error::data(format!("a row nests more than {MAX_DEPTH} deep")));
        }
        let (text, part) = (raw.get(), |raw| Self::parse(raw, depth + 1));
        let value = match text.as_bytes() {
            b"null" => Value::Null,
            b"true" => Value::Bool(true),
            b"false" => Value::Bool(false),
            [b'"', ..] => Value::String(serde_json::from_str(text).map_err(invalid)?),
            [b'[', ..] => {
                let items: Vec<_> = serde_json::from_str(text).map_err(invalid)?;
                Value::List(items.into_iter().map(part).collect::<Result<_>>()?)
            }
            [b'{', ..] => {
                let fields = raw.deserialize_map(DistinctKeys).map_err(invalid)?.into_iter();
                Value::Object(
                    fields.map(|(key, raw)| Ok((key, part(raw)?))).collect::<Result<_>>()?,
                )
            }
            number => Value::Number(Number::scan(number).ok_or_else(|| invalid(text))?),
        };
        Ok(Self { text, value })
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn number(&self) -> Option<Number<'a>> {
        if let Value::Number(number) = self.value { Some(number) } else { None }
    }

    pub fn string(&self) -> Option<&str> {
        if let Value::String(text) = &self.value { Some(text) } else { None }
    }

    pub fn moment(&self) -> Option<Moment> {
        Moment::parse(self.string()?)
    }

    pub fn items(&self) -> Option<&[Self]> {
        if let Value::List(items) = &self.value { Some(items) } else { None }
    }

    pub fn fields(&self) -> Option<&IndexMap<String, Self>> {
        if let Value::Object(fields) = &self.value { Some(fields) } else { None }
    }

    /// What inference sees in each field, if this is an object.
    pub fn seen_fields(&self) -> impl Iterator<Item = (String, Seen)> {
        self.fields().into_iter().flatten().map(|(key, field)| (key.clone(), field.seen()))
    }

    fn seen(&self) -> Seen {
        let mut seen = Seen::default();
        match &self.value {
            Value::Null => {}
            Value::Bool(_) => seen.see_bool(),
            Value::Number(number) => seen.see_number(number),
            Value::String(text) => seen.see_string(text),
            Value::List(items) => {
                items.iter().for_each(|item| seen.merge(item.seen()));
                return Seen::list(seen);
            }
            Value::Object(_) => return Seen::object(self.seen_fields()),
        }
        seen
    }
}

pub(super) fn invalid(cause: impl fmt::Display) -> Error {
    Error::data(format!("a row cannot be read into columns: {cause}"))
}

/// Refuses a repeated key, of whose values a column could keep only one.
struct DistinctKeys;

impl<'a> Visitor<'a> for DistinctKeys {
    type Value = IndexMap<String, &'a RawValue>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut fields = IndexMap::new();
        while let Some((key, value)) = map.next_entry::<String, _>()? {
            if fields.contains_key(&key) {
                return Err(de::Error::custom(format!("the field {key:?} appears twice")));
            }
            fields.insert(key, value);
        }
        Ok(fields)
    }
}

//! A parsed JSON value that keeps its text, and so every digit of its numbers.

use std::{borrow::Cow, fmt};

use bucketline_core::{Error, Result};
use bucketline_schema::{Moment, Number, Seen};
use indexmap::IndexMap;
use serde::{
    Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

const MAX_DEPTH: usize = 128;

pub(super) type Members<'a> = IndexMap<Cow<'a, str>, Json<'a>, ahash::RandomState>;

pub(super) struct Json<'a> {
    pub text: &'a str,
    pub value: Value<'a>,
}

pub(super) enum Value<'a> {
    Null,
    Bool(bool),
    Number(Number<'a>),
    String(Cow<'a, str>),
    List(Vec<Json<'a>>),
    Object(Box<Members<'a>>),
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
            [b'"', ..] => Value::String(unquote(text)?),
            [b'[', ..] => {
                let items: Vec<_> = serde_json::from_str(text).map_err(invalid)?;
                Value::List(items.into_iter().map(part).collect::<Result<_>>()?)
            }
            [b'{', ..] => Value::Object(members(raw, depth + 1)?.into()),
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

    pub fn fields(&self) -> Option<&Members<'a>> {
        if let Value::Object(fields) = &self.value { Some(fields) } else { None }
    }

    /// What inference sees in each field, if this is an object.
    pub fn seen_fields(&self) -> impl Iterator<Item = (String, Seen)> {
        self.fields().into_iter().flatten().map(|(key, field)| (key.to_string(), field.seen()))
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

/// What a JSON string holds. It is copied only if it has an escape.
fn unquote(string: &str) -> Result<Cow<'_, str>> {
    match string.contains('\\') {
        true => serde_json::from_str(string).map(Cow::Owned).map_err(invalid),
        false => Ok(string[1..string.len() - 1].into()),
    }
}

/// Refuses a repeated key, of whose values a column could keep only one.
fn members(object: &RawValue, depth: usize) -> Result<Members<'_>> {
    let raw = object.deserialize_map(RawMembers).map_err(invalid)?;
    let mut members = Members::with_capacity_and_hasher(raw.len(), Default::default());
    for (key, value) in raw {
        if members.insert(unquote(key.get())?, Json::parse(value, depth)?).is_some() {
            return Err(invalid(format_args!("the field {key} appears twice")));
        }
    }
    Ok(members)
}

struct RawMembers;

impl<'a> Visitor<'a> for RawMembers {
    type Value = Vec<(&'a RawValue, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

//! Values as JSON text, which keeps every digit of their numbers.

use std::{fmt, io};

use bucketline_core::{Error, Result};
use bucketline_schema::json::unquote;
use serde::{
    Deserializer, Serialize,
    de::{MapAccess, Visitor},
};
use serde_json::{Serializer, ser::Formatter, value::RawValue};

use super::{
    floats::Spelled,
    walk::{Scalar, Target},
};

/// Appends `value` to `text`, with no line break.
pub(super) fn spell(
    value: &(impl Serialize + ?Sized),
    text: &mut Vec<u8>,
) -> serde_json::Result<()> {
    Spelled(value).serialize(&mut Serializer::with_formatter(text, OneLine))
}

/// Shows the value that `json` spells to `target`.
pub(super) fn read(json: &str, target: &mut impl Target) -> Result<()> {
    let fits = match json.as_bytes() {
        b"null" => target.scalar(Scalar::Null),
        b"true" | b"false" => target.scalar(Scalar::Bool(json == "true")),
        [b'"', ..] => target.scalar(Scalar::Text(utf8(&unquote(json.as_bytes())?)?)),
        [b'[', ..] => read_list(json, target)?,
        [b'{', ..] => read_object(json, target)?,
        _ => target.scalar(Scalar::Digits(json)),
    };
    if fits { Ok(()) } else { target.misfit(json) }
}

fn read_list(json: &str, target: &mut impl Target) -> Result<bool> {
    let Some(place) = target.items() else { return Ok(false) };
    let items: Vec<&RawValue> = serde_json::from_str(json).map_err(invalid)?;
    items.into_iter().try_for_each(|item| read(item.get(), place))?;
    target.end_list();
    Ok(true)
}

fn read_object(json: &str, target: &mut impl Target) -> Result<bool> {
    if !target.begin_object() {
        return Ok(false);
    }
    let members = serde_json::Deserializer::from_str(json).deserialize_map(Members);
    for (key, value) in members.map_err(invalid)? {
        read(value.get(), target.member(utf8(&unquote(key.get().as_bytes())?)?)?)?;
    }
    target.end_object();
    Ok(true)
}

pub(super) fn utf8(text: &[u8]) -> Result<&str> {
    str::from_utf8(text).map_err(invalid)
}

pub(super) fn invalid(cause: impl fmt::Display) -> Error {
    Error::data(format!("a row cannot be read into columns: {cause}"))
}

/// Reads an object's keys and values as they are written, repeated keys too.
struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(&'a RawValue, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

/// Compact JSON, even where a `RawValue` holds line breaks between its tokens.
struct OneLine;

impl Formatter for OneLine {
    fn write_raw_fragment<W: ?Sized + io::Write>(
        &mut self,
        out: &mut W,
        raw: &str,
    ) -> io::Result<()> {
        raw.split(['\n', '\r']).try_for_each(|piece| out.write_all(piece.as_bytes()))
    }
}

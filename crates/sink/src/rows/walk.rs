//! Shows a value to a [`Target`] as the JSON that it stands for.
//!
//! Common values go there directly. Any other is spelled by `serde_json` and read from that text,
//! and so is one that its target turns down, since a number's digits may fit where its type does not.

use std::fmt;

use bucketline_core::{Error, Result};
use bucketline_schema::json::unquote;
use serde::{
    Serialize, Serializer,
    ser::{self, Impossible},
};

use super::text::{invalid, read, spell, utf8};

/// How the names start of the structs by which `serde_json` hands JSON text to its own serializer.
const JSON_TEXT: &str = "$serde_json::";

/// A value without parts.
#[derive(Clone, Copy)]
pub(super) enum Scalar<'a> {
    Null,
    Bool(bool),
    Integer(i64),
    Single(f32),
    Double(f64),
    /// A number as JSON writes it.
    Digits(&'a str),
    Text(&'a str),
}

/// One place in the rows, which takes the values that they have there.
pub(super) trait Target {
    /// Takes `value`, unless it does not fit.
    fn scalar(&mut self, value: Scalar<'_>) -> bool;

    /// The place of the items of a list, if lists fit.
    fn items(&mut self) -> Option<&mut Self>;

    fn end_list(&mut self) {}

    /// Begins an object, if one fits.
    fn begin_object(&mut self) -> bool;

    /// The place of a member of the object that was begun.
    fn member(&mut self, name: &str) -> Result<&mut Self>;

    fn end_object(&mut self) {}

    /// Takes a value that did not fit as its JSON text, or says why it cannot.
    fn misfit(&mut self, json: &str) -> Result<()>;
}

/// Shows `value` to `target`. `scratch` is any buffer, which is kept between calls.
#[inline(always)]
pub(super) fn walk<T: Target>(
    value: &(impl Serialize + ?Sized),
    target: &mut T,
    scratch: &mut Vec<u8>,
) -> Result<(), Stop> {
    match value.serialize(Walk { target, scratch }) {
        Err(Stop::Indirect) => Ok(read(spelled(value, scratch)?, target)?),
        outcome => outcome,
    }
}

#[inline(never)]
fn spelled<'a>(value: &(impl Serialize + ?Sized), scratch: &'a mut Vec<u8>) -> Result<&'a str> {
    scratch.clear();
    spell(value, scratch).map_err(invalid)?;
    utf8(scratch)
}

#[derive(Debug)]
pub(super) enum Stop {
    /// The target is untouched, and the value must go by its text.
    Indirect,
    Failed(Box<Error>),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error.into())
    }
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Indirect => invalid("a value has no form in JSON"),
            Stop::Failed(error) => *error,
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Indirect => f.write_str("the value goes by its text"),
            Self::Failed(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Stop {}

impl ser::Error for Stop {
    fn custom<M: fmt::Display>(message: M) -> Self {
        invalid(message).into()
    }
}

struct Walk<'a, T> {
    target: &'a mut T,
    scratch: &'a mut Vec<u8>,
}

type Name = &'static str;
type Never = Impossible<(), Stop>;

macro_rules! scalars {
    ($($method:ident($($arg:tt: $type:ty),*) => $scalar:expr;)*) => {$(
        #[inline(always)]
        fn $method(self, $($arg: $type),*) -> Result<(), Stop> {
            if self.target.scalar($scalar) { Ok(()) } else { Err(Stop::Indirect) }
        }
    )*};
}

macro_rules! indirect {
    ($($method:ident($($type:ty),*) -> $output:ty;)*) => {$(
        fn $method(self, $(_: $type),*) -> Result<$output, Stop> {
            Err(Stop::Indirect)
        }
    )*};
}

impl<'a, T: Target> Serializer for Walk<'a, T> {
    type Ok = ();
    type Error = Stop;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeMap = Entries<'a, T>;
    type SerializeStruct = Self;
    type SerializeStructVariant = Never;

    scalars! {
        serialize_none() => Scalar::Null;
        serialize_unit() => Scalar::Null;
        serialize_unit_struct(_: Name) => Scalar::Null;
        serialize_bool(v: bool) => Scalar::Bool(v);
        serialize_i8(v: i8) => Scalar::Integer(v.into());
        serialize_i16(v: i16) => Scalar::Integer(v.into());
        serialize_i32(v: i32) => Scalar::Integer(v.into());
        serialize_i64(v: i64) => Scalar::Integer(v);
        serialize_u8(v: u8) => Scalar::Integer(v.into());
        serialize_u16(v: u16) => Scalar::Integer(v.into());
        serialize_u32(v: u32) => Scalar::Integer(v.into());
        serialize_u64(v: u64) => Scalar::Integer(v.try_into().map_err(|_| Stop::Indirect)?);
        serialize_f32(v: f32) => Scalar::Single(v);
        serialize_f64(v: f64) => Scalar::Double(v);
        serialize_char(v: char) => Scalar::Text(v.encode_utf8(&mut [0; 4]));
        serialize_str(v: &str) => Scalar::Text(v);
        serialize_unit_variant(_: Name, _: u32, variant: Name) => Scalar::Text(variant);
    }

    indirect! {
        serialize_i128(i128) -> ();
        serialize_u128(u128) -> ();
        serialize_tuple_struct(Name, usize) -> Never;
        serialize_tuple_variant(Name, u32, Name, usize) -> Never;
        serialize_struct_variant(Name, u32, Name, usize) -> Never;
    }

    fn serialize_newtype_variant<V>(self, _: Name, _: u32, _: Name, _: &V) -> Result<(), Stop>
    where
        V: Serialize + ?Sized,
    {
        Err(Stop::Indirect)
    }

    #[inline(always)]
    fn serialize_some<V: Serialize + ?Sized>(self, value: &V) -> Result<(), Stop> {
        value.serialize(self)
    }

    fn serialize_newtype_struct<V>(self, _: Name, value: &V) -> Result<(), Stop>
    where
        V: Serialize + ?Sized,
    {
        value.serialize(self)
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<(), Stop> {
        self.collect_seq(bytes)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Stop> {
        if self.target.items().is_some() { Ok(self) } else { Err(Stop::Indirect) }
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, Stop> {
        self.serialize_seq(None)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Entries<'a, T>, Stop> {
        Ok(Entries { object: self.serialize_struct("", 0)?, key: String::new() })
    }

    #[inline(always)]
    fn serialize_struct(self, name: Name, _: usize) -> Result<Self, Stop> {
        let is_begun = !name.starts_with(JSON_TEXT) && self.target.begin_object();
        if is_begun { Ok(self) } else { Err(Stop::Indirect) }
    }
}

macro_rules! lists {
    ($($compound:ident)*) => {$(
        impl<T: Target> ser::$compound for Walk<'_, T> {
            type Ok = ();
            type Error = Stop;

            #[inline]
            fn serialize_element<V: Serialize + ?Sized>(&mut self, value: &V) -> Result<(), Stop> {
                walk(value, self.target.items().expect("lists fit"), self.scratch)
            }

            fn end(self) -> Result<(), Stop> {
                self.target.end_list();
                Ok(())
            }
        }
    )*};
}

lists!(SerializeSeq SerializeTuple);

impl<T: Target> ser::SerializeStruct for Walk<'_, T> {
    type Ok = ();
    type Error = Stop;

    #[inline(always)]
    fn serialize_field<V: Serialize + ?Sized>(&mut self, key: Name, value: &V) -> Result<(), Stop> {
        walk(value, self.target.member(key)?, self.scratch)
    }

    #[inline(always)]
    fn end(self) -> Result<(), Stop> {
        self.target.end_object();
        Ok(())
    }
}

struct Entries<'a, T> {
    object: Walk<'a, T>,
    /// That of the next value.
    key: String,
}

impl<T: Target> ser::SerializeMap for Entries<'_, T> {
    type Ok = ();
    type Error = Stop;

    fn serialize_key<K: Serialize + ?Sized>(&mut self, key: &K) -> Result<(), Stop> {
        let json = spelled(key, self.object.scratch)?;
        self.key.clear();
        match json.as_bytes() {
            [b'"', ..] => self.key += utf8(&unquote(json.as_bytes())?)?,
            [b'[' | b'{' | b'n', ..] => return Err(invalid("a key must be a string").into()),
            _ => self.key += json,
        }
        Ok(())
    }

    fn serialize_value<V: Serialize + ?Sized>(&mut self, value: &V) -> Result<(), Stop> {
        walk(value, self.object.target.member(&self.key)?, self.object.scratch)
    }

    fn end(self) -> Result<(), Stop> {
        ser::SerializeStruct::end(self.object)
    }
}

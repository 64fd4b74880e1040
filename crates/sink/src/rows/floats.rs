//! Keeps NaN and the infinities, which `serde_json` would turn into null.

use bucketline_schema::json::float_word;
use serde::{Serialize, Serializer, ser};

/// Wraps a value, or a serializer, so that floats without a JSON number become the strings
/// `NaN`, `Infinity` and `-Infinity` at any depth.
pub(super) struct Spelled<T>(pub T);

/// The float that `text` stands for, if it is one of those strings.
pub(super) fn spelled(text: &str) -> Option<f64> {
    text.parse().ok().filter(|&value| float_word(value) == Some(text))
}

impl<T: Serialize + ?Sized> Serialize for Spelled<&T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(Spelled(serializer))
    }
}

type Name = &'static str;

macro_rules! unchanged {
    ($($method:ident($($arg:ident: $type:ty),*);)*) => {$(
        fn $method(self, $($arg: $type),*) -> Result<S::Ok, S::Error> {
            self.0.$method($($arg),*)
        }
    )*};
}

macro_rules! floats {
    ($($method:ident($type:ty);)*) => {$(
        fn $method(self, value: $type) -> Result<S::Ok, S::Error> {
            match float_word(value.into()) {
                Some(text) => self.0.serialize_str(text),
                None => self.0.$method(value),
            }
        }
    )*};
}

macro_rules! holding_one {
    ($($method:ident($($arg:ident: $type:ty),*);)*) => {$(
        fn $method<T: Serialize + ?Sized>(self, $($arg: $type,)* value: &T) -> Result<S::Ok, S::Error> {
            self.0.$method($($arg,)* &Spelled(value))
        }
    )*};
}

macro_rules! holding_many {
    ($($method:ident($($arg:ident: $type:ty),*) -> $compound:ident;)*) => {$(
        type $compound = Spelled<S::$compound>;

        fn $method(self, $($arg: $type),*) -> Result<Self::$compound, S::Error> {
            self.0.$method($($arg),*).map(Spelled)
        }
    )*};
}

impl<S: Serializer> Serializer for Spelled<S> {
    type Ok = S::Ok;
    type Error = S::Error;

    unchanged! {
        serialize_i8(v: i8); serialize_i16(v: i16); serialize_i32(v: i32); serialize_i64(v: i64);
        serialize_u8(v: u8); serialize_u16(v: u16); serialize_u32(v: u32); serialize_u64(v: u64);
        serialize_i128(v: i128); serialize_u128(v: u128); serialize_bool(v: bool);
        serialize_char(v: char); serialize_str(v: &str); serialize_bytes(v: &[u8]);
        serialize_none(); serialize_unit(); serialize_unit_struct(name: Name);
        serialize_unit_variant(name: Name, index: u32, variant: Name);
    }

    floats! { serialize_f32(f32); serialize_f64(f64); }

    holding_one! {
        serialize_some();
        serialize_newtype_struct(name: Name);
        serialize_newtype_variant(name: Name, index: u32, variant: Name);
    }

    holding_many! {
        serialize_seq(len: Option<usize>) -> SerializeSeq;
        serialize_tuple(len: usize) -> SerializeTuple;
        serialize_tuple_struct(name: Name, len: usize) -> SerializeTupleStruct;
        serialize_tuple_variant(name: Name, index: u32, variant: Name, len: usize) -> SerializeTupleVariant;
        serialize_map(len: Option<usize>) -> SerializeMap;
        serialize_struct(name: Name, len: usize) -> SerializeStruct;
        serialize_struct_variant(name: Name, index: u32, variant: Name, len: usize) -> SerializeStructVariant;
    }
}

macro_rules! compounds {
    ($($compound:ident { $($method:ident($($key:ident)?)),* })*) => {$(
        impl<S: ser::$compound> ser::$compound for Spelled<S> {
            type Ok = S::Ok;
            type Error = S::Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($key: Name,)? value: &T) -> Result<(), S::Error> {
                self.0.$method($($key,)? &Spelled(value))
            })*

            fn end(self) -> Result<S::Ok, S::Error> {
                self.0.end()
            }
        }
    )*};
}

compounds! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key(), serialize_value() }
    SerializeStruct { serialize_field(key) }
    SerializeStructVariant { serialize_field(key) }
}

//! Prepares, once for each array, a function that writes any of its values.

use std::collections::BTreeMap;

use arrow_array::{
    Array, GenericStringArray, MapArray, OffsetSizeTrait, StructArray, UnionArray, cast::AsArray,
    downcast_dictionary_array, downcast_run_array,
};
use arrow_schema::{DataType, Field};
use bucketline_core::{Error, Result};

use super::{scalar, string};
use crate::{Lists, append, kind::holds_json, nulls_of};

/// Writes the value at an index.
pub type Writer<'a> = Box<dyn Fn(usize, &mut Vec<u8>) + Sync + 'a>;

/// How bytes are spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    /// In base64.
    Base64,
    /// As the text that they hold, so the JSON is UTF-8 only if they are. Those of a fixed size,
    /// which are ids and hashes, are given in hex.
    Text,
}

/// Writes the values of one column of a batch.
pub fn writer<'a>(field: &Field, column: &'a dyn Array, binary: Binary) -> Result<Writer<'a>> {
    Context::new(field, column.len(), binary).writer(column)
}

/// What an array does not know about itself.
#[derive(Clone, Copy)]
pub(super) struct Context {
    holds_json: bool,
    binary: Binary,
    /// The rows of the whole batch.
    pub(super) rows: usize,
}

impl Context {
    pub(super) fn new(field: &Field, rows: usize, binary: Binary) -> Self {
        Self { holds_json: holds_json(field), binary, rows }
    }

    pub(super) fn within(self, field: &Field) -> Self {
        Self::new(field, self.rows, self.binary)
    }

    fn child<'a>(self, field: &Field, array: &'a dyn Array) -> Result<Writer<'a>> {
        self.within(field).writer(array)
    }

    pub(super) fn writer<'a>(self, array: &'a dyn Array) -> Result<Writer<'a>> {
        use DataType::*;
        Ok(match array.data_type() {
            Utf8 => self.strings(array.as_string::<i32>()),
            LargeUtf8 => self.strings(array.as_string::<i64>()),
            Utf8View => {
                let array = array.as_string_view();
                self.text(array, |index| array.value(index))
            }
            Struct(_) => self.object(array.as_struct())?,
            Map(..) if let Some(lists) = Lists::of(array) => {
                sequence(array, *b"{}", lists, self.pairs(array.as_map())?)
            }
            _ if let Some(lists) = Lists::of(array) => {
                sequence(array, *b"[]", lists, self.child(lists.field, lists.items)?)
            }
            Union(..) => self.union(array.as_union())?,
            Dictionary(..) => downcast_dictionary_array!(
                array => {
                    let (keys, values) = (array.keys().values(), self.writer(array.values())?);
                    nullable(array, move |index, out| values(keys[index] as usize, out))
                }
                other => return Err(unsupported(other)),
            ),
            RunEndEncoded(..) => downcast_run_array!(
                array => {
                    let values = self.writer(array.values())?;
                    Box::new(move |index, out| values(array.get_physical_index(index), out))
                }
                other => return Err(unsupported(other)),
            ),
            other => scalar::writer(array, self.binary).ok_or_else(|| unsupported(other))?,
        })
    }

    /// Whether all of `array` is known to need nothing but quotes.
    pub(super) fn is_plain<O: OffsetSizeTrait>(self, array: &GenericStringArray<O>) -> bool {
        let [start, end] = [0, array.len()].map(|index| array.value_offsets()[index].as_usize());
        // A far longer array is shared with other batches, each of which would scan all of it.
        let is_own = array.len() / 64 <= self.rows;
        !self.holds_json && is_own && string::is_plain(&array.value_data()[start..end])
    }

    fn strings<'a, O: OffsetSizeTrait>(self, array: &'a GenericStringArray<O>) -> Writer<'a> {
        let (offsets, bytes) = (array.value_offsets(), array.value_data());
        let at = move |index: usize| offsets[index].as_usize();
        if !self.is_plain(array) {
            return self.text(array, |index| array.value(index));
        }
        nullable(array, move |index, out| {
            out.push(b'"');
            append::<32>(bytes, at(index), at(index + 1), out);
            out.push(b'"');
        })
    }

    fn text<'a>(
        self,
        array: &'a dyn Array,
        value: impl Fn(usize) -> &'a str + Sync + 'a,
    ) -> Writer<'a> {
        let write = if self.holds_json { string::write_json } else { string::write };
        nullable(array, move |index, out| write(value(index).as_bytes(), out))
    }

    fn object<'a>(self, array: &'a StructArray) -> Result<Writer<'a>> {
        let mut members = Vec::new();
        for (position, (field, column)) in array.fields().iter().zip(array.columns()).enumerate() {
            let mut key = Vec::new();
            string::write_key(position, field.name(), &mut key);
            members.push((key, self.child(field, column)?));
        }
        Ok(nullable(array, move |index, out| {
            out.push(b'{');
            for (key, write) in &members {
                out.extend_from_slice(key);
                write(index, out);
            }
            out.push(b'}');
        }))
    }

    fn pairs<'a>(self, array: &'a MapArray) -> Result<Writer<'a>> {
        let (key, value) = array.entries_fields();
        let (key, value) = (self.child(key, array.keys())?, self.child(value, array.values())?);
        Ok(Box::new(move |index, out: &mut Vec<u8>| {
            let start = out.len();
            key(index, out);
            if out[start] != b'"' {
                let text = out.split_off(start);
                string::write(&text, out);
            }
            out.push(b':');
            value(index, out);
        }))
    }

    fn union<'a>(self, array: &'a UnionArray) -> Result<Writer<'a>> {
        let variants = array.fields().iter();
        let variants = variants.map(|(id, field)| Ok((id, self.child(field, array.child(id))?)));
        let variants: BTreeMap<_, _> = variants.collect::<Result<_>>()?;
        Ok(Box::new(move |index, out| {
            variants[&array.type_id(index)](array.value_offset(index), out);
        }))
    }
}

fn unsupported(data_type: &DataType) -> Error {
    Error::data(format!("{data_type} is not a valid Arrow type"))
}

pub(super) fn nullable<'a>(
    array: &'a dyn Array,
    write: impl Fn(usize, &mut Vec<u8>) + Sync + 'a,
) -> Writer<'a> {
    match nulls_of(array) {
        None => Box::new(write),
        Some(nulls) => Box::new(move |index, out| {
            if nulls.is_null(index) { out.extend_from_slice(b"null") } else { write(index, out) }
        }),
    }
}

/// Writes the `items` of each of `lists` between brackets, with commas.
fn sequence<'a>(
    array: &'a dyn Array,
    [open, close]: [u8; 2],
    lists: Lists<'a>,
    items: Writer<'a>,
) -> Writer<'a> {
    nullable(array, move |index, out| {
        out.push(open);
        for (position, item) in lists.span(index).enumerate() {
            if position > 0 {
                out.push(b',');
            }
            items(item, out);
        }
        out.push(close);
    })
}

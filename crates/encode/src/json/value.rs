//! Prepares, once for each array, a function that writes any of its values.

use std::{collections::BTreeMap, ops::Range};

use arrow_array::{
    Array, ArrayRef, GenericListArray, GenericListViewArray, GenericStringArray, MapArray,
    OffsetSizeTrait, UnionArray, cast::AsArray, downcast_dictionary_array, downcast_run_array,
};
use arrow_schema::{DataType, Field, Fields};
use bucketline_core::{Error, Result};
use bucketline_schema::JSON_TEXT_KEY;

use super::{scalar, short::Short, string};

/// Most keys are at most this long, with their punctuation.
pub(super) const KEY_WIDTH: usize = 32;

/// Writes the value at an index.
pub(crate) type Writer<'a> = Box<dyn Fn(usize, &mut Vec<u8>) + Sync + 'a>;

/// Writes the values of one column of a batch.
pub(crate) fn writer<'a>(field: &Field, column: &'a dyn Array) -> Result<Writer<'a>> {
    Context::new(field, column.len()).writer(column)
}

/// Writes the rows of a batch or the values of a struct.
pub(super) struct Object<'a> {
    /// All the text around the values, then padding.
    pub(super) frame: Vec<u8>,
    /// Each value, and where in the frame it goes.
    pub(super) members: Vec<(usize, Member<'a>)>,
}

pub(super) enum Member<'a> {
    /// Strings without nulls or escapes, whose quotes are in the frame.
    Bare {
        offsets: &'a [i32],
        bytes: &'a [u8],
    },
    Short(Box<dyn Short + 'a>),
    Other(Writer<'a>),
}

impl<'a> Object<'a> {
    pub(super) fn new(fields: &Fields, columns: &'a [ArrayRef], rows: usize) -> Result<Self> {
        let mut object = Self { frame: Vec::new(), members: Vec::with_capacity(fields.len()) };
        object.add_object(fields, columns, rows)?;
        object.frame.extend([0; KEY_WIDTH]);
        Ok(object)
    }

    fn add_object(&mut self, fields: &Fields, columns: &'a [ArrayRef], rows: usize) -> Result<()> {
        self.frame.push(b'{');
        for (position, (field, column)) in fields.iter().zip(columns).enumerate() {
            if position > 0 {
                self.frame.push(b',');
            }
            string::write(field.name().as_bytes(), &mut self.frame);
            self.frame.push(b':');
            self.add_value(column, Context::new(field, rows))?;
        }
        self.frame.push(b'}');
        Ok(())
    }

    /// Without nulls, the braces and keys of a struct and the quotes of a string join the frame.
    fn add_value(&mut self, column: &'a dyn Array, context: Context) -> Result<()> {
        let (at, is_full) = (self.frame.len(), column.null_count() == 0);
        if is_full && let Some(array) = column.as_struct_opt() {
            self.add_object(array.fields(), array.columns(), context.rows)?;
        } else if is_full
            && let Some(array) = column.as_string_opt().filter(|it| context.is_plain(it))
        {
            let (offsets, bytes) = (array.value_offsets(), array.value_data());
            self.members.push((at + 1, Member::Bare { offsets, bytes }));
            self.frame.extend_from_slice(b"\"\"");
        } else if let Some(values) = scalar::short_values(column) {
            self.members.push((at, Member::Short(values)));
        } else {
            self.members.push((at, Member::Other(context.writer(column)?)));
        }
        Ok(())
    }

    fn write(&self, index: usize, out: &mut Vec<u8>) {
        let mut start = 0;
        for (end, member) in &self.members {
            string::copy::<KEY_WIDTH>(&self.frame, start, *end, out);
            match member {
                Member::Bare { offsets, bytes } => {
                    string::copy::<32>(bytes, offsets[index] as _, offsets[index + 1] as _, out);
                }
                Member::Short(values) => values.append(index, out),
                Member::Other(write) => write(index, out),
            }
            start = *end;
        }
        string::copy::<KEY_WIDTH>(&self.frame, start, self.frame.len() - KEY_WIDTH, out);
    }
}

/// What an array does not know about itself.
#[derive(Clone, Copy)]
struct Context {
    holds_json: bool,
    /// The rows of the whole batch.
    rows: usize,
}

impl Context {
    fn new(field: &Field, rows: usize) -> Self {
        let holds_json = field.metadata().get(JSON_TEXT_KEY).is_some_and(|value| value == "true");
        Self { holds_json, rows }
    }

    fn child<'a>(self, field: &Field, array: &'a dyn Array) -> Result<Writer<'a>> {
        Self::new(field, self.rows).writer(array)
    }

    fn writer<'a>(self, array: &'a dyn Array) -> Result<Writer<'a>> {
        use DataType::*;
        Ok(match array.data_type() {
            Utf8 => self.strings(array.as_string::<i32>()),
            LargeUtf8 => self.strings(array.as_string::<i64>()),
            Utf8View => {
                let array = array.as_string_view();
                self.text(array, |index| array.value(index))
            }
            Struct(fields) => {
                let object = Object::new(fields, array.as_struct().columns(), self.rows)?;
                nullable(array, move |index, out| object.write(index, out))
            }
            List(item) => self.list(item, array.as_list::<i32>())?,
            LargeList(item) => self.list(item, array.as_list::<i64>())?,
            ListView(item) => self.list_view(item, array.as_list_view::<i32>())?,
            LargeListView(item) => self.list_view(item, array.as_list_view::<i64>())?,
            FixedSizeList(item, size) => {
                let items = self.child(item, array.as_fixed_size_list().values())?;
                let size = *size as usize;
                sequence(array, *b"[]", items, move |index| index * size..(index + 1) * size)
            }
            Map(..) => self.map(array.as_map())?,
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
            other => scalar::writer(array).ok_or_else(|| unsupported(other))?,
        })
    }

    /// Whether all of `array` is known to need nothing but quotes.
    fn is_plain<O: OffsetSizeTrait>(self, array: &GenericStringArray<O>) -> bool {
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
            string::copy::<32>(bytes, at(index), at(index + 1), out);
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

    fn list<'a, O: OffsetSizeTrait>(
        self,
        item: &Field,
        array: &'a GenericListArray<O>,
    ) -> Result<Writer<'a>> {
        let items = self.child(item, array.values())?;
        Ok(sequence(array, *b"[]", items, between(array.value_offsets())))
    }

    fn list_view<'a, O: OffsetSizeTrait>(
        self,
        item: &Field,
        array: &'a GenericListViewArray<O>,
    ) -> Result<Writer<'a>> {
        Ok(sequence(array, *b"[]", self.child(item, array.values())?, |index| {
            let start = array.value_offsets()[index].as_usize();
            start..start + array.value_sizes()[index].as_usize()
        }))
    }

    fn map<'a>(self, array: &'a MapArray) -> Result<Writer<'a>> {
        let (key, value) = array.entries_fields();
        let (key, value) = (self.child(key, array.keys())?, self.child(value, array.values())?);
        let entries = Box::new(move |index, out: &mut Vec<u8>| {
            let start = out.len();
            key(index, out);
            if out[start] != b'"' {
                let text = out.split_off(start);
                string::write(&text, out);
            }
            out.push(b':');
            value(index, out);
        });
        Ok(sequence(array, *b"{}", entries, between(array.value_offsets())))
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
    match array.nulls().filter(|nulls| nulls.null_count() > 0) {
        None => Box::new(write),
        Some(nulls) => Box::new(move |index, out| {
            if nulls.is_null(index) { out.extend_from_slice(b"null") } else { write(index, out) }
        }),
    }
}

fn between<O: OffsetSizeTrait>(offsets: &[O]) -> impl Fn(usize) -> Range<usize> + Sync {
    |index| offsets[index].as_usize()..offsets[index + 1].as_usize()
}

/// Writes a range of `items` between brackets, with commas.
fn sequence<'a>(
    array: &'a dyn Array,
    [open, close]: [u8; 2],
    items: Writer<'a>,
    range: impl Fn(usize) -> Range<usize> + Sync + 'a,
) -> Writer<'a> {
    nullable(array, move |index, out| {
        out.push(open);
        for (position, item) in range(index).enumerate() {
            if position > 0 {
                out.push(b',');
            }
            items(item, out);
        }
        out.push(close);
    })
}

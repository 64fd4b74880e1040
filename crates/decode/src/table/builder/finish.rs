use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, ListArray, StringArray, StructArray, builder::StringBuilder,
    make_array, new_empty_array, new_null_array,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType};
use bucketline_core::{Error, Result};

use super::{Builder, Parts, slots::to_bits};
use crate::table::arrow_error;

impl Builder<'_> {
    /// The array of the first `rows`, past which it must hold nothing.
    pub fn finish(self, rows: usize) -> Result<ArrayRef> {
        if i32::try_from(rows.max(self.text.len()).max(self.items)).is_err() {
            return Err(Error::data("a column holds more than 2 GiB in one block"));
        }
        self.into_array(rows).map_err(arrow_error)
    }

    fn into_array(mut self, rows: usize) -> Result<ArrayRef, ArrowError> {
        let data_type = self.kind.data_type();
        if self.slots.is_all_null() {
            return Ok(new_null_array(&data_type, rows));
        } else if matches!(data_type, DataType::Utf8 | DataType::List(_)) {
            self.slots.settle(rows);
        }
        let (nulls, values) = self.slots.finish(rows);
        let offsets = || OffsetBuffer::new(values.clone().into());
        let finish =
            |part: Self, rows| part.finish(rows).map_err(|it| ArrowError::ExternalError(it.into()));
        Ok(match (self.parts, data_type) {
            (Parts::Item(item), DataType::List(field)) => {
                Arc::new(ListArray::try_new(field, offsets(), finish(*item, self.items)?, nulls)?)
            }
            (Parts::Fields(parts), DataType::Struct(fields)) => {
                let arrays = parts.finish().map(|(_, part)| finish(part, rows));
                Arc::new(StructArray::try_new(fields, arrays.collect::<Result<_, _>>()?, nulls)?)
            }
            (_, DataType::Utf8) => Arc::new(strings(offsets(), self.text.into_vec(), nulls)?),
            (_, DataType::Boolean) => Arc::new(BooleanArray::new(to_bits(&values[..rows]), nulls)),
            (_, data_type) => {
                let data = new_empty_array(&data_type).to_data().into_builder();
                make_array(data.len(rows).buffers(vec![values]).nulls(nulls).build()?)
            }
        })
    }
}

/// Arrow checks UTF-8 a byte at a time unless it is ASCII, which takes longer than a copy.
fn strings(
    ends: OffsetBuffer<i32>,
    text: Vec<u8>,
    nulls: Option<NullBuffer>,
) -> Result<StringArray, ArrowError> {
    if text.is_ascii() {
        return StringArray::try_new(ends, text.into(), nulls);
    }
    let text =
        simdutf8::basic::from_utf8(&text).map_err(|it| ArrowError::ExternalError(it.into()))?;
    let mut copy = StringBuilder::with_capacity(ends.len(), text.len());
    for (row, pair) in ends.windows(2).enumerate() {
        let is_valid = nulls.as_ref().is_none_or(|it| it.is_valid(row));
        copy.append_option(is_valid.then(|| &text[pair[0] as usize..pair[1] as usize]));
    }
    Ok(copy.finish())
}

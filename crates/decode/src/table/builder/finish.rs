use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, ListArray, StringArray, StructArray, make_array, new_empty_array,
    new_null_array,
};
use arrow_buffer::{BooleanBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType};
use bucketline_core::{Error, Result};

use super::{Builder, Parts};
use crate::table::arrow_error;

impl Builder<'_> {
    pub fn finish(self) -> Result<ArrayRef> {
        if i32::try_from(self.len.max(self.values.len())).is_err() {
            return Err(Error::data("a column holds more than 2 GiB in one block"));
        }
        self.into_array().map_err(arrow_error)
    }

    fn into_array(mut self) -> Result<ArrayRef, ArrowError> {
        self.nulls.append_n_non_nulls(self.len - self.nulls.len());
        let (len, nulls, data_type) = (self.len, self.nulls.finish(), self.kind.data_type());
        if nulls.as_ref().map_or(0, |nulls| nulls.null_count()) == len {
            return Ok(new_null_array(&data_type, len));
        }
        let finish = |part: Self| part.finish().map_err(|it| ArrowError::ExternalError(it.into()));
        let offsets = OffsetBuffer::new(self.offsets.into());
        Ok(match (self.parts, data_type) {
            (Parts::Item(item), DataType::List(field)) => {
                Arc::new(ListArray::try_new(field, offsets, finish(*item)?, nulls)?)
            }
            (Parts::Fields(parts), DataType::Struct(fields)) => {
                let arrays = parts.finish().map(|(_, part)| finish(part));
                Arc::new(StructArray::try_new(fields, arrays.collect::<Result<_, _>>()?, nulls)?)
            }
            (_, DataType::Utf8) => {
                Arc::new(StringArray::try_new(offsets, self.values.into(), nulls)?)
            }
            (_, DataType::Boolean) => {
                let bits = BooleanBuffer::collect_bool(len, |row| self.values[row] != 0);
                Arc::new(BooleanArray::new(bits, nulls))
            }
            (_, data_type) => {
                let data = new_empty_array(&data_type).to_data().into_builder();
                make_array(data.len(len).buffers(vec![self.values.into()]).nulls(nulls).build()?)
            }
        })
    }
}

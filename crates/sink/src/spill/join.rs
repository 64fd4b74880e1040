//! Copies many short stretches of records into one chunk. This blocks.
//!
//! Arrow's kernels copy row by row, or need an array for each stretch. With thousands of
//! partitions, either costs more than the copy itself, so the common types are copied here.

use std::{ops::Range, sync::Arc};

use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray, StringArray, cast::AsArray,
    downcast_primitive,
};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType};
use arrow_select::concat::concat;
use bucketline_schema::Chunk;

use super::{
    Result,
    records::{Records, by_column, lines},
};

/// Which of several sources, and rows of it.
pub(super) type Stretch = (usize, Range<usize>);

/// Copies `stretches` of `sources`, which are alike, into one chunk.
pub(super) fn join(sources: &[&Records], stretches: &[Stretch]) -> Result<Chunk> {
    let rows = stretches.iter().map(|(_, rows)| rows.len()).sum();
    let text = |(at, rows): &Stretch| sources[*at].text(rows.clone());
    match sources[0].chunk {
        Chunk::Json(_) => Ok(lines(stretches.iter().map(text), rows)),
        Chunk::Batch(_) => {
            by_column(sources, rows, |arrays| Column { arrays, stretches, rows }.join())
        }
    }
}

struct Column<'a> {
    arrays: &'a [&'a dyn Array],
    stretches: &'a [Stretch],
    rows: usize,
}

impl<'a> Column<'a> {
    fn join(&self) -> Result<ArrayRef> {
        macro_rules! primitives {
            ($type:ty, $column:ident) => {
                Ok($column.primitives::<$type>())
            };
        }
        downcast_primitive! {
            self.arrays[0].data_type() => (primitives, self),
            DataType::Utf8 => self.texts(),
            DataType::Boolean => {
                let values = self.bits(|array| Some(array.as_boolean().values()));
                Ok(Arc::new(BooleanArray::new(values, self.nulls())))
            }
            _ => {
                let slices = self.parts(|array| array).map(|(it, rows)| it.slice(rows.start, rows.len()));
                let slices: Vec<_> = slices.collect();
                concat(&Vec::from_iter(slices.iter().map(AsRef::as_ref)))
            }
        }
    }

    /// Each stretch, with the `view` of its array.
    fn parts<T: Copy>(
        &self,
        view: impl Fn(&'a dyn Array) -> T,
    ) -> impl Iterator<Item = (T, Range<usize>)> + Clone {
        let views: Vec<_> = self.arrays.iter().copied().map(view).collect();
        self.stretches.iter().map(move |(at, rows)| (views[*at], rows.clone()))
    }

    fn primitives<T: ArrowPrimitiveType>(&self) -> ArrayRef {
        let mut values = Vec::with_capacity(self.rows);
        for (source, rows) in self.parts(|array| &array.as_primitive::<T>().values()[..]) {
            values.extend_from_slice(&source[rows]);
        }
        let array = PrimitiveArray::<T>::new(values.into(), self.nulls());
        Arc::new(array.with_data_type(self.arrays[0].data_type().clone()))
    }

    fn texts(&self) -> Result<ArrayRef> {
        let parts = self.parts(|array| array.as_string::<i32>()).map(|(source, rows)| {
            let offsets = &source.value_offsets()[rows.start..=rows.end];
            (offsets, &source.value_data()[offsets[0] as usize..offsets[rows.len()] as usize])
        });
        let size = parts.clone().map(|(_, text)| text.len()).sum();
        i32::try_from(size).map_err(|_| ArrowError::OffsetOverflowError(size))?;
        let (mut offsets, mut bytes) =
            (Vec::with_capacity(self.rows + 1), Vec::with_capacity(size));
        offsets.push(0);
        for (source, text) in parts {
            let shift = bytes.len() as i32 - source[0];
            offsets.extend(source[1..].iter().map(|end| end + shift));
            bytes.extend_from_slice(text);
        }
        let offsets = OffsetBuffer::new(offsets.into());
        Ok(Arc::new(StringArray::try_new(offsets, bytes.into(), self.nulls())?))
    }

    fn nulls(&self) -> Option<NullBuffer> {
        let has_nulls = self.arrays.iter().any(|array| array.null_count() > 0);
        has_nulls.then(|| self.bits(|array| array.nulls().map(NullBuffer::inner)).into())
    }

    /// An array without bits has them all set.
    fn bits(&self, view: impl Fn(&'a dyn Array) -> Option<&'a BooleanBuffer>) -> BooleanBuffer {
        let mut joined = BooleanBufferBuilder::new(self.rows);
        for (bits, rows) in self.parts(view) {
            match bits {
                None => joined.append_n(rows.len(), true),
                Some(bits) => {
                    let range = bits.offset() + rows.start..bits.offset() + rows.end;
                    joined.append_packed_range(range, bits.values());
                }
            }
        }
        joined.finish()
    }
}

//! Values of a fixed number of bytes: long decimals, half floats, intervals and binary.

use std::borrow::Cow;

use arrow_array::Array;
use arrow_schema::{DataType, IntervalUnit};
use bucketline_core::Result;
use parquet::{
    basic::{Encoding, SortOrder},
    file::statistics::{Statistics, ValueStatistics},
    schema::types::ColumnDescriptor,
};

use super::{Values, too_many_digits};
use crate::parquet::shape::Rows;

/// Longer values get no bounds.
const BOUNDED_BYTES: usize = 64;

pub(super) struct Fixed {
    width: usize,
    open: Vec<u8>,
    /// If values are compared by their bytes, what to flip in the first one for that.
    sign: Option<u8>,
    bounds: Option<[Vec<u8>; 2]>,
}

impl Fixed {
    pub(super) fn new(leaf: &ColumnDescriptor) -> Self {
        let width = leaf.type_length() as usize;
        let sign = match leaf.sort_order() {
            _ if leaf.type_precision() > 0 => Some(0x80),
            SortOrder::UNSIGNED if width <= BOUNDED_BYTES => Some(0),
            _ => None,
        };
        Self { width, open: Vec::new(), sign, bounds: None }
    }

    /// Adds a little-endian integer as a big-endian one, if it fits.
    fn push_decimal(&mut self, value: &[u8]) -> Option<()> {
        let (kept, cut) = value.split_at(self.width);
        let sign = (kept[self.width - 1] as i8 >> 7) as u8;
        self.open.extend(kept.iter().rev());
        cut.iter().all(|&byte| byte == sign).then_some(())
    }
}

impl Values for Fixed {
    fn push(&mut self, array: &dyn Array, rows: &Rows) -> Result<()> {
        let (data, width) =
            (array.to_data(), array.data_type().primitive_width().unwrap_or(self.width));
        let value = |row: usize| &data.buffers()[0][(data.offset() + row) * width..][..width];
        for value in rows.iter().map(value) {
            // An interval is months, days and milliseconds.
            let (before, after) = match array.data_type() {
                DataType::Interval(IntervalUnit::YearMonth) => (0, 8),
                DataType::Interval(_) => (4, 0),
                DataType::FixedSizeBinary(_) | DataType::Float16 => (0, 0),
                _ => {
                    self.push_decimal(value).ok_or_else(|| too_many_digits(array))?;
                    continue;
                }
            };
            self.open.extend([0; 8][..before].iter().chain(value).chain(&[0; 8][..after]));
        }
        Ok(())
    }

    fn len(&self) -> usize {
        self.open.len() / self.width
    }

    fn plain_size(&self) -> usize {
        self.open.len()
    }

    fn direct(&mut self) -> (Encoding, Cow<'_, [u8]>) {
        if let Some(sign) = self.sign {
            let earlier = self.bounds.iter().flatten().map(Vec::as_slice);
            let values = self.open.chunks(self.width).chain(earlier);
            let ranked = values.map(|value| (value[0] ^ sign, value));
            let bounds = ranked.clone().min().zip(ranked.max());
            self.bounds = bounds.map(|(least, most)| [least.1.to_vec(), most.1.to_vec()]);
        }
        (Encoding::PLAIN, self.open[..].into())
    }

    fn clear(&mut self) {
        self.open.clear();
    }

    fn statistics(&mut self, nulls: u64) -> Statistics {
        let bound = |side: usize| self.bounds.as_ref().map(|bounds| bounds[side].clone().into());
        Statistics::FixedLenByteArray(ValueStatistics::new(
            bound(0),
            bound(1),
            None,
            Some(nulls),
            false,
        ))
    }

    fn memory_size(&self) -> usize {
        self.open.capacity()
    }
}

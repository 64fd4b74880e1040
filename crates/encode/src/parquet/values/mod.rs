//! The values of an open page that are not null, with their column's dictionary and bounds.

mod bounds;
mod fixed;
mod numbers;
mod plain;
mod table;
mod texts;
mod words;
mod worth;

use std::borrow::Cow;

use arrow_array::Array;
use bucketline_core::{Error, Result};
use parquet::{
    basic::{Encoding, Type},
    file::statistics::Statistics,
    schema::types::ColumnDescriptor,
};

use super::shape::Rows;
use super::snappy::Grain;

/// One implementation for each way in which Parquet lays values out.
pub(super) trait Values: Send {
    fn push(&mut self, array: &dyn Array, rows: &Rows) -> Result<()>;

    fn len(&self) -> usize;

    fn plain_size(&self) -> usize;

    /// The open values without a dictionary.
    fn direct(&mut self) -> (Encoding, Cow<'_, [u8]>);

    /// Drops the open values, once a page holds them.
    fn clear(&mut self);

    /// Of all pages.
    fn statistics(&mut self, nulls: u64) -> Statistics;

    fn memory_size(&self) -> usize;

    fn grain(&self) -> Grain {
        Grain::Bytes
    }

    /// The open values as indices into the dictionary. Once that does not pay, it never does.
    fn index(&mut self, _is_only_page: bool) -> Option<&[u32]> {
        None
    }

    /// The number of the dictionary's values and their plain bytes.
    fn dictionary(&self) -> (usize, Cow<'_, [u8]>) {
        Default::default()
    }

    fn dictionary_size(&self) -> usize {
        0
    }
}

pub(super) fn of(leaf: &ColumnDescriptor) -> Box<dyn Values> {
    match leaf.physical_type() {
        Type::BYTE_ARRAY => Box::new(texts::Texts::new(leaf)),
        Type::FIXED_LEN_BYTE_ARRAY => Box::new(fixed::Fixed::new(leaf)),
        _ => Box::new(numbers::Numbers::new(leaf)),
    }
}

fn too_many_digits(array: &dyn Array) -> Error {
    Error::data(format!("a value has more digits than its type, {}", array.data_type()))
}

//! Guesses at the memory that stored values take once they are decoded.

use bucketline_core::Result;
use parquet::{
    basic::Type,
    file::metadata::{ColumnChunkMetaData, RowGroupMetaData},
};

use super::windows::{Windows, first_page};
use crate::stored::varint;

/// The decoded bytes of some row groups.
pub(super) struct Sizes {
    /// Of each top-level column.
    pub columns: Vec<u64>,
    /// Of one row, in the group whose rows are longest.
    pub row: u64,
}

impl Sizes {
    pub fn of(groups: &[RowGroupMetaData], windows: &Windows) -> Result<Self> {
        let mut sizes = Self { columns: Vec::new(), row: 1 };
        for group in groups {
            let (schema, mut all) = (group.schema_descr(), 0u64);
            sizes.columns.resize(schema.root_schema().get_fields().len(), 0);
            for (at, leaf) in group.columns().iter().enumerate() {
                let size = leaf_size(leaf, windows)?.unsigned_abs();
                let column = &mut sizes.columns[schema.get_column_root_idx(at)];
                (*column, all) = (column.saturating_add(size), all.saturating_add(size));
            }
            sizes.row = sizes.row.max(all / group.num_rows().unsigned_abs().max(1));
        }
        Ok(sizes)
    }
}

fn leaf_size(leaf: &ColumnChunkMetaData, windows: &Windows) -> Result<i64> {
    let listed = leaf.unencoded_byte_array_data_bytes();
    let width = match (leaf.column_type(), u64::try_from(first_page(leaf))) {
        (Type::BYTE_ARRAY, Ok(start)) if listed.is_none() && leaf.num_values() > 0 => {
            dictionary_width(&windows.at_least(start, 1)?).unwrap_or(0)
        }
        _ => leaf.column_descr().type_length().into(),
    };
    let values = leaf.num_values().saturating_mul(width.max(4));
    Ok(values.max(leaf.uncompressed_size()).max(listed.unwrap_or(0)))
}

/// The mean bytes of a value in the page that starts with `header`, if that is a dictionary.
///
/// The header is Thrift: the page's type, its size and other numbers, then a struct that starts with
/// the count of its values. The library keeps its own reading of it private.
fn dictionary_width(mut header: &[u8]) -> Option<i64> {
    const NUMBER: u8 = 5;
    const DICTIONARY_PAGE: i64 = 2;
    let mut next_number = || match header.split_off_first()? & 15 {
        NUMBER => varint::signed(&mut header),
        _ => None,
    };
    let (kind, size) = (next_number()?, next_number()?);
    while next_number().is_some() {}
    size.checked_div(next_number().filter(|_| kind == DICTIONARY_PAGE)?)
}

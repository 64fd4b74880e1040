use std::sync::Arc;

use arrow_schema::{DataType, FieldRef, Fields, Schema, TimeUnit};
use bucketline_core::Result;
use bucketline_schema::{Kind, Shape};
use bytes::Bytes;
use parquet::{
    arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions},
    basic::Type,
    file::metadata::{
        FileMetaData, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader,
        ParquetStatisticsPolicy,
    },
    schema::types::ColumnDescPtr,
};

use super::object::Object;
use crate::stored::too_deep;

pub(super) const MAGIC: &[u8] = b"PAR1";

/// Enough for most footers, so that one request fetches them.
const TAIL_SIZE: u64 = 256 << 10;

pub(super) fn tail(object: &Object) -> Result<Bytes> {
    object.read(object.size.saturating_sub(TAIL_SIZE)..object.size)
}

/// Reads the footer, checks the limits, and settles the Arrow types that pages are decoded to.
pub(super) fn read(object: &Object, tail: Bytes) -> Result<ArrowReaderMetadata> {
    let damaged = |error| object.damaged(error);
    let options =
        ParquetMetaDataOptions::new().with_column_stats_policy(ParquetStatisticsPolicy::SkipAll);
    let footer = super::dremio::mend(&footer(object, tail)?);
    let metadata = ParquetMetaDataReader::decode_metadata_with_options(&footer, Some(&options));
    let metadata = Arc::new(recount(metadata.map_err(damaged)?));
    let (leaves, limits) = (metadata.file_metadata().schema_descr(), object.origin.limits);
    if leaves.root_schema().get_fields().len() > limits.max_columns {
        return Err(object.origin.invalid(Shape::too_wide(limits.max_columns)));
    }
    // A list takes two levels of a path.
    let depth = |leaf: &ColumnDescPtr| {
        leaf.path().parts().len().saturating_sub(leaf.max_rep_level().unsigned_abs().into())
    };
    if leaves.columns().iter().any(|leaf| depth(leaf) > limits.max_depth) {
        return Err(object.origin.invalid(too_deep(limits.max_depth)));
    }
    let load = |options| ArrowReaderMetadata::try_new(metadata.clone(), options).map_err(damaged);
    let stored = load(ArrowReaderOptions::new())?;
    let mut leaves = leaves.columns().iter();
    let fields: Fields =
        stored.schema().fields().iter().map(|it| retype(it, &mut leaves)).collect();
    if &fields == stored.schema().fields() {
        return Ok(stored);
    }
    load(ArrowReaderOptions::new().with_schema(Schema::new(fields).into()))
}

fn footer(object: &Object, tail: Bytes) -> Result<Bytes> {
    let parts = tail.strip_suffix(MAGIC).and_then(|rest| rest.split_last_chunk());
    let Some((before, &length)) = parts else {
        return Err(object.damaged("it has no footer, so it is truncated or of another format"));
    };
    let (length, end) = (u32::from_le_bytes(length), object.size - 8);
    match before.len().checked_sub(length as usize) {
        Some(start) => Ok(tail.slice(start..before.len())),
        None => object.read(end.wrapping_sub(length.into())..end),
    }
}

/// Takes the number of rows from the row groups, since some writers leave the file's at zero.
fn recount(metadata: ParquetMetaData) -> ParquetMetaData {
    let rows = metadata.row_groups().iter().map(|it| it.num_rows()).fold(0, i64::saturating_add);
    let file = metadata.file_metadata();
    let file = FileMetaData::new(
        file.version(),
        rows,
        file.created_by().map(Into::into),
        file.key_value_metadata().cloned(),
        file.schema_descr_ptr(),
        file.column_orders().cloned(),
    );
    ParquetMetaData::new(file, metadata.into_builder().take_row_groups())
}

/// Asks for INT96 in microseconds, which reach the year 9999, and for plain strings and bytes.
fn retype(field: &FieldRef, leaves: &mut std::slice::Iter<ColumnDescPtr>) -> FieldRef {
    let mut inner = |field| retype(field, leaves);
    let data_type = match field.data_type() {
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(inner).collect()),
        DataType::List(item) => DataType::List(inner(item)),
        DataType::LargeList(item) => DataType::LargeList(inner(item)),
        DataType::ListView(item) => DataType::ListView(inner(item)),
        DataType::LargeListView(item) => DataType::LargeListView(inner(item)),
        DataType::FixedSizeList(item, size) => DataType::FixedSizeList(inner(item), *size),
        DataType::Map(entries, sorted) => DataType::Map(inner(entries), *sorted),
        stored => match (leaves.next().map(|leaf| leaf.physical_type()), Kind::of(field)) {
            (Some(Type::INT96), Kind::Plain(DataType::Timestamp(_, zone))) => {
                DataType::Timestamp(TimeUnit::Microsecond, zone)
            }
            (_, Kind::Plain(plain @ (DataType::Utf8 | DataType::Binary))) => plain,
            _ => stored.clone(),
        },
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}

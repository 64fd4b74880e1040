//! Chooses each column's encoding for a row group, by trying its first rows.
//!
//! Only what warehouses read is used: version 1 pages with plain, dictionary or delta-integer
//! values.

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parquet::{
    basic::{Compression, Encoding, Type},
    errors::Result,
    file::{
        metadata::ColumnChunkMetaData,
        properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder},
    },
    schema::types::{ColumnDescriptor, SchemaDescriptor},
};

use super::group::RowGroup;

/// The rows that are tried.
pub(super) const SAMPLE_ROWS: usize = 4096;
const PAGE_BYTES: usize = 256 << 10;

/// The settings for too few rows to choose from.
pub(super) fn defaults(codec: Compression) -> WriterPropertiesBuilder {
    WriterProperties::builder().set_compression(codec).set_data_page_size_limit(PAGE_BYTES)
}

/// The settings for a row group that starts with `batches`.
pub(super) fn choose(
    schema: &SchemaRef,
    layout: &SchemaDescriptor,
    codec: Compression,
    batches: &[RecordBatch],
) -> Result<WriterProperties> {
    let sample = first_rows(batches);
    let attempt = |settings: WriterPropertiesBuilder| {
        let settings = settings.set_statistics_enabled(EnabledStatistics::None).build();
        let mut group = RowGroup::new(schema, layout, settings)?;
        group.write(&sample)?;
        group.close()
    };
    let mut settings = defaults(codec).set_dictionary_enabled(false);
    for column in layout.columns().iter().filter(|column| is_integer(column)) {
        settings =
            settings.set_column_encoding(column.path().clone(), Encoding::DELTA_BINARY_PACKED);
    }
    let indexed = attempt(defaults(Compression::UNCOMPRESSED))?;
    let direct = attempt(settings.clone())?;
    for (indexed, direct) in indexed.iter().zip(&direct) {
        let (indexed, direct) = (&indexed.close().metadata, &direct.close().metadata);
        let path = direct.column_path().clone();
        if dictionary_pays(indexed, direct) {
            settings = settings.set_column_dictionary_enabled(path, true);
        } else if codec == Compression::SNAPPY && snappy_is_wasted(direct) {
            settings = settings.set_column_compression(path, Compression::UNCOMPRESSED);
        }
    }
    Ok(settings.build())
}

fn first_rows(batches: &[RecordBatch]) -> Vec<RecordBatch> {
    let mut wanted = SAMPLE_ROWS;
    let slices = batches.iter().map_while(|batch| {
        let rows = batch.num_rows().min(wanted);
        wanted -= rows;
        (rows > 0).then(|| batch.slice(0, rows))
    });
    slices.collect()
}

fn is_integer(column: &ColumnDescriptor) -> bool {
    matches!(column.physical_type(), Type::INT32 | Type::INT64)
}

/// Compares a column written with a dictionary and no codec to the same written without one.
fn dictionary_pays(indexed: &ColumnChunkMetaData, direct: &ColumnChunkMetaData) -> bool {
    let indices = indexed.uncompressed_size() - dictionary_size(indexed);
    let plain = match direct.column_type() {
        Type::INT32 => 4 * direct.num_values(),
        Type::INT64 => 8 * direct.num_values(),
        _ => direct.uncompressed_size(),
    };
    // A few repeats in the sample mean many in a row group, which is far longer.
    let repeats = dictionary_size(indexed) * 10 < plain * 9;
    repeats && indices * 10 < direct.compressed_size() * 9
}

/// Until a chunk joins a file, its dictionary page is its last.
fn dictionary_size(column: &ColumnChunkMetaData) -> i64 {
    column.dictionary_page_offset().map_or(0, |start| column.compressed_size() - start)
}

/// Snappy gives up quickly on random numbers, but searches random text, such as ids, in vain.
fn snappy_is_wasted(direct: &ColumnChunkMetaData) -> bool {
    direct.column_type() == Type::BYTE_ARRAY
        && direct.uncompressed_size() > 32 << 10
        && direct.compressed_size() * 100 > direct.uncompressed_size() * 95
}

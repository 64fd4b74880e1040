//! Parquet: values, types, encodings and row groups.

use std::{collections::HashMap, sync::Arc};

use arrow_array::{types::*, *};
use arrow_schema::{DataType, Field, TimeUnit};
use arrow_select::concat::concat_batches;
use bucketline_core::{Compression, ErrorKind};
use bucketline_encode::Format;
use bucketline_schema::JSON_TEXT_KEY;
use bytes::Bytes;
use parquet::{
    arrow::{arrow_reader::ParquetRecordBatchReaderBuilder, parquet_to_arrow_schema},
    basic,
    file::metadata::ParquetMetaData,
};
use proptest::prelude::*;

use crate::support::*;

pub fn read(stored: Vec<u8>) -> (RecordBatch, Arc<ParquetMetaData>) {
    let reader = ParquetRecordBatchReaderBuilder::try_new(Bytes::from(stored)).unwrap();
    let (schema, metadata) = (reader.schema().clone(), reader.metadata().clone());
    let batches: Vec<_> = reader.build().unwrap().map(Result::unwrap).collect();
    (concat_batches(&schema, &batches).unwrap(), metadata)
}

pub fn round_trip(batch: &RecordBatch) -> (RecordBatch, Arc<ParquetMetaData>) {
    read(encode(encoder(".parquet"), [batch.clone()]))
}

#[test]
fn types_and_field_metadata_are_kept() {
    let marked = HashMap::from([(JSON_TEXT_KEY.to_owned(), "true".to_owned())]);
    let item = Field::new("element", DataType::Utf8, true).with_metadata(marked);
    for batch in [
        column(UInt64Array::from(vec![u64::MAX])),
        column(Decimal128Array::from(vec![-4150]).with_precision_and_scale(9, 2).unwrap()),
        column(TimestampNanosecondArray::from(vec![1]).with_timezone("+02:00")),
        column(StringViewArray::from(vec!["a"])),
        column(DictionaryArray::<Int8Type>::from_iter(["a", "b", "a"])),
        column(list(item, StringArray::from(vec!["{}"]))),
        events(0),
    ] {
        assert_eq!(round_trip(&batch).0, batch);
    }
}

#[test]
fn types_that_readers_misread_are_replaced() {
    let nulls = list(Field::new_list_field(DataType::Null, true), NullArray::new(2));
    let seconds = map(Int8Array::from(vec![1]), TimestampSecondArray::from(vec![-1]));
    let millis = DataType::Timestamp(TimeUnit::Millisecond, None);
    for (batch, path, leaf_type) in [
        (column(NullArray::new(3)), "v", DataType::Utf8),
        (column(Date64Array::from(vec![-86_400_000])), "v", DataType::Date32),
        (column(Time32SecondArray::from(vec![5])), "v", DataType::Time32(TimeUnit::Millisecond)),
        (column(nulls), "v.list.element", DataType::Utf8),
        (column(seconds), "v.key_value.value", millis),
    ] {
        let (stored, metadata) = round_trip(&batch);
        assert_eq!(text(&stored), text(&batch));
        let leaf = metadata.file_metadata().schema_descr().columns().last().unwrap();
        assert_eq!(leaf.path().string(), path);
        // The type that a reader sees without the Arrow schema that the file also holds.
        let bare = parquet_to_arrow_schema(metadata.file_metadata().schema_descr(), None).unwrap();
        assert_eq!(bare.flattened_fields().last().unwrap().data_type(), &leaf_type);
    }
}

#[test]
fn what_parquet_cannot_hold_is_refused() {
    for (batch, cause) in [
        (column(StructArray::new_empty_fields(1, None)), "column \"v\": Parquet has no type"),
        (column(Date64Array::from(vec![1])), "value 1 does not fit"),
        (column(TimestampSecondArray::from(vec![i64::MAX])), "does not fit"),
        (events(1).project(&[0, 0]).unwrap(), "two columns of one name"),
    ] {
        let error = encoder(".parquet").write(&batch.into()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Data);
        assert!(error.to_string().contains(cause), "{error}");
    }
    let json = passed("{}\n");
    assert_eq!(encoder(".parquet").write(&json).unwrap_err().kind(), ErrorKind::Config);
}

#[test]
fn records_without_fields_keep_their_number() {
    let (stored, _) = round_trip(&no_columns(3));
    assert_eq!((stored.num_rows(), stored["_empty"].null_count()), (3, 3));
}

#[test]
fn other_columns_are_drift() {
    for columns in [&[0, 1][..], &[1, 0, 2, 3]] {
        let mut encoder = encoder(".parquet");
        encoder.write(&events(1).into()).unwrap();
        let error = encoder.write(&events(1).project(columns).unwrap().into()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Drift);
    }
}

#[test]
fn each_column_gets_the_encoding_that_suits_it() {
    use basic::{Compression::*, Encoding::*};
    let batch = events(20_000);
    for step in [20, 20_000] {
        let (stored, metadata) = read(encode(encoder(".parquet"), slices(&batch, step)));
        assert!(stored == batch);
        let columns = metadata.row_group(0).columns();
        assert!(columns.iter().all(|column| column.statistics().is_some()));
        let chosen = columns.iter().map(|column| {
            let uses = |wanted: &_| column.encodings().any(|used| used == *wanted);
            ([DELTA_BINARY_PACKED, RLE_DICTIONARY].into_iter().find(uses), column.compression())
        });
        let words = (Some(RLE_DICTIONARY), SNAPPY);
        let expected = [(Some(DELTA_BINARY_PACKED), SNAPPY), (None, SNAPPY), words, words];
        assert_eq!(chosen.collect::<Vec<_>>(), expected, "chunks of {step}");
    }
}

#[test]
fn nulls_are_not_taken_for_repeats() {
    let mut random = fastrand::Rng::with_seed(7);
    let sparse: Int64Array = (0..70_000).map(|_| random.bool().then(|| random.i64(..))).collect();
    let (_, metadata) = round_trip(&column(sparse));
    assert_eq!(metadata.row_group(0).column(0).dictionary_page_offset(), None);
}

#[test]
fn sparse_columns_get_long_pages() {
    let one_value: ArrayRef =
        Arc::new(Int64Array::from_iter((0..8000).map(|at| (at == 0).then_some(1))));
    let columns = (0..1000).map(|at| (format!("k{at}"), one_value.clone()));
    let (_, metadata) = round_trip(&RecordBatch::try_from_iter(columns).unwrap());
    // Eight pages would take twice that for their headers alone.
    assert!(metadata.row_group(0).column(0).compressed_size() < 70);
}

#[test]
fn one_large_batch_is_cut_into_row_groups() {
    let (_, metadata) = round_trip(&column(BooleanArray::from(vec![true; 1_000_001])));
    let rows: Vec<_> = metadata.row_groups().iter().map(|group| group.num_rows()).collect();
    assert_eq!(rows, [1_000_000, 1]);

    let blobs = (0..400u32).map(|index| index.to_le_bytes().repeat(25_000));
    let plain = with_codec(Format::Parquet, Compression::None);
    let (_, metadata) = read(encode(plain, [column(BinaryArray::from_iter_values(blobs))]));
    assert!((16 << 20..32 << 20).contains(&metadata.row_group(0).compressed_size()));
}

#[test]
fn a_flush_gives_up_the_memory() {
    let mut encoder = encoder(".parquet");
    encoder.write(&events(10_000).into()).unwrap();
    assert!(encoder.memory_size() > 300_000);
    encoder.flush().unwrap();
    assert!(encoder.take().concat().len() > 300_000);
    assert_eq!(encoder.memory_size(), 0);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn rows_come_back(rows in rows(), step in 1..20usize, codec in 0..4usize) {
        let codecs = [Compression::None, Compression::Snappy, Compression::Gzip, Compression::Zstd];
        let encoder = with_codec(Format::Parquet, codecs[codec]);
        let batch = batch_of(&rows);
        prop_assert_eq!(text(&read(encode(encoder, slices(&batch, step))).0), text(&batch));
    }
}

//! Avro, read back by another implementation.

use std::sync::Arc;

use arrow_array::*;
use arrow_avro::reader::ReaderBuilder;
use arrow_schema::{DataType, Field};
use bucketline_core::Compression;
use bucketline_encode::{Encoder, Format};
use proptest::prelude::*;

use crate::support::*;

/// The rows of a file, as JSON lines.
fn read(file: &[u8]) -> String {
    ReaderBuilder::new().build(file).unwrap().map(|batch| text(&batch.unwrap())).collect()
}

fn plain() -> Encoder {
    with_codec(Format::Avro, Compression::None)
}

#[test]
fn types_that_avro_lacks_are_widened() {
    let decimals = [0, -1, 127, 128, -128, -129, 10_i128.pow(38) - 1];
    for batch in [
        column(Int8Array::from(vec![i8::MIN])),
        column(UInt32Array::from(vec![u32::MAX])),
        column(UInt64Array::from(vec![u64::MAX])),
        column(Int64Array::from(vec![i64::MIN, i64::MAX])),
        column(Decimal128Array::from_iter_values(decimals)),
        column(Time32SecondArray::from(vec![86_399])),
        column(TimestampSecondArray::from(vec![-1]).with_timezone("+02:00")),
        column(TimestampNanosecondArray::from(vec![1])),
        column(StringViewArray::from(vec!["a"])),
        column(DictionaryArray::<types::Int8Type>::from_iter([Some("a"), None])),
        column(NullArray::new(2)),
        column(list(Field::new_list_field(DataType::UInt8, false), UInt8Array::from(vec![255]))),
        column(map(LargeStringArray::from(vec!["k"]), Int16Array::from(vec![None]))),
    ] {
        assert_eq!(read(&encode(plain(), [batch.clone()])), text(&batch));
    }
}

#[test]
fn what_has_no_lossless_form_is_refused() {
    for batch in [
        column(Time64NanosecondArray::from(vec![1])),
        column(DurationSecondArray::from(vec![1])),
        column(TimestampSecondArray::from(vec![i64::MAX])),
        column(Decimal128Array::from(vec![1]).with_precision_and_scale(5, -2).unwrap()),
        column(map(Int8Array::from(vec![1]), Int8Array::from(vec![1]))),
    ] {
        let error = plain().write(&batch.into()).unwrap_err().to_string();
        assert!(error.contains("column \"v\"") && error.contains("--to ndjson"), "{error}");
    }
}

#[test]
fn names_become_legal_and_stay_distinct() {
    let names = ["a b", "A_b", "a-b", "a_b_3", "1st", "", "é", "x", "x"];
    let one: ArrayRef = Arc::new(Int32Array::from(vec![1]));
    let batch = RecordBatch::try_from_iter(names.map(|name| (name, one.clone()))).unwrap();
    let file = encode(plain(), [batch]);
    let schema = ReaderBuilder::new().build(&file[..]).unwrap().schema();
    let names: Vec<_> = schema.fields().iter().map(|field| field.name()).collect();
    assert_eq!(names, ["a_b_2", "A_b", "a_b_4", "a_b_3", "_1st", "_", "__2", "x", "x_2"]);
}

#[test]
fn many_blocks_keep_their_order() {
    let batch = events(20_000);
    for step in [20_000, 70] {
        assert!(read(&encode(plain(), slices(&batch, step))) == text(&batch));
    }
    assert_eq!(read(&encode(plain(), [events(0)])), "");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn rows_survive(rows in rows(), step in 1..20_usize) {
        let batch = batch_of(&rows);
        prop_assert_eq!(read(&encode(plain(), slices(&batch, step))), text(&batch));
    }
}

//! The JSON text of every Arrow type.

use std::{collections::HashMap, sync::Arc};

use arrow_array::{types::*, *};
use arrow_buffer::{IntervalDayTime, IntervalMonthDayNano, i256};
use arrow_schema::{DataType, Field, UnionFields};
use bucketline_schema::JSON_TEXT_KEY;
use proptest::prelude::*;
use serde_json::value::RawValue;

use crate::support::*;

/// The text of each value.
fn values(array: impl Array + 'static) -> Vec<String> {
    let text = text(&column(array));
    let value = |line| serde_json::from_str::<HashMap<&str, &RawValue>>(line).unwrap()["v"].get();
    text.lines().map(|line| value(line).to_owned()).collect()
}

#[track_caller]
fn check(array: impl Array + 'static, expected: &str) {
    let rest = array.slice(1, array.len() - 1);
    let all = values(array);
    assert_eq!(all.join(" "), expected);
    assert_eq!(values(rest), all[1..]);
}

fn decimals<T: DecimalType>(values: &[T::Native], scale: i8) -> PrimitiveArray<T> {
    let array = PrimitiveArray::from_iter_values(values.iter().copied());
    array.with_precision_and_scale(T::MAX_PRECISION, scale).unwrap()
}

#[test]
fn numbers_keep_their_digits() {
    check(Int8Array::from(vec![Some(i8::MIN), None]), "-128 null");
    check(UInt64Array::from(vec![u64::MAX]), "18446744073709551615");
    check(Float64Array::from(vec![1.0, -0.0, 0.1, 5e-324]), "1.0 -0.0 0.1 5e-324");
    let odd = vec![0.1, f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
    check(Float32Array::from(odd), r#"0.1 "NaN" "Infinity" "-Infinity""#);
    let half = <Float16Type as ArrowPrimitiveType>::Native::from_f32;
    let halves = [0.1, 10008.0, -0.0, f32::NAN].map(half);
    check(Float16Array::from_iter_values(halves), r#"0.099975586 10008.0 -0.0 "NaN""#);
    check(decimals::<Decimal32Type>(&[-4150, 5, -5, 0], 2), "-41.50 0.05 -0.05 0.00");
    check(decimals::<Decimal64Type>(&[-12, 0], -3), "-12000 0");
    check(decimals::<Decimal128Type>(&[9_223_372_036_854_775_809], 0), "9223372036854775809");
    let large = i256::from_i128(10).wrapping_pow(50);
    check(decimals::<Decimal256Type>(&[large], 49), &format!("10.{}", "0".repeat(49)));
    check(BooleanArray::from(vec![Some(true), Some(false), None]), "true false null");
    check(NullArray::new(2), "null null");
}

#[test]
fn integers_of_every_length_are_exact() {
    let scaled = (0..10_000).flat_map(|n| [n, n * 10_001, n * 99_991]);
    let (all, expected): (Vec<i64>, Vec<_>) = scaled.map(|n| (n, n.to_string())).unzip();
    assert_eq!(values(Int64Array::from(all)), expected);
}

#[test]
fn times_are_iso_over_their_whole_range() {
    check(
        Date32Array::from(vec![0, 2_932_896, 2_932_897, -719_529, i32::MAX, i32::MIN]),
        r#""1970-01-01" "9999-12-31" "+10000-01-01" "-0001-12-31" "+5881580-07-11" "-5877641-06-23""#,
    );
    check(Date64Array::from(vec![-86_400_000, 1]), r#""1969-12-31" "1970-01-01T00:00:00.001""#);
    check(
        TimestampSecondArray::from(vec![i64::MAX, i64::MIN]),
        r#""+292277026596-12-04T15:30:07" "-292277022657-01-27T08:29:52""#,
    );
    check(
        TimestampSecondArray::from(vec![5, -1, 0, 86_399, 86_400]),
        r#""1970-01-01T00:00:05" "1969-12-31T23:59:59" "1970-01-01T00:00:00" "1970-01-01T23:59:59" "1970-01-02T00:00:00""#,
    );
    check(
        TimestampSecondArray::from(vec![
            253_402_300_800,
            253_402_300_799,
            -62_167_219_201,
            -62_167_219_200,
        ]),
        r#""+10000-01-01T00:00:00" "9999-12-31T23:59:59" "-0001-12-31T23:59:59" "0000-01-01T00:00:00""#,
    );
    let zoned = TimestampMillisecondArray::from(vec![-1]).with_timezone("Asia/Tokyo");
    check(zoned, r#""1969-12-31T23:59:59.999Z""#);
    check(TimestampMicrosecondArray::from(vec![10]), r#""1970-01-01T00:00:00.000010""#);
    check(TimestampNanosecondArray::from(vec![i64::MIN]), r#""1677-09-21T00:12:43.145224192""#);
    check(Time32SecondArray::from(vec![86_399, 360_000]), r#""23:59:59" "100:00:00""#);
    check(Time32MillisecondArray::from(vec![-1]), r#""-00:00:00.001""#);
    check(Time64MicrosecondArray::from(vec![1]), r#""00:00:00.000001""#);
    check(Time64NanosecondArray::from(vec![1]), r#""00:00:00.000000001""#);
    check(DurationSecondArray::from(vec![0, i64::MIN]), r#""PT0S" "-PT9223372036854775808S""#);
    check(DurationMillisecondArray::from(vec![-1250]), r#""-PT1.250S""#);
    check(DurationMicrosecondArray::from(vec![1]), r#""PT0.000001S""#);
    check(DurationNanosecondArray::from(vec![1]), r#""PT0.000000001S""#);
    check(IntervalYearMonthArray::from(vec![14]), r#""P14M0DT0S""#);
    check(IntervalDayTimeArray::from(vec![IntervalDayTime::new(2, 500)]), r#""P0M2DT0.500S""#);
    let mixed = IntervalMonthDayNano::new(1, -2, -3);
    check(IntervalMonthDayNanoArray::from(vec![mixed]), r#""P1M-2DT-0.000000003S""#);
}

#[test]
fn text_is_escaped_and_binary_is_base64() {
    let (texts, expected) = (vec!["é\"\\\n\u{1}", "", "a"], r#""é\"\\\n\u0001" "" "a""#);
    check(StringArray::from(texts.clone()), expected);
    check(LargeStringArray::from(texts.clone()), expected);
    check(StringViewArray::from(texts), expected);
    let (bytes, expected) = ([[0xff, 0xfe], [0, 1]], r#""//4=" "AAE=""#);
    check(BinaryArray::from_iter_values(bytes), expected);
    check(LargeBinaryArray::from_iter_values(bytes), expected);
    check(BinaryViewArray::from_iter_values(bytes), expected);
    check(FixedSizeBinaryArray::try_from_iter(bytes.iter()).unwrap(), expected);
}

#[test]
fn nested_and_indirect_values_are_written_out() {
    let lists = || [Some(vec![Some(1), None]), None, Some(vec![Some(2), Some(3)])];
    let expected = "[1,null] null [2,3]";
    check(LargeListArray::from_iter_primitive::<Int8Type, _, _>(lists()), expected);
    check(ListViewArray::from_iter_primitive::<Int8Type, _, _>(lists()), expected);
    check(LargeListViewArray::from_iter_primitive::<Int8Type, _, _>(lists()), expected);
    check(FixedSizeListArray::from_iter_primitive::<Int8Type, _, _>(lists(), 2), expected);
    check(StructArray::new_empty_fields(1, None), "{}");
    let record = |name, part: ArrayRef| StructArray::try_from(vec![(name, part)]).unwrap();
    let inner = record("b", Arc::new(StringArray::from(vec!["x", "y"])));
    check(record("a", Arc::new(inner)), r#"{"a":{"b":"x"}} {"a":{"b":"y"}}"#);
    check(map(Int8Array::from(vec![1, 2]), NullArray::new(2)), r#"{"1":null,"2":null}"#);
    let key = list(Field::new_list_field(DataType::Utf8, true), StringArray::from(vec!["a"]));
    check(map(key, Int8Array::from(vec![1])), r#"{"[\"a\"]":1}"#);

    let words = Arc::new(StringArray::from(vec![Some("a"), None]));
    let keys = Int8Array::from(vec![Some(0), Some(1), None]);
    check(DictionaryArray::new(keys, words.clone()), r#""a" null null"#);
    check(RunArray::try_new(&Int16Array::from(vec![2, 3]), &*words).unwrap(), r#""a" "a" null"#);
    let variants = [Field::new("n", DataType::Int8, true), Field::new("s", DataType::Utf8, true)];
    let children: Vec<ArrayRef> = vec![words, Arc::new(Int8Array::from(vec![4, 5]))];
    let fields = UnionFields::try_new([3, 7], variants.into_iter().rev()).unwrap();
    check(UnionArray::try_new(fields, vec![3, 7].into(), None, children).unwrap(), r#""a" 5"#);
}

#[test]
fn marked_strings_give_the_json_they_hold() {
    let item = Field::new_list_field(DataType::Utf8, true);
    let item = item.with_metadata(HashMap::from([(JSON_TEXT_KEY.to_owned(), "true".to_owned())]));
    let texts = vec![Some("{\"a\":\n1.50}"), Some("\"x\""), None, Some("{oops"), Some("")];
    check(list(item, StringArray::from(texts)), r#"[{"a": 1.50},"x",null,"{oops",""]"#);
}

#[test]
fn rows_without_columns_are_empty_objects() {
    assert_eq!(text(&no_columns(2)), "{}\n{}\n");
}

#[derive(serde::Deserialize)]
struct Record {
    int: Option<i64>,
    float: Box<RawValue>,
    text: Option<String>,
    list: Option<Vec<Option<i32>>>,
    inner: Option<HashMap<String, bool>>,
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn rows_come_back_from_an_array(rows in rows(), step in 1..20usize) {
        let stored = encode(encoder(".json"), slices(&batch_of(&rows), step));
        let read = serde_json::from_slice::<Vec<Record>>(&stored).unwrap().into_iter().map(|r| {
            (r.int, r.float.get().parse().ok(), r.text, r.list, r.inner.map(|inner| inner["flag"]))
        });
        prop_assert_eq!(read.collect::<Vec<Row>>(), rows);
    }

    #[test]
    fn timestamps_come_back(
        micros in proptest::collection::vec(-60_000_000_000_000_000..250_000_000_000_000_000i64, 200),
    ) {
        let texts = values(TimestampMicrosecondArray::from(micros.clone()).with_timezone_utc());
        let read = texts.iter().map(|text| serde_json::from_str::<jiff::Timestamp>(text).unwrap());
        prop_assert_eq!(read.map(|time| time.as_microsecond()).collect::<Vec<_>>(), micros);
    }
}

#[test]
fn doubles_with_two_decimals_have_the_fewest_digits() {
    let hundredths = (-5..1200).chain(99_999_900..100_000_100).map(|it| f64::from(it) / 100.0);
    let values: Vec<_> = hundredths.flat_map(|it| [it, it.next_up(), -it]).collect();
    let line = |value| format!("{}\n", serde_json::json!({"v": value}));
    let expected: String = values.iter().map(line).collect();
    assert!(text(&column(Float64Array::from(values))) == expected);
}

#[test]
fn the_longest_interval_fits_after_a_long_key() {
    let longest = types::IntervalMonthDayNano::new(i32::MIN, i32::MIN, i64::MIN);
    let values = IntervalMonthDayNanoArray::from(vec![longest; 2]);
    let key = "k".repeat(100);
    let line = format!("{{\"{key}\":\"P-2147483648M-2147483648DT-9223372036.854775808S\"}}\n");
    assert_eq!(text(&named(&key, values)), line.repeat(2));
}

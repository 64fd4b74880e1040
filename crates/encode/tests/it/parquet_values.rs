//! Parquet pages of random arrays, beside what the `parquet` crate writes for them.

use std::{ops::Range, sync::Arc};

use arrow_array::{types::*, *};
use arrow_buffer::{IntervalDayTime, NullBuffer, OffsetBuffer, i256};
use arrow_schema::{DataType, Field, FieldRef};
use bucketline_core::ErrorKind;
use fastrand::Rng;
use parquet::{arrow::ArrowWriter, basic::Encoding, file::statistics::Statistics};

use crate::{
    parquet::{read, round_trip},
    support::*,
};

/// Numbers of some width that repeat not at all, often, in runs, or only at first.
fn numbers(random: &mut Rng, count: usize) -> Vec<Option<i64>> {
    let (shift, nulls) = (random.u32(..64), [0.0, 0.0, 0.01, 0.5, 1.0][random.usize(..5)]);
    let (pattern, pool): (_, [i64; 40]) = (random.u8(..4), [(); 40].map(|()| random.i64(..)));
    let number = |at: usize| {
        let number = match pattern {
            0 => pool[random.usize(..40)],
            1 => pool[at / 100 % 40],
            2 if at < count / 2 => pool[random.usize(..40)],
            _ => random.i64(..),
        };
        (random.f64() >= nulls).then_some(number >> shift)
    };
    (0..count).map(number).collect()
}

fn leaf(random: &mut Rng, count: usize) -> ArrayRef {
    fn of<T: ArrowPrimitiveType>(all: &Int64Array, one: fn(i64) -> T::Native) -> ArrayRef {
        Arc::new(all.unary::<_, T>(one))
    }
    let all = Int64Array::from(numbers(random, count));
    let word =
        |it: i64| format!("{}{it}", "é".repeat(it.rem_euclid(21) as usize))[..].replace("-1", "");
    let words = all.iter().map(|it| it.map(word));
    let decimals = |digits: u8| {
        let within =
            all.unary::<_, Decimal128Type>(|it| i128::from(it) % 10i128.pow(digits.into()));
        Arc::new(within.with_precision_and_scale(digits, 1).unwrap())
    };
    match random.u8(..24) {
        0 => Arc::new(BooleanArray::from_unary(&all, |it| it & 1 == 0)),
        1 => of::<Int8Type>(&all, |it| it as _),
        2 => of::<UInt16Type>(&all, |it| it as _),
        3 => of::<Int32Type>(&all, |it| it as _),
        4 => of::<UInt32Type>(&all, |it| it as _),
        5 => of::<UInt64Type>(&all, |it| it as _),
        6 => of::<Float32Type>(&all, |it| it as f32 / 8.0),
        7 => of::<Float64Type>(&all, |it| it as f64 / 100.0),
        8 => of::<TimestampMicrosecondType>(&all, |it| it),
        9 => of::<IntervalYearMonthType>(&all, |it| it as _),
        10 => of::<IntervalDayTimeType>(&all, |it| IntervalDayTime::new(it as _, (it >> 9) as _)),
        11 => of::<Decimal256Type>(&all, i256::from),
        12 => of::<Decimal64Type>(&all, |it| it / 10),
        13 => decimals(9),
        14 => decimals(18),
        15 => decimals(25),
        16 => Arc::new(LargeStringArray::from_iter(words)),
        17 => Arc::new(StringViewArray::from_iter(words)),
        18 => Arc::new(BinaryArray::from_iter(all.iter().map(|it| it.map(i64::to_le_bytes)))),
        19 => {
            let bytes = all.iter().map(|it| it.map(i64::to_le_bytes));
            Arc::new(FixedSizeBinaryArray::try_from_sparse_iter_with_size(bytes, 8).unwrap())
        }
        20 => {
            let keys = all.unary::<_, Int16Type>(|it| it.rem_euclid(3) as _);
            let values = StringArray::from(vec![Some("b"), None, Some("")]);
            Arc::new(DictionaryArray::new(keys, Arc::new(values)))
        }
        21 => Arc::new(all),
        _ => Arc::new(StringArray::from_iter(words)),
    }
}

fn field(random: &mut Rng, name: &str, array: &ArrayRef) -> FieldRef {
    let is_nullable = array.logical_null_count() > 0 || random.bool();
    Field::new(name, array.data_type().clone(), is_nullable).into()
}

/// A slice of a longer array, with values under its nulls.
fn array(random: &mut Rng, count: usize, depth: u8) -> ArrayRef {
    let (skipped, share) = (random.usize(..10), [0.0, 0.3][random.usize(..2)]);
    let whole = skipped + count;
    let nulls = Some(NullBuffer::from_iter((0..whole).map(|_| random.f64() >= share)));
    let least = random.usize(..2);
    let lengths: Vec<_> = (0..whole).map(|_| random.usize(least..3)).collect();
    let kind = if depth == 0 { 9 } else { random.u8(..9) };
    let mut child = |name, count| {
        let child = array(random, count, depth - 1);
        (field(random, name, &child), child)
    };
    let items = lengths.iter().sum();
    let array: ArrayRef = match kind {
        0 => {
            let (fields, arrays): (Vec<_>, _) =
                ["a", "b"].map(|it| child(it, whole)).into_iter().unzip();
            Arc::new(StructArray::new(fields.into(), arrays, nulls))
        }
        1 => {
            let (item, values) = child("element", items);
            Arc::new(ListArray::new(item, OffsetBuffer::from_lengths(lengths), values, nulls))
        }
        2 => {
            let (item, values) = child("element", items);
            Arc::new(LargeListArray::new(item, OffsetBuffer::from_lengths(lengths), values, nulls))
        }
        3 => {
            let (item, values) = child("element", 2 * whole);
            Arc::new(FixedSizeListArray::new(item, 2, values, nulls))
        }
        4 => {
            let (item, values) = child("element", whole + 2);
            let (starts, sizes) = ((0..whole as i32).rev(), lengths.iter().map(|&it| it as i32));
            Arc::new(ListViewArray::new(item, starts.collect(), sizes.collect(), values, nulls))
        }
        5 => {
            let keys: ArrayRef = Arc::new(Int32Array::from_iter_values(0..items as i32));
            let key = Field::new("key", DataType::Int32, false).into();
            let pairs = StructArray::from(vec![(key, keys), child("value", items)]);
            let pair = Field::new("key_value", pairs.data_type().clone(), false).into();
            Arc::new(MapArray::new(pair, OffsetBuffer::from_lengths(lengths), pairs, nulls, false))
        }
        _ => leaf(random, whole),
    };
    array.slice(skipped, count)
}

fn bounds(statistics: &Statistics) -> impl PartialEq + std::fmt::Debug {
    (statistics.min_bytes_opt(), statistics.max_bytes_opt(), statistics.null_count_opt())
}

/// Tells which encodings came up.
fn check(seeds: Range<u64>, rows: Range<usize>, depth: u8) -> Vec<Encoding> {
    let mut encodings = Vec::new();
    for seed in seeds {
        let random = &mut Rng::with_seed(seed);
        let (rows, step) = (random.usize(rows.clone()), 1 << random.usize(..16));
        let values = array(random, rows, depth);
        let schema = arrow_schema::Schema::new([field(random, "v", &values)]);
        let batch = RecordBatch::try_new(schema.into(), vec![values]).unwrap();
        let mut stock = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
        stock.write(&batch).unwrap();
        let (expected, theirs) = read(stock.into_inner().unwrap());
        let (found, ours) = read(encode(encoder(".parquet"), slices(&batch, step.max(rows / 200))));
        assert!(found == expected, "seed {seed}: {}", batch.schema());
        for (ours, theirs) in ours.row_group(0).columns().iter().zip(theirs.row_group(0).columns())
        {
            let statistics = [ours, theirs].map(|column| bounds(column.statistics().unwrap()));
            assert_eq!(statistics[0], statistics[1], "seed {seed}: {}", batch.schema());
            encodings.extend(ours.encodings());
        }
    }
    encodings
}

#[test]
fn nested_arrays_read_as_the_stock_writers_do() {
    assert!(check(0..600, 1..200, 3).contains(&Encoding::DELTA_BINARY_PACKED));
}

#[test]
fn columns_of_many_pages_read_as_the_stock_writers_do() {
    assert!(check(1000..1060, 2000..20_000, 1).contains(&Encoding::RLE_DICTIONARY));
}

#[test]
fn a_dictionary_that_outgrows_its_use_is_left_behind() {
    let number = |at: u64| Rng::with_seed(if at < 3000 { at % 50 } else { at }).u64(..);
    let numbers = || (0..60_000).map(number);
    for batch in [
        column(UInt64Array::from_iter_values(numbers())),
        column(Float64Array::from_iter_values(numbers().map(|it| it as f64))),
        column(StringArray::from_iter_values(numbers().map(|it| it.to_string()))),
    ] {
        let (stored, metadata) = round_trip(&batch);
        assert!(stored == batch);
        let chunk = metadata.row_group(0).column(0);
        let dictionary = chunk.data_page_offset() - chunk.dictionary_page_offset().unwrap();
        assert!(dictionary < chunk.compressed_size() * 3 / 4, "{}", batch.schema());
    }
}

#[test]
fn a_long_value_that_many_rows_share_is_not_held_for_each() {
    let long = Arc::new(StringArray::from(vec!["x".repeat(200_000)]));
    let (stored, metadata) =
        round_trip(&column(DictionaryArray::new(Int8Array::from(vec![0; 100]), long)));
    let chunk = metadata.row_group(0).column(0);
    let dictionary = chunk.data_page_offset() - chunk.dictionary_page_offset().unwrap();
    // The 20 MB went by in five pages, each with a header of 17 bytes or more.
    assert!(stored.num_rows() == 100 && chunk.compressed_size() - dictionary > 5 * 17);
}

#[test]
fn runs_are_written_out() {
    let words = StringArray::from(vec![Some("a"), None, Some("b")]);
    let runs = RunArray::try_new(&Int32Array::from(vec![2, 3, 6]), &words).unwrap();
    let expected = StringArray::from(vec![Some("a"), None, Some("b")]);
    assert_eq!(text(&round_trip(&column(runs).slice(1, 3)).0), text(&column(expected)));
}

#[test]
fn long_bounds_are_shortened_and_still_hold() {
    let long = |start: &str, end: &str| format!("{start}{}", end.repeat(70));
    let bounds = |batch: RecordBatch| {
        let (_, metadata) = round_trip(&batch);
        let statistics = metadata.row_group(0).column(0).statistics().unwrap();
        assert!(!statistics.max_is_exact());
        [statistics.min_bytes_opt(), statistics.max_bytes_opt()].map(|it| it.map(<[u8]>::to_vec))
    };
    for (value, least, most) in [
        (long("", "a"), "a".repeat(64), "a".repeat(63) + "b"),
        (
            long("a", "語"),
            "a".to_owned() + &"語".repeat(21),
            "a".to_owned() + &"語".repeat(20) + "誟",
        ),
        (long("ab", "\u{10ffff}"), "ab".to_owned() + &"\u{10ffff}".repeat(15), "ac".into()),
    ] {
        assert_eq!(
            bounds(column(StringArray::from(vec![value]))),
            [Some(least.into()), Some(most.into())]
        );
    }
    assert_eq!(bounds(column(BinaryArray::from_iter_values([[255; 70]]))), [None, None]);
}

#[test]
fn a_column_with_nan_has_no_bounds() {
    for nan in [f64::NAN, -f64::NAN] {
        let (_, metadata) = round_trip(&column(Float64Array::from(vec![1.0, nan])));
        let statistics = metadata.row_group(0).column(0).statistics().unwrap();
        assert_eq!((statistics.min_bytes_opt(), statistics.max_bytes_opt()), (None, None));
    }
}

#[test]
fn a_decimal_that_would_be_cut_is_refused() {
    for digits in [9, 18, 25] {
        let value = Decimal128Array::from(vec![i128::MAX]).with_precision_and_scale(digits, 0);
        let error = encoder(".parquet").write(&column(value.unwrap()).into()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Data);
        assert!(error.to_string().contains("column \"v\": a value has more digits"), "{error}");
    }
}

//! `serde` values keep their meaning, or are refused.

use std::{collections::BTreeMap, sync::Arc};

use arrow_schema::{DataType, Field, Schema};
use bucketline_encode::json_lines;
use bucketline_schema::type_name;
use bucketline_sink::{Chunk, ErrorKind, Format, Result, Settings, rows_to_chunk};
use fastrand::Rng;
use futures::FutureExt;
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use crate::{inputs::*, rig::*};

/// Writes `rows` to Parquet, and gives the first column's type and the rows as they read back.
async fn through_parquet(
    declared: Option<Field>,
    rows: &[impl Serialize],
) -> Result<(String, String)> {
    let rig = Rig::local();
    let mut sink = rig.sink(parquet());
    if let Some(field) = declared {
        sink.declare("a", Arc::new(Schema::new(vec![field])))?;
    }
    sink.write_rows("a", rows).await?;
    sink.commit().await?;
    let batch = read_parquet(rig.read(&rig.data_names()[0])).remove(0);
    let lines = String::from_utf8(json_lines(&batch)?.bytes().to_vec()).unwrap();
    Ok((type_name(batch.schema().field(0)), lines))
}

fn rows_of(values: &[&str]) -> Vec<Box<RawValue>> {
    values
        .iter()
        .map(|value| RawValue::from_string(format!("{{\"v\":{value}}}")).unwrap())
        .collect()
}

fn column(data_type: DataType) -> Option<Field> {
    Some(Field::new("v", data_type, true))
}

#[tokio::test]
async fn values_come_back_from_parquet_unchanged() {
    for (declared, values, expected) in [
        (None, &["9007199254740993", "null"][..], "int64"),
        (None, &["18446744073709551615"], "decimal"),
        (None, &["9007199254740993.5", "0.5"], "decimal"),
        (None, &["0.1", "-2.5"], "float64"),
        (None, &["true", "null"], "bool"),
        (None, &[r#""00412""#, r#""a\nb""#], "string"),
        (None, &[r#""2025-03-01""#], "date"),
        (None, &[r#""2025-03-01T23:30:00Z""#], "timestamp"),
        (None, &[r#""2025-03-01T23:30:00-05:00""#], "string"),
        (None, &["1", r#""x""#, r#"{"k":1.10}"#], "json"),
        (None, &["{}"], "json"),
        (None, &[r#"[{"a":1},null]"#, "[]", "null"], "list<struct"),
        (column(DataType::UInt64), &["18446744073709551615"], "uint64"),
        (column(DataType::Float32), &["0.1", r#""NaN""#, r#""-Infinity""#], "float32"),
        (column(DataType::Utf8), &[r#""2025-03-01""#], "string"),
    ] {
        let rows = rows_of(values);
        let (kind, lines) = through_parquet(declared, &rows).await.unwrap();
        assert!(kind.starts_with(expected), "{values:?}: {kind}");
        assert_eq!(lines, rows.iter().map(|row| format!("{row}\n")).collect::<String>());
    }
}

#[tokio::test]
async fn a_value_that_would_change_is_refused() {
    let required = Some(Field::new("v", DataType::Int64, false));
    let seconds = DataType::Timestamp(arrow_schema::TimeUnit::Second, None);
    for (declared, value, kind) in [
        (column(DataType::Int64), "1.5", ErrorKind::Drift),
        (column(DataType::Int64), r#""1""#, ErrorKind::Drift),
        (column(DataType::Int8), "128", ErrorKind::Drift),
        (column(DataType::Float64), "9007199254740993", ErrorKind::Drift),
        (column(DataType::Float32), "0.123456789012", ErrorKind::Drift),
        (column(DataType::Decimal128(9, 2)), "0.125", ErrorKind::Drift),
        (column(DataType::Utf8), "1", ErrorKind::Drift),
        (column(DataType::Binary), "[256]", ErrorKind::Drift),
        (column(seconds.clone()), r#""2025-03-01T00:00:00.5""#, ErrorKind::Drift),
        (column(seconds), r#""2025-03-01T00:00:00+01:00""#, ErrorKind::Drift),
        (column(DataType::Int64), r#"1,"extra":2"#, ErrorKind::Drift),
        (required, "null", ErrorKind::Drift),
        (column(DataType::Float16), "1", ErrorKind::Config),
        (None, r#"1,"v":2"#, ErrorKind::Data),
    ] {
        let outcome = through_parquet(declared, &rows_of(&[value])).await;
        assert_eq!(outcome.map_err(|error| error.kind()), Err(kind), "{value}");
    }
    let deep = (0..200).fold(json!(1), |inner, _| json!({"v": inner}));
    for row in [json!(1), json!(null), json!([{}]), deep] {
        assert_eq!(through_parquet(None, &[row]).await.unwrap_err().kind(), ErrorKind::Data);
    }
}

#[tokio::test]
async fn the_first_rows_fix_the_columns() {
    let rig = Rig::local();
    let mut sink = rig.sink(parquet());
    sink.write_rows("a", &rows_of(&[])).await.unwrap();
    sink.write_rows("a", &rows_of(&["0.5"])).await.unwrap();
    sink.write_rows("a", &rows_of(&["2"])).await.unwrap();
    let error = sink.write_rows("a", &rows_of(&["true"])).await.unwrap_err();
    assert!(error.to_string().starts_with("a: true does not fit `v`"), "{error}");
    sink.abort().await.unwrap();
}

#[tokio::test]
async fn json_keeps_what_serde_json_alone_would_lose() {
    #[derive(Serialize)]
    enum Reading {
        Pair(f32, Option<f64>),
    }
    #[derive(Serialize)]
    struct Row {
        big: u128,
        by_name: BTreeMap<char, Vec<Reading>>,
        raw: Box<RawValue>,
    }
    let row = Row {
        big: u128::MAX,
        by_name: [('k', vec![Reading::Pair(f32::NAN, Some(f64::NEG_INFINITY))])].into(),
        raw: RawValue::from_string("[1.10,\r\n2]".into()).unwrap(),
    };
    let rig = Rig::local();
    let mut sink = rig.sink(Settings::default());
    sink.write_rows("a", &[row]).await.unwrap();
    sink.commit().await.unwrap();
    let expected = concat!(
        r#"{"big":340282366920938463463374607431768211455,"#,
        r#""by_name":{"k":[{"Pair":["NaN","-Infinity"]}]},"raw":[1.10,2]}"#,
        "\n"
    );
    assert_eq!(rig.read(&rig.data_names()[0]), expected);
}

#[derive(Serialize)]
enum Choice {
    Plain,
    Holding(u8),
}

#[derive(Serialize)]
struct Sample {
    small: i8,
    large: u64,
    single: f32,
    double: Option<f64>,
    text: String,
    day: String,
    pair: (bool, char),
    choice: Choice,
    by_number: BTreeMap<u8, Vec<Option<i32>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inner: Option<Box<Sample>>,
}

fn sample(random: &mut Rng, depth: u8) -> Sample {
    Sample {
        small: random.i8(..),
        large: random.u64(..) >> random.u8(..4),
        single: random.f32(),
        double: random.bool().then(|| random.f64() * 10_f64.powi(random.i32(-30..30))),
        text: (0..random.u8(..5)).map(|_| random.char(..)).collect(),
        day: format!("2025-03-{:02}", random.u8(1..33)),
        pair: (random.bool(), random.alphabetic()),
        choice: if random.u8(..9) > 0 { Choice::Plain } else { Choice::Holding(random.u8(..)) },
        by_number: (0..random.u8(..3))
            .map(|_| {
                (random.u8(..4), vec![random.bool().then(|| random.i32(..)); random.usize(..3)])
            })
            .collect(),
        inner: (depth > 0 && random.bool()).then(|| sample(random, depth - 1).into()),
    }
}

/// Columns do not tell a null from a missing field, and spell numbers in their own way.
fn meaning(json: &str) -> Value {
    fn plain(value: Value) -> Value {
        match value {
            Value::Object(fields) => {
                let given = fields.into_iter().filter(|(_, it)| !it.is_null());
                given.map(|(name, it)| (name, plain(it))).collect()
            }
            Value::Array(items) => items.into_iter().map(plain).collect(),
            Value::Number(number) if number.is_f64() => {
                json!(format!("{:.12e}", number.as_f64().unwrap()))
            }
            other => other,
        }
    }
    plain(serde_json::from_str(json).unwrap())
}

#[tokio::test]
async fn typed_rows_fill_the_columns_that_their_json_does() {
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let rows: Vec<_> = (0..random.u8(1..12)).map(|_| sample(&mut random, 2)).collect();
        let texts: Vec<_> =
            rows.iter().map(|it| serde_json::value::to_raw_value(it).unwrap()).collect();
        let typed = rows_to_chunk(&rows, Format::Parquet, None).await.unwrap();
        let spelled = rows_to_chunk(&texts, Format::Parquet, None).await.unwrap();
        let (Chunk::Batch(typed), Chunk::Batch(spelled)) = (typed, spelled) else { panic!() };
        assert_eq!(typed, spelled, "seed {seed}");
        let lines = json_lines(&typed).unwrap();
        let found: Vec<_> = str::from_utf8(lines.bytes()).unwrap().lines().map(meaning).collect();
        assert_eq!(found, Vec::from_iter(texts.iter().map(|it| meaning(it.get()))), "seed {seed}");
    }
}

#[tokio::test]
async fn declared_columns_take_typed_values_exactly() {
    async fn check(data_type: DataType, value: impl Serialize, expected: Option<&str>) {
        let outcome = through_parquet(column(data_type), &[BTreeMap::from([("v", value)])]).await;
        let expected = expected.map(|it| format!("{{\"v\":{it}}}\n")).ok_or(ErrorKind::Drift);
        assert_eq!(outcome.map(|(_, lines)| lines).map_err(|error| error.kind()), expected);
    }
    check(DataType::Int8, -128, Some("-128")).await;
    check(DataType::UInt32, -1, None).await;
    check(DataType::Int64, 1.0, None).await;
    check(DataType::Float64, 0.1_f32, Some("0.1")).await;
    check(DataType::Float64, f64::NAN, Some(r#""NaN""#)).await;
    check(DataType::Float64, (1_i64 << 53) + 1, None).await;
    check(DataType::Float32, 0.123456789012, None).await;
    check(DataType::Decimal128(9, 2), 1.5, Some("1.50")).await;
    check(DataType::Binary, b"hi", Some(r#""aGk=""#)).await;
    check(DataType::Binary, [Some(1), None], None).await;
}

#[tokio::test]
async fn doubles_beside_a_large_integer_become_a_decimal_of_all_their_digits() {
    let rows = [json!(0.5), json!(0.125), json!(i64::MAX)].map(|v| json!({"v": v}));
    assert_eq!(through_parquet(None, &rows).await.unwrap().0, "decimal(38,3)");
    assert_eq!(through_parquet(None, &rows[..2]).await.unwrap().0, "float64");
}

#[tokio::test]
async fn many_rows_share_their_columns_and_are_never_half_written() {
    let rows: Vec<_> =
        (0..100_000).map(|id| json!({"id": id})).chain([json!({"id": -1, "late": 1})]).collect();
    let rig = Rig::local();
    let mut sink = rig.sink(parquet());
    sink.write_rows("a", &rows).await.unwrap();
    sink.commit().await.unwrap();
    assert_eq!(rig.ids(), Vec::from_iter((0..100_000).chain([-1])));

    let mut sink = rig.sink(Settings { memory: 16 << 20, ..parquet() });
    assert!(sink.write_rows("a", &rows).now_or_never().is_none());
    assert_eq!(sink.commit().await.unwrap_err().kind(), ErrorKind::Unavailable);
}

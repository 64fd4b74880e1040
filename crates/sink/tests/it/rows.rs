//! `serde` values keep their meaning, or are refused.

use std::{collections::BTreeMap, sync::Arc};

use arrow_schema::{DataType, Field, Schema};
use bucketline_encode::json_lines;
use bucketline_schema::type_name;
use bucketline_sink::{ErrorKind, Result, Settings};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::rig::*;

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
    assert_eq!(through_parquet(None, &[1]).await.unwrap_err().kind(), ErrorKind::Data);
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

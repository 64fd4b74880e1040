//! Tests of chunks and of the schema text. Inference is tested through the decoders.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use arrow_schema::{DataType, Field};
use bucketline_core::ErrorKind;
use bucketline_schema::{
    Chunk, Columns, JsonLines, Moment, OnDrift, Overrides, Seen, Shape, type_name,
};

fn lines(text: &'static str) -> Chunk {
    Chunk::Json(JsonLines::from_checked(text.into(), text.lines().count()))
}

#[test]
fn a_slice_holds_only_its_rows() {
    let chunk = lines("{\"a\":1}\n{}\n{\"a\":3}\n");
    for (offset, len, expected) in [(0, 1, "{\"a\":1}\n"), (1, 2, "{}\n{\"a\":3}\n"), (1, 0, "")] {
        let Chunk::Json(slice) = chunk.slice(offset, len) else { panic!("not JSON") };
        assert_eq!((&slice.bytes()[..], slice.rows()), (expected.as_bytes(), len));
    }
    let column: ArrayRef = Arc::new(Int64Array::from_iter_values(0..100));
    let batch = Chunk::from(RecordBatch::try_from_iter([("Dt", column)]).unwrap());
    assert_eq!(batch.slice(10, 5).memory_size(), 40);
    assert!(batch.has_column("dt") && !batch.has_column("d"));
}

#[test]
fn only_a_top_level_key_is_a_column() {
    let cases = [
        ("{\"a\":\"dt\"}\n{\"DT\" :1}\n", true),
        ("{\"\\u0064T\":1}\n", true),
        ("{\"\\ud800\":1e400,\"dt\":1}\n", true),
        ("{\"a\":{\"dt\":1},\"b\":\"dt\",\"c\":[\"dt\"]}\n", false),
        ("{\"a\":\"\\\"dt\\\":\",\"xdt\":\"\\u00e9\"}\n", false),
    ];
    for (text, expected) in cases {
        assert_eq!(lines(text).has_column("dt"), expected, "{text}");
    }
}

#[test]
fn schema_text_round_trips() {
    let text = concat!(
        "id: int64\n\"\": uint8\n\"# a: \\\"b\\\"\\n\": decimal(12,2)\nwide: decimal(50,3)\n",
        "größe: struct<\"x>\": list<json>, y: map<string, datetime(ns)>>\n",
        "at: timestamp\nlocal: timestamp(ms, \"Europe/Berlin\")\nt: arrow(\"Time64(µs)\")\n",
    );
    let resolve = |text| Shape::default().resolve(&Overrides::from_schema_text(text).unwrap());
    let columns = resolve(text).unwrap();
    assert_eq!(columns.to_text(), text);
    let names: Vec<_> = columns.arrow().fields().iter().map(|it| type_name(it)).collect();
    assert!(text.lines().zip(names).all(|(line, name)| line.ends_with(&name)));
    let edited = resolve("# Orders\r\n\r\n a : Decimal( 12, 2 ) # net\r\n").unwrap();
    assert_eq!(edited.to_text(), "a: decimal(12,2)\n");
    assert_eq!(type_name(&Field::new("s", DataType::Utf8View, false)), "string");
}

#[test]
fn a_wrong_type_is_a_configuration_error() {
    let deep = format!("a={}", "list<".repeat(100_000));
    let settings = ["a", "a=", "a=integer", "a=decimal(2,3)", "a=list<bool", "a=bool x", &deep];
    for setting in settings {
        assert_eq!(Overrides::default().set_type(setting).unwrap_err().kind(), ErrorKind::Config);
    }
    for text in ["a: bool\nb bool", "a: bool\na: date", "\nb: struct<x: bool, x: date>"] {
        assert!(Overrides::from_schema_text(text).unwrap_err().to_string().starts_with("line 2: "));
    }
}

#[test]
fn a_type_applies_to_a_column_that_exists() {
    let mut overrides = Overrides::default();
    ["a=b=date", "absent=bool"].iter().for_each(|it| overrides.set_type(it).unwrap());
    let shape = Shape::new([("a=b".into(), Seen::default())], 10).unwrap();
    let columns = shape.resolve(&overrides).unwrap();
    assert_eq!(columns.to_text(), "\"a=b\": date\n");
    assert_eq!(overrides.unused([&columns]), ["absent"]);
}

#[test]
fn stored_columns_keep_their_bytes() {
    let stored = concat!(
        r#"{"version":1,"columns":[{"name":"a b","type":"struct<x: list<decimal(12,2)>>"},"#,
        r#"{"name":"empty","type":"string"},{"name":"_rescued","type":"json"}]}"#,
    );
    let overrides = Overrides::from_schema_text("\"a b\": struct<x: list<decimal(12,2)>>").unwrap();
    let shape = Shape::new([("empty".into(), Seen::default())], 10).unwrap();
    let columns = shape.resolve_after(&overrides, None, OnDrift::Evolve).unwrap();
    assert_eq!(serde_json::to_string(&columns).unwrap(), stored);
    assert_eq!(serde_json::from_str::<Columns>(stored).unwrap(), columns);
    assert!(serde_json::from_str::<Columns>(&stored.replace(":1,", ":2,")).is_err());
}

#[test]
fn valid_dates_count_up_without_a_gap() {
    let dates = (1896..=2104).flat_map(|year| {
        (0..=13)
            .flat_map(move |month| (0..=32).map(move |day| format!("{year}-{month:02}-{day:02}")))
    });
    let days = dates.filter_map(|date| Moment::parse(&date)?.to_days());
    assert!(days.eq(-27_028..49_308));
}

//! CSV and `string_body`.

use std::sync::Arc;

use arrow_array::*;
use arrow_schema::Schema;
use bucketline_core::{ErrorKind, Result};
use bucketline_encode::{Encoder, Encoding, Formulas, json_lines};
use bucketline_schema::{Chunk, JsonLines, Kind};
use proptest::prelude::*;

use crate::support::*;

fn written(mut encoder: Encoder, chunk: impl Into<Chunk>) -> Result<String> {
    encoder.write(&chunk.into())?;
    Ok(String::from_utf8(encoder.finish()?.concat()).unwrap())
}

fn named(name: &str, array: &ArrayRef) -> RecordBatch {
    RecordBatch::try_from_iter([(name, array.clone())]).unwrap()
}

fn json_column(name: &str, texts: Vec<&str>) -> RecordBatch {
    let schema = Schema::new(vec![Kind::Json.field(name)]);
    RecordBatch::try_new(schema.into(), vec![Arc::new(StringArray::from(texts))]).unwrap()
}

fn passed(lines: &'static str) -> Chunk {
    Chunk::Json(JsonLines::from_checked(lines.into(), lines.lines().count()))
}

#[test]
fn values_are_spelled_as_in_json() {
    let texts = vec![Some("null"), None, Some(""), Some("a\"b\\"), Some("x\ny"), Some("a;b")];
    let quoted = "null\n\n\"\"\n\"a\"\"b\\\"\n\"x\ny\"\n\"a;b\"\n";
    let lists = [Some(vec![Some(1), None]), None];
    for (batch, expected) in [
        (column(StringArray::from(texts.clone())), quoted),
        (column(StringViewArray::from(texts)), quoted),
        (column(Float64Array::from(vec![Some(-2.0), Some(f64::NAN), None])), "-2.0\nNaN\n\n"),
        (column(Date32Array::from(vec![1])), "1970-01-02\n"),
        (column(BinaryArray::from_vec(vec![b"hi", b""])), "aGk=\n\"\"\n"),
        (
            column(ListArray::from_iter_primitive::<types::Int8Type, _, _>(lists)),
            "\"[1,null]\"\n\n",
        ),
        (json_column("v", vec!["1", "\"1\""]), "1\n\"\"\"1\"\"\"\n"),
        (column(NullArray::new(0)), ""),
    ] {
        assert_eq!(written(encoder(".csv"), batch).unwrap(), format!("v\n{expected}"));
    }
}

#[test]
fn formulas_change_only_on_request() {
    let texts = ["=1", "+a", "-1+2", "@a", "\ta", "-inf", "-1.5e3", "+49", "a=1"];
    let batch = named("=h", &(Arc::new(StringArray::from_iter_values(texts)) as _));
    let with = |formulas| {
        let encoding = Encoding::from_name(".csv").unwrap().with_formulas(formulas);
        written(Encoder::new(encoding), batch.clone()).map(|text| text.replace('\n', " "))
    };
    for formulas in [Formulas::Warn, Formulas::Keep] {
        assert_eq!(with(formulas).unwrap(), "=h =1 +a -1+2 @a \"\ta\" -inf -1.5e3 +49 a=1 ");
    }
    assert_eq!(
        with(Formulas::Escape).unwrap().replace('"', ""),
        "'=h '=1 '+a '-1+2 '@a '\ta '-inf -1.5e3 +49 a=1 "
    );
    assert!(with(Formulas::Fail).unwrap_err().to_string().contains("column \"=h\""));
}

#[test]
fn a_header_fixes_the_columns() {
    let mut csv = encoder(".csv");
    csv.write(&events(1).into()).unwrap();
    assert_eq!(written(csv, column(NullArray::new(1))).unwrap_err().kind(), ErrorKind::Drift);
}

#[test]
fn bodies_become_lines() {
    let lines = "{\"a\":{\"body\":0},\"body\":\"x\\\"\\n\\u00e9\"}\n{\"b\\u006fdy\":\"\"}\n\
                 {\"body\": {\"n\":1.50}}\n{\"body\":\"null\"}\n";
    let typed = json_column("body", vec!["\"x\\\"\\né\"", "\"\"", "{\"n\":1.50}", "\"null\""]);
    for chunk in [passed(lines), typed.into()] {
        assert_eq!(written(encoder(".TXT"), chunk).unwrap(), "x\"\né\n\n{\"n\":1.50}\nnull\n");
    }
}

#[test]
fn only_the_records_own_key_names_its_body() {
    for line in [
        "{\"a\":{\"body\":\"no\"},\"b\\u006fdy\":\"yes\"}\n",
        "{\"a\\\"body\":\"no\",\"b\\u006fdy\":\"yes\"}\n",
        "{\"a\":\"body\",\"body\" : \"yes\"}\n",
        "{\"body\": \"yes\",\"a\":{\"body\":\"no\"}}\n",
    ] {
        assert_eq!(written(encoder(".txt"), passed(line)).unwrap(), "yes\n");
    }
    let twice = written(encoder(".txt"), passed("{\"body\":\"a\",\"body\":\"b\"}\n"));
    assert!(twice.unwrap_err().to_string().contains("duplicate"));
}

#[test]
fn a_record_without_a_body_is_refused() {
    let nulls: ArrayRef = Arc::new(StringArray::from(vec![Some("a"), None]));
    let (absent, null) = (passed("{\"body\":1}\n{}\n"), passed("{\"body\":null}\n"));
    for chunk in [absent, null, events(1).into(), named("body", &nulls).into()] {
        let error = written(encoder(".txt"), chunk).unwrap_err();
        assert!(error.to_string().contains("`body` is missing or null"), "{error}");
    }
}

#[test]
fn large_batches_keep_their_order() {
    let batch = events(20_000);
    let whole = encode(encoder(".csv"), [batch.clone()]);
    assert!(whole == encode(encoder(".csv"), slices(&batch, 50)));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn typed_and_passed_bodies_agree(rows in rows()) {
        let texts: Vec<_> = rows.into_iter().filter_map(|row| row.2).collect();
        let expected: String = texts.iter().flat_map(|text| [text, "\n"]).collect();
        let batch = named("body", &(Arc::new(StringArray::from(texts)) as _));
        for chunk in [Chunk::Json(json_lines(&batch).unwrap()), batch.into()] {
            prop_assert_eq!(&written(encoder(".txt"), chunk).unwrap(), &expected);
        }
    }
}

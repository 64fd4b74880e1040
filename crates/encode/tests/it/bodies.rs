//! `string_body`.

use arrow_array::*;
use bucketline_encode::json_lines;
use bucketline_schema::Chunk;
use proptest::prelude::*;

use crate::support::*;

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
    let nulls = StringArray::from(vec![Some("a"), None]);
    let (absent, null) = (passed("{\"body\":1}\n{}\n"), passed("{\"body\":null}\n"));
    for chunk in [absent, null, events(1).into(), named("body", nulls).into()] {
        let error = written(encoder(".txt"), chunk).unwrap_err();
        assert!(error.to_string().contains("`body` is missing or null"), "{error}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn typed_and_passed_bodies_agree(rows in rows()) {
        let texts: Vec<_> = rows.into_iter().filter_map(|row| row.2).collect();
        let expected: String = texts.iter().flat_map(|text| [text, "\n"]).collect();
        let batch = named("body", StringArray::from(texts));
        for chunk in [Chunk::Json(json_lines(&batch).unwrap()), batch.into()] {
            prop_assert_eq!(&written(encoder(".txt"), chunk).unwrap(), &expected);
        }
    }
}

//! Rejects, drift and folder columns in the formats other than CSV, JSON and Parquet.

use bucketline_schema::OnDrift;
use serde_json::json;

use crate::support::{avro, binary, case, pairs};

#[test]
fn a_bad_element_is_rejected_alone() {
    let long = format!("<o>{}</o>", "<a>1</a>".repeat(300));
    for (record, reason) in [
        (&b"<o><b>x</b><a></o>"[..], "does not close"),
        (b"<o><b>\xff</b></o>", "UTF-8"),
        (b"<o><b>x</b><a>1</a><a>2</a></o>", "int64"),
        (long.as_bytes(), "--max-record-size"),
    ] {
        let content = [b"<r><o><a>1</a></o>\n", record, b"\n<o><a>2</a></o></r>"].concat();
        let case = case("in.xml", content).typed("a=int64").rejecting();
        let case = case.with(|it| it.limits.max_record_size = 100);
        case.gives("a: int64", &["[1]", "[2]"]);
        let rejects = case.rejects(Some(7));
        assert!(
            matches!(&rejects[..], [it] if it.line == 2 && it.reason.contains(reason)),
            "{rejects:?}"
        );
    }
}

#[test]
fn a_bad_line_is_rejected_alone() {
    let case = pairs(b"a=1\r\nb=1 word\r\na=\xff\na=2").rejecting();
    case.gives("a: int64", &["[1]", "[2]"]);
    case.refuses(&[(2, b"b=1 word", "--kv-flags"), (3, b"a=\xff", "UTF-8")]);
    let long = pairs(format!("a=1\na={}\na=2\n", "x".repeat(3000))).rejecting();
    long.with(|it| it.limits.max_record_size = 100).gives("a: int64", &["[1]", "[2]"]);
}

#[test]
fn values_that_fit_no_published_type_are_rescued() {
    let longs = [avro::long(1), avro::long(300)].concat();
    for (case, rescued) in [
        (case("in.xml", "<r><value>1</value><o><value>2</value><value>3</value></o></r>"), "[2,3]"),
        (pairs("value=1\nvalue=x"), "\"x\""),
        (binary("value: short", b"\0\x01\x01\x2c"), "300"),
        (case("in.avro", avro::file(&json!("long"), "null", &[(2, longs)])), "300"),
    ] {
        case.constant("day", Some("7")).after("value: int8", OnDrift::Evolve).gives(
            "value: int8; _rescued: json; day: int64",
            &["[1,null,7]", &format!("[null,{{\"value\":{rescued}}},7]")],
        );
    }
}

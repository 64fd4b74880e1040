use bucketline_core::ErrorKind;
use bucketline_schema::{OnDrift::*, Overrides};

use crate::support::{Case, case};

#[test]
fn a_first_write_ends_with_the_rescued_column() {
    let text = "{\"_rescued\":{\"x\":1.50},\"a\":1}\n{\"a\":\"x\",\"b\":null}\n";
    Case { after: Some((None, Fail)), ..case("t.json", text) }.gives(
        "a: json; b: string; _rescued: json",
        &[r#"[1,null,{"x":1.50}]"#, r#"["x",null,null]"#],
    );
}

#[test]
fn a_new_column_is_added_rescued_or_refused() {
    for (name, text, line) in [
        ("t.json", "{\"id\":1}\n{\"coupon\":\"X\",\"id\":2}\n", "line 2"),
        ("t.csv", "coupon,id\n,1\nX,2\n", "line 3"),
    ] {
        let after = |policy| case(name, text).after("id: int64", policy);
        after(Evolve).gives(
            "id: int64; _rescued: json; coupon: string",
            &["[1,null,null]", r#"[2,null,"X"]"#],
        );
        after(Rescue).gives("id: int64; _rescued: json", &["[1,null]", r#"[2,{"coupon":"X"}]"#]);
        after(Fail).fails(&[line, "column \"coupon\"", "\"X\"", "--on-drift"]);
        after(Fail).rejecting().gives("id: int64; _rescued: json", &["[1,null]"]);
        after(Fail).typed("coupon=string").gives(
            "id: int64; _rescued: json; coupon: string",
            &["[1,null,null]", r#"[2,null,"X"]"#],
        );

        let mut overrides = Overrides::from_schema_text("id: int64").unwrap();
        overrides.set_on_drift(Rescue);
        let bounded = |overrides| Case { overrides, ..case(name, text) };
        bounded(overrides.clone())
            .gives("id: int64; _rescued: json", &["[1,null]", r#"[2,{"coupon":"X"}]"#]);
        overrides.set_on_drift(Fail);
        bounded(overrides).fails(&[line, "column \"coupon\""]);
    }
}

#[test]
fn a_value_that_fits_no_published_type_is_rescued_as_written() {
    let cases = [
        ("int64", "1", "1.50"),
        ("int64", "1", "\"1\""),
        ("int64", "1", "-0"),
        ("int32", "1", "3000000000"),
        ("float64", "0.5", "9007199254740993"),
        ("decimal(4,2)", "1.25", "1.005"),
        ("string", "\"x\"", "7"),
        ("bool", "true", "1"),
        ("list<int64>", "[1,2]", "[3,null,\"x\"]"),
        ("struct<a: list<string>>", "{\"a\":[\"x\"]}", "{\"a\":[\"y\"],\"new\":1e400}"),
    ];
    for (kind, good, bad) in cases {
        let text = [good, bad, good].map(|it| format!("{{\"v\":{it}}}\n")).concat();
        let after = |policy| case("t.json", &text).after(&format!("v: {kind}"), policy);
        let (kept, rescued) = (format!("[{good},null]"), format!("[null,{{\"v\":{bad}}}]"));
        after(Evolve).gives(&format!("v: {kind}; _rescued: json"), &[&kept, &rescued, &kept]);
        after(Fail).fails(&["line 2", "column \"v\"", bad, kind]);
    }
}

#[test]
fn a_lossless_fit_is_not_rescued() {
    let schema = "f: float64; d: decimal(4,2); n: int8; t: timestamp(ms)";
    for case in [
        case("t.csv", "f,d,n,t\n1,2,3.0,2025-03-01T10:00:00Z\n"),
        case("t.json", r#"{"f":1,"d":2,"n":3.0,"t":"2025-03-01T10:00:00Z"}"#),
    ] {
        let rows = ["[1.0,2.00,3,<2025-03-01T10:00:00Z>,null]"];
        case.after(schema, Fail).gives(&format!("{schema}; _rescued: json"), &rows);
    }
}

#[test]
fn cells_fit_a_string_column_and_share_one_rescued_object() {
    let case = case("t.csv", "s,a,b,_rescued\n7,007,1.50,\ntrue,1,x,old\n,2,3,\n")
        .after("s: string; a: int64; b: int64", Evolve);
    case.gives(
        "s: string; a: int64; b: int64; _rescued: json",
        &[
            r#"["7",null,null,{"a":"007","b":1.50}]"#,
            r#"["true",1,null,{"b":"x","_rescued":"old"}]"#,
            "[null,2,3,null]",
        ],
    );
    assert_eq!(case.first_output().rescued, 2);
}

#[test]
fn a_type_cannot_contradict_a_published_one() {
    for setting in ["id=string", "_rescued=string"] {
        let case = case("t.csv", "id\n1\n").after("id: int64", Evolve).typed(setting);
        assert_eq!(case.read(None).unwrap_err().kind(), ErrorKind::Config);
    }
}

use bucketline_schema::Overrides;

use crate::support::{Case, case};

/// One column `v` with a row for each of the values, which are separated by `|`.
fn cells(values: &str) -> Case {
    case("t.csv", format!("v\n{}\n", values.replace('|', "\n")))
}

fn values(values: &str) -> Case {
    case("t.json", values.split('|').map(|it| format!("{{\"v\":{it}}}\n")).collect::<String>())
}

#[track_caller]
fn check(case: Case, kind: &str, expected: &str) {
    let rows: Vec<_> = expected.split('|').map(|value| format!("[{value}]")).collect();
    case.gives(&format!("v: {kind}"), &rows.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn codes_and_words_stay_text() {
    case("t.csv", "acct,phone,sku,plan,a,b\n00412,+4915550,12E3,None,\"\",\n").gives(
        "acct: string; phone: string; sku: string; plan: string; a: string; b: string",
        &[r#"["00412","+4915550","12E3","None","",null]"#],
    );
    let words = ["-0", "1.", ".5", " 1", "1 ", "1e5", "NaN", "NULL", "0x1F", "1_0", "1.0e400", "-"];
    for word in words {
        check(cells(&format!("7|{word}")), "string", &format!("\"7\"|\"{word}\""));
    }
}

#[test]
fn numbers_get_the_first_type_that_keeps_them() {
    let cases = [
        ("0|-9223372036854775808", "int64", "0|-9223372036854775808"),
        ("1|0.5|-0.0|1.50|1e-05", "float64", "1.0|0.5|-0.0|1.5|0.00001"),
        (
            "0.30000000000000004|9007199254740992",
            "float64",
            "0.30000000000000004|9007199254740992.0",
        ),
        ("1|9223372036854775809", "decimal(38,0)", "1|9223372036854775809"),
        ("9007199254740993|0.5", "decimal(38,1)", "9007199254740993.0|0.5"),
        ("0.5|9007199254740993|0.25", "decimal(38,2)", "0.50|9007199254740993.00|0.25"),
        ("12345678901234567.89|1.5e+3", "decimal(38,2)", "12345678901234567.89|1500.00"),
        ("0.10000000000000001", "decimal(38,17)", "0.10000000000000001"),
    ];
    for (written, kind, expected) in cases {
        check(cells(written), kind, expected);
        check(values(written), kind, expected);
    }
    let huge = "9".repeat(39);
    check(cells(&format!("1|{huge}")), "string", &format!("\"1\"|\"{huge}\""));
    check(cells("\"12\"|"), "int64", "12|null");
    check(cells("true|FALSE"), "bool", "true|false");
    check(values("1|-0|12E3"), "float64", "1.0|-0.0|12000.0");
}

#[test]
fn any_short_number_of_a_long_column_can_decide_its_type() {
    let wide = "9".repeat(31);
    for (deciding, last, kind) in [
        ("1.0", "7", "float64"),
        ("-0.125", &*wide, "decimal(38,3)"),
        ("-1234567", "0.12345678901234567890123456789012", "string"),
        ("007", "7", "string"),
    ] {
        for at in [0, 5, 70] {
            let mut column = ["-22", "3"].repeat(50);
            (column[at], column[99]) = (deciding, last);
            assert_eq!(cells(&column.join("|")).read(None).unwrap().0, format!("v: {kind}\n"));
        }
    }
}

#[test]
fn dates_and_times_convert_only_among_their_like() {
    let quoted = |texts: &str| format!("\"{}\"", texts.replace('|', "\"|\""));
    let converted = [
        ("2024-02-29|0001-01-01|9999-12-31", "date", "<2024-02-29>|<0001-01-01>|<9999-12-31>"),
        ("1969-12-31 23:59:59.5", "datetime", "<1969-12-31T23:59:59.500>"),
        (
            "2025-03-01T10:00:00.000001Z|2025-03-01 10:00+00:00",
            "timestamp",
            "<2025-03-01T10:00:00.000001Z>|<2025-03-01T10:00:00Z>",
        ),
    ];
    for (written, kind, expected) in converted {
        check(cells(written), kind, expected);
        check(values(&quoted(written)), kind, expected);
    }
    for text in [
        "2025-02-29",
        "2025-13-01",
        "0000-01-01",
        "2025-03-01T24:00:00",
        "2016-12-31T23:59:60Z",
        "2025-03-01T23:30:00-05:00",
        "2025-03-01T00:00:00.123456789Z",
        "2025-03-01|2025-03-01T10:00:00",
        "2025-03-01T10:00:00Z|2025-03-01T10:00:00",
    ] {
        check(cells(text), "string", &quoted(text));
        check(values(&quoted(text)), "string", &quoted(text));
    }
}

#[test]
fn json_values_come_back_as_written() {
    let cases = [
        (r#"1|"x"|{"k":2}|null"#, "json"),
        (r#""2025-03-01"|true"#, "json"),
        (r#"null|"x"|1"#, "json"),
        ("1|1e400", "json"),
        ("1e-400", "json"),
        (r#""a"|"\ud800""#, "json"),
        (r#"{"\udc00":1}"#, "json"),
        (r#"{"a":1}|{"a":1,"a":2}"#, "json"),
        ("{}|null", "json"),
        ("[]|{}", "json"),
        ("null|null", "string"),
        ("null|1", "int64"),
        (r#""12"|"true""#, "string"),
        ("[]|null", "list<string>"),
        ("[]|[1,null]|null|[2]", "list<int64>"),
        (r#"[[1],null]|[["x"],[]]"#, "list<list<json>>"),
        (r#"null|{"a":[{"b":true},null]}"#, "struct<a: list<struct<b: bool>>>"),
    ];
    for (written, kind) in cases {
        check(values(written), kind, written);
    }
    check(values(r#"{}|{"a":1}|{"b":2}"#), "struct<a: int64, b: int64>", {
        r#"{"a":null,"b":null}|{"a":1,"b":null}|{"a":null,"b":2}"#
    });
    check(values(r#""\u00e9\ud83d\ude00\/\n""#), "string", r#""é😀/\n""#);
    check(values(r#"1|[ "a b" , 2 ]"#), "json", r#"1|["a b",2]"#);
}

#[test]
fn cells_and_json_share_a_column() {
    check(cells("1").and("j", r#"{"v":0.5}"#), "float64", "1.0|0.5");
    check(cells("1").and("j", r#"{"v":"x"}"#), "string", r#""1"|"x""#);
    check(cells("x|1|007").and("j", r#"{"v":2}"#), "json", r#""x"|1|"007"|2"#);
}

#[test]
fn an_asked_type_takes_any_exact_spelling() {
    let cases = [
        (cells("00412|+49| 1.0 |12E3|"), "int64", "412|49|1|12000|null"),
        (values(r#""7"|-128"#), "int8", "7|-128"),
        (cells("1.500|-.5|3"), "decimal(4,2)", "1.50|-0.50|3.00"),
        (cells("0.1|NaN"), "float32", "0.1|NaN"),
        (cells("1|false|t|F|Yes|n"), "bool", "true|false|true|false|true|false"),
        (cells("1|true"), "string", r#""1"|"true""#),
        (values(r#"1.50|{"a": 1}|"x""#), "string", r#""1.50"|"{\"a\":1}"|"x""#),
        (values(r#"{"a":1}|"x""#), "json", r#"{"a":1}|"x""#),
        (cells("\"[1, 2]\"|null"), "json", "[1,2]|null"),
        (cells("\"[1,\"\"2\"\"]\"|"), "list<int32>", "[1,2]|null"),
        (
            cells("2025-03-01T23:30:00-05:00|2025-03-01"),
            "timestamp",
            "<2025-03-02T04:30:00Z>|<2025-03-01T00:00:00Z>",
        ),
        (
            cells("2025-03-01T00:00:00.123456789Z"),
            "timestamp(ns)",
            "<2025-03-01T00:00:00.123456789Z>",
        ),
    ];
    for (case, kind, expected) in cases {
        check(case.typed(&format!("v={kind}")), kind, expected);
    }
}

#[test]
fn an_asked_type_never_rounds() {
    let cases = [
        ("int64", "1.5"),
        ("int64", "9223372036854775808"),
        ("uint8", "-1"),
        ("float64", "9007199254740993"),
        ("float64", "1e400"),
        ("decimal(4,2)", "1.005"),
        ("decimal(4,2)", "100"),
        ("bool", "2"),
        ("date", "\"2025-03-01T10:00:00\""),
        ("timestamp", "\"2025-03-01T00:00:00.123456789Z\""),
        ("datetime", "\"2025-03-01T00:00:00Z\""),
        ("list<int64>", "[true]"),
        ("binary", "1"),
    ];
    for (kind, value) in cases {
        let (setting, words) = (format!("v={kind}"), ["column \"v\"", value, kind]);
        cells(&format!("|{value}"))
            .typed(&setting)
            .fails(&[&words[..], &["t.csv: line 3"]].concat());
        values(&format!("null|{value}")).typed(&setting).fails(&[&words[..], &["line 2"]].concat());
    }
    values(r#"{"a":1,"b":2}"#).typed("v=struct<a: int64>").fails(&["line 1", r#"{"a":1,"b":2}"#]);
    cells("not json").typed("v=json").fails(&["line 2", "not json"]);
}

#[test]
fn a_schema_file_comes_first_and_other_columns_follow() {
    let overrides = Overrides::from_schema_text("b: string\nabsent: date\n").unwrap();
    Case { overrides, ..case("t.csv", "a,b\n1,2\n") }
        .gives("b: string; absent: date; a: int64", &[r#"["2",null,1]"#]);
}

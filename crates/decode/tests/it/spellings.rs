//! Delimited text as people and spreadsheets save it.

use bucketline_core::ErrorKind;
use bucketline_decode::{CsvOptions, DecimalMark};
use bucketline_schema::OnDrift;

use crate::support::{Case, case};

type Change = fn(&mut CsvOptions);

fn csv(text: impl AsRef<[u8]>, change: impl FnOnce(&mut CsvOptions)) -> Case {
    case("t.csv", text).with(|it| change(&mut it.csv))
}

#[track_caller]
fn is_clean(case: Case) {
    case.gives("a: int64; b: string", &[r#"[1,"é, y"]"#, r#"[2,"z"]"#]);
}

#[test]
fn one_reading_gives_what_the_clean_file_gives() {
    for text in [
        "sep=:\r\na:b\r\n1:é, y\r\n2:z\r\n",
        "Sales report\n\na;b\n1;é, y\n2;z\n",
        "Sales report;\r;\ra;b\r1;é, y\r2;z\r",
        "Sales\nMarch\na\tb\n1\té, y\n2\tz\n",
        "# Exported: Monday, 3 March\na|b\n1|é, y\n2|z\n",
        ";\na;b\n;\n1;é, y\n;;;\n2;z\n;\r\n",
        "a;b;;\n1;é, y;;\n2;z;;\n",
        "a;b;\n1;é, y\n2;z\n",
        "a;b\n1;é, y;\n2;z;\n",
        "a, b\n1, \"é, y\"\n2, z\n",
        " a ;b \n1;é, y\n2;z\n",
    ] {
        is_clean(case("t.csv", text));
    }
}

#[test]
fn options_settle_the_rest() {
    let cases: [(_, Change); 6] = [
        ("a,b\n1,'é, y'\n2,z\n", |it| it.quote = Some(b'\'')),
        ("#x;y\na,b\n#,\"\n1,\"é, y\"\n2,z\n#", |it| it.comment = Some(b'#')),
        ("by,me\non,\"Monday\n\na;b\n1;é, y\n2;z\n", |it| it.header_line = Some(4)),
        ("a,b\n 1 , \"é, y\" \n2\t,z \n", |it| it.trim = true),
        ("a,b,c\n1,é, y\r\n2,z\n", |it| it.column_limit = Some(2)),
        ("a,b\n1,\"é, y\"\n2,z\n", |it| it.date_formats = vec!["%d/%m/%Y".into()]),
    ];
    for (text, change) in cases {
        is_clean(csv(text, change));
    }
    csv("a,b\n\"x,'y''z'\n", |it| it.quote = None)
        .gives("a: string; b: string", &[r#"["\"x","'y''z'"]"#]);
    csv("a,b\n,\n", |it| it.keep_empty_rows = true).gives("a: string; b: string", &["[null,null]"]);
    csv("a\n1\n", |it| it.header_line = Some(9)).fails(&["--header-line"]);
}

#[test]
fn nothing_that_could_be_data_is_skipped() {
    case("t.csv", "name\nSmith, John\nDoe, Jane\n").fails(&["line 2", "--header-line"]);
    case("t.csv", "# of items,name\nfew,a\n2,b\n")
        .gives("\"# of items\": string; name: string", &[r#"["few","a"]"#, r#"["2","b"]"#]);
    case("t.csv", "a,b\n1,2\n3,4,\n").fails(&["line 3"]);
    case("t.csv", "a,b\n1,2,\n3,4,5\n").fails(&["line 3"]);
    case("t.csv", "a,,\n1,,\n2,,x\n").gives(
        "a: int64; column_2: string; column_3: string",
        &["[1,null,null]", r#"[2,null,"x"]"#],
    );
}

#[test]
fn a_row_that_may_be_misplaced_is_pointed_out() {
    for (text, flag) in [
        ("Sales\n\na,b\n1,2\n", Some("--header-line")),
        ("Keys,,Values\na,b,c\n1,2,3\n", Some("--header-line")),
        ("Sales,,\ncountry,2023,2024\nDE,1,2\n", Some("--header-line")),
        ("1,ann\n2,bob\n", Some("--no-header")),
        ("ann,2.5\nbob,3\n", Some("--no-header")),
        ("a,b\n1,2\n,\n", Some("--keep-empty-rows")),
        ("country,2023,2024\nDE,1,2\n", None),
    ] {
        let case = case("t.csv", text);
        case.read(None).unwrap();
        let warnings = case.options.csv.warnings.list();
        assert_eq!(warnings.len(), flag.iter().len(), "{text}");
        assert!(flag.is_none_or(|flag| warnings[0].contains(flag)), "{text}");
    }
}

#[test]
fn a_header_alone_gives_its_columns() {
    case("t.csv", "a,b\n").constant("y", Some("1")).gives("a: string; b: string; y: string", &[]);
}

#[test]
fn text_is_read_in_its_encoding_and_never_replaced() {
    let text = "\u{feff}a;b\n1;é, y\n2;z\n";
    let little: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let named =
        |bytes: &[u8], name: &str| case("t.csv", bytes).with(|it| it.encoding = name.parse().ok());
    is_clean(case("t.csv", &little));
    is_clean(case("t", text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>()));
    is_clean(named(&little[2..], "UTF-16LE"));
    is_clean(named(b"a;b\n1;\xe9, y\n2;z\n", "latin-1"));
    is_clean(named(text.as_bytes(), "latin1"));
    case("t.csv", b"a\0,\0b\0\n\0").fails(&["line 1", "--encoding"]);
    case("t.csv", &little[..little.len() - 1]).fails(&["line 3", "--encoding"]);
    named(b"a\nx\n\x81\n", "shift_jis").fails(&["line 3", "--encoding"]);
}

/// A semicolon file whose column `v` has these cells.
fn column(cells: &str, change: Change) -> Case {
    csv(format!("v;w\n{};x\n", cells.replace('|', ";x\n")), change)
}

#[track_caller]
fn check(case: &Case, kind: &str, values: &str) {
    let rows: Vec<_> = values.split('|').map(|it| format!("[{it},\"x\"]")).collect();
    case.gives(
        &format!("v: {kind}; w: string"),
        &rows.iter().map(String::as_str).collect::<Vec<_>>(),
    );
}

#[test]
fn local_dates_and_numbers_with_one_reading_are_typed() {
    for (cells, kind, values) in [
        ("03/04/2025|31/12/2025", "date", "<2025-04-03>|<2025-12-31>"),
        ("3/4/2025|12/31/2025|2025-01-02", "date", "<2025-03-04>|<2025-12-31>|<2025-01-02>"),
        ("31.12.2025 9:30", "datetime", "<2025-12-31T09:30:00>"),
        ("12/31/2025 1:02:03 PM", "datetime", "<2025-12-31T13:02:03>"),
        ("2025/03/04|4 Mar 2025|May 5, 2025", "date", "<2025-03-04>|<2025-03-04>|<2025-05-05>"),
        ("1,234|-2,5|7|1.000,25", "float64", "1.234|-2.5|7.0|1000.25"),
        ("1,234.5|1,234", "float64", "1234.5|1234.0"),
        ("1\u{a0}234,5", "float64", "1234.5"),
        ("1.234|0.5", "float64", "1.234|0.5"),
    ] {
        let case = column(cells, |_| {});
        check(&case, kind, values);
        assert!(case.options.csv.warnings.list().is_empty());
    }
}

#[test]
fn a_column_that_breaks_its_reading_stays_as_written() {
    for cells in [
        "31/12/2025|12/31/2025",
        "31/12/2025|soon",
        "31/12/25",
        "2,5|1.5",
        "2,5|007,5",
        "x|2,5",
        "03/04/2025|31.12.2025",
    ] {
        check(&column(cells, |_| {}), "string", &format!("\"{}\"", cells.replace('|', "\"|\"")));
    }
    let published = |schema| column("2,5|1,50", |_| {}).after(schema, OnDrift::Evolve);
    let rows = [r#"["2,5","x",null]"#, r#"["1,50","x",null]"#];
    published("v: string; w: string").gives("v: string; w: string; _rescued: json", &rows);
    let rows = [r#"[null,"x",{"v":"2,5"}]"#, r#"[null,"x",{"v":"1,50"}]"#];
    published("v: int64; w: string").gives("v: int64; w: string; _rescued: json", &rows);
}

#[test]
fn two_readings_stay_text_until_the_named_flag_settles_them() {
    let cases: [(_, _, Change, _, _); 6] = [
        (
            "1.234",
            "--decimal-comma",
            |it| it.decimal_mark = Some(DecimalMark::Comma),
            "int64",
            "1234",
        ),
        (
            "1.234",
            "--decimal-point",
            |it| it.decimal_mark = Some(DecimalMark::Point),
            "float64",
            "1.234",
        ),
        (
            "03/04/2025",
            "--date-format",
            |it| it.date_formats = vec!["%d/%m/%Y".into()],
            "date",
            "<2025-04-03>",
        ),
        (
            "03/04/2025",
            "--date-format",
            |it| it.date_formats = vec!["%m/%d/%Y".into()],
            "date",
            "<2025-03-04>",
        ),
        (
            "1,234",
            "--decimal-comma",
            |it| it.decimal_mark = Some(DecimalMark::Comma),
            "float64",
            "1.234",
        ),
        (
            "1,234",
            "--decimal-point",
            |it| it.decimal_mark = Some(DecimalMark::Point),
            "int64",
            "1234",
        ),
    ];
    for (cell, flag, change, kind, value) in cases {
        let (doubtful, settled) = (column(cell, |_| {}), column(cell, change));
        check(&doubtful, "string", &format!("\"{cell}\""));
        let warnings = doubtful.options.csv.warnings.list();
        assert!(matches!(&warnings[..], [it] if it.contains("\"v\"") && it.contains(flag)));
        check(&settled, kind, value);
        assert!(settled.options.csv.warnings.list().is_empty());
    }
    case("t.csv", "a;b;c\n2,5;1,234;1.234\n")
        .gives("a: float64; b: float64; c: string", &[r#"[2.5,1.234,"1.234"]"#]);
    case("t.csv", "a;b\n2.5;1.234\n").gives("a: float64; b: float64", &["[2.5,1.234]"]);
}

#[test]
fn a_late_number_with_two_readings_stays_text_as_an_early_one_does() {
    for (early, last, kind) in [("1,5", "2.5", "float64"), ("1", "2", "int64")] {
        let (rows, cell) = (format!("{early};1\n").repeat(1100), last.replace('.', ","));
        let late = || case("t.csv", format!("a;b\n{rows}{cell};1.234\n"));
        let (inferred, chosen) = (late(), late().typed("b=string"));
        for case in [&inferred, &chosen] {
            let (schema, rows) = case.read(None).unwrap();
            assert_eq!(schema, format!("a: {kind}\nb: string\n"));
            assert_eq!(rows[1100], format!("[{last},\"1.234\"]"));
        }
        let warnings = inferred.options.csv.warnings.list();
        assert!(
            matches!(&warnings[..], [it] if it.contains("\"b\"") && it.contains("--decimal-comma"))
        );
        assert!(chosen.options.csv.warnings.list().is_empty());
    }
}

#[test]
fn a_wrong_option_is_a_configuration_error() {
    let changes: [Change; 4] = [
        |it| it.date_formats = vec!["dd/MM/yyyy".into()],
        |it| it.quote = Some(b','),
        |it| it.delimiter = Some(b'x'),
        |it| it.column_limit = Some(0),
    ];
    for change in changes {
        assert_eq!(csv("a,b\n1,2\n", change).read(None).unwrap_err().kind(), ErrorKind::Config);
    }
}

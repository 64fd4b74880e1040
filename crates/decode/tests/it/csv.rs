use crate::support::case;

#[test]
fn files_bind_by_their_own_headers() {
    case("1.csv", "qty,price\n2,9\n")
        .and("2.csv", "\u{feff}price,qty,note,note\r\n8,3,\"two\r\nlines\",\"say \"\"hi\"\"\"\r\n")
        .gives(
            "qty: int64; price: int64; note: string; note_2: string",
            &["[2,9,null,null]", r#"[3,8,"two\r\nlines","say \"hi\""]"#],
        );
}

#[test]
fn renaming_leaves_written_names_alone() {
    case("t.csv", "a,a,a_2,,column_4\n1,2,3,4,5").gives(
        "a: int64; a_3: int64; a_2: int64; column_4_2: int64; column_4: int64",
        &["[1,2,3,4,5]"],
    );
}

#[test]
fn spellings_of_one_table_agree() {
    for text in [
        "a,b\n1,x\n2,y\n",
        "a;b\n1;x\n2;y",
        "a\tb\r\n1\tx\r\n2\ty\r\n",
        "a|b\r1|x\r2|y\r",
        "\n\na,b\n\n1,x\n\r\n  \n2,y\n\n",
        "\"a\",\"b\"\r\n\"1\",\"x\"\r\n\"2\",\"y\"",
    ] {
        case("t.csv", text).gives("a: int64; b: string", &[r#"[1,"x"]"#, r#"[2,"y"]"#]);
    }
}

#[test]
fn later_lines_settle_a_doubtful_delimiter() {
    let expected = "\"a,b,c\": int64; d: string";
    case("t.csv", "a,b,c;d\n1;x\n").gives(expected, &[r#"[1,"x"]"#]);
    case("t.csv", "\"a,b,c\";d\n1;x\n").gives(expected, &[r#"[1,"x"]"#]);
    case("t.tsv", "a\n1,5\n").gives("a: string", &[r#"["1,5"]"#]);
}

#[test]
fn options_set_delimiter_header_and_null_words() {
    case("t.csv", "1:NA,\n2:\"NA\"\nNA:\"\"\n")
        .with(|it| (it.csv.delimiter, it.csv.no_header) = (Some(b':'), true))
        .with(|it| it.csv.nulls = vec!["NA".into(), String::new()])
        .gives(
            "column_1: int64; column_2: string",
            &[r#"[1,"NA,"]"#, r#"[2,"NA"]"#, "[null,null]"],
        );
}

#[test]
fn a_number_can_be_a_word_for_null() {
    case("t.csv", format!("a,b\n{}", "-9,-9.5\n7,0.5\n".repeat(8)))
        .with(|it| it.csv.nulls = vec!["-9".into(), "-9.5".into()])
        .gives("a: int64; b: float64", &["[null,null]", "[7,0.5]"].repeat(8));
}

#[test]
fn a_row_far_wider_than_the_header_is_counted_or_kept_whole() {
    let text = format!("a,b\n1,x\n2,{}\n3,y\n", ",".repeat(5000));
    case("t.csv", &text).with(|it| it.csv.header_line = Some(1)).fails(&["line 3", "5002 fields"]);
    let rest = format!("[2,\"{}\"]", ",".repeat(5000));
    case("t.csv", &text)
        .with(|it| it.csv.column_limit = Some(2))
        .gives("a: int64; b: string", &["[1,\"x\"]", &rest, "[3,\"y\"]"]);
}

#[test]
fn a_blank_line_is_null_in_a_file_of_one_column() {
    case("t.csv", "a\n1\n\n2\r\n\r\n").gives("a: int64", &["[1]", "[null]", "[2]", "[null]"]);
    case("t.csv", "\n1\n")
        .with(|it| it.csv.no_header = true)
        .gives("column_1: int64", &["[null]", "[1]"]);
}

#[test]
fn a_quote_inside_a_bare_field_is_text() {
    case("t.csv", "a,b\n5\" disk,1\nx\"\"y,2\n\"z\n\",3\n")
        .gives("a: string; b: int64", &[r#"["5\" disk",1]"#, r#"["x\"\"y",2]"#, r#"["z\n",3]"#]);
}

#[test]
fn broken_rows_name_their_line() {
    let cases: [(&[u8], _); 7] = [
        (b"a,b\n\"1\n\",2\n3\n", "line 4: the row has 1 field "),
        (b"a,b\n1,2\n3,4,5,6\n", "line 3: the row has 4 fields"),
        (b"a,b\n1,2\n3,\"x\n4,y\n", "line 3: a quote opens"),
        (b"a,b\n1,\"x\"y\n", "line 2: text follows a closing quote"),
        (b"\"a,b\n1,2\n", "line 1: a quote opens"),
        (b"a,b\n1,2\n3,caf\xe9\n", "line 3: the text is not valid UTF-8"),
        (b"\xff\xfe\0\xd8\n\0", "--encoding"),
    ];
    for (text, cause) in cases {
        case("t.csv", text).fails(&["t.csv: ", cause]);
    }
}

#[test]
fn limits_name_their_flag() {
    for row in ["x".repeat(101) + "\n", "\"".to_owned() + &"x\n".repeat(2000)] {
        case("t.csv", format!("a\n1\n{row}"))
            .with(|it| (it.limits.max_record_size, it.block_size) = (100, 64))
            .fails(&["line 3", "--max-record-size"]);
    }
    let narrow = |options: &mut bucketline_decode::Options| options.limits.max_columns = 2;
    case("t.csv", "a,b,c\n1,2,3\n").with(narrow).fails(&["t.csv", "--max-columns"]);
    case("1.csv", "a,b\n1,2\n").and("2.csv", "c\n3\n").with(narrow).fails(&["--max-columns"]);
}

#[test]
fn constants_are_typed_as_cells_and_yield_to_the_file() {
    case("t.csv", "a,b\n1,\n")
        .constant("b", Some("7"))
        .constant("dt", Some("2025-03-01"))
        .constant("zip", Some("007"))
        .constant("none", None)
        .gives(
            "a: int64; b: string; dt: date; zip: string; none: string",
            &[r#"[1,null,<2025-03-01>,"007",null]"#],
        );
}

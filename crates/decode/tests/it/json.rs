use bucketline_schema::Chunk;

use crate::support::{STEPS, assert_data_error, case, pass};

#[test]
fn layouts_of_the_same_records_agree() {
    for text in [
        "{\"a\":1,\"b\":\"},\\\"[\"}\n{\"a\":2}\n",
        "\u{feff}\r\n{\"a\":1,\"b\":\"},\\\"[\"}\r\n\r\n{\"a\":2}",
        "{\"a\":1,\"b\":\"},\\\"[\"}{\"a\":2}",
        "[{\"a\":1,\"b\":\"},\\\"[\"},{\"a\":2}]",
        "[]\n[{\"a\":1,\"b\":\"},\\\"[\"}]\n[{\"a\":2}]\n",
        "{\n  \"a\": 1,\n  \"b\": \"},\\\"[\"\n}\n{\n  \"a\" : 2\n}\n",
        "[\n{\n\"a\":1,\"b\":\"},\\\"[\"}\n,\n{\"a\":2}\n]\n",
    ] {
        let case = case("t", text);
        case.gives("a: int64; b: string", &[r#"[1,"},\"["]"#, "[2,null]"]);
        case.passes("{\"a\":1,\"b\":\"},\\\"[\"}\n{\"a\":2}\n");
    }
}

#[test]
fn other_values_become_a_value_column() {
    case("t.json", "[1, 2]").gives("value: int64", &["[1]", "[2]"]);
    case("t.json", "[1,2]\n[3]\n").gives("value: list<int64>", &["[[1,2]]", "[[3]]"]);
    case("t.json", "7 \"x\"\nnull\n{}\n[{}]")
        .passes("{\"value\":7}\n{\"value\":\"x\"}\n{\"value\":null}\n{}\n{\"value\":[{}]}\n");
}

#[test]
fn passing_through_keeps_digits_and_keys_and_copies_nothing() {
    let text = "{\"id\":9223372036854775809, \"x\":1.50,\"x\":1e400,\"\\u0061\":\"\\ud800\"}\n{}\n";
    case("t", text).passes(text);
    let block = &case("t", text).blocks(None).unwrap()[0];
    let address = || match block.pass_through().unwrap().chunk {
        Chunk::Json(lines) => lines.bytes().clone(),
        Chunk::Batch(_) => panic!("not JSON"),
    };
    assert_eq!(address().as_ptr(), address().as_ptr());
}

#[test]
fn constants_join_the_records_that_lack_them() {
    let case = case("t", "{\"a\":1}\n{ }\n{\"y\":null,\"z\":\"own\"}\n")
        .constant("y", Some("2025"))
        .constant("z", Some("q\""));
    case.gives(
        "a: int64; y: int64; z: string",
        &[r#"[1,2025,"q\""]"#, r#"[null,2025,"q\""]"#, r#"[null,null,"own"]"#],
    );
    case.passes(concat!(
        "{\"a\":1,\"y\":2025,\"z\":\"q\\\"\"}\n{ \"y\":2025,\"z\":\"q\\\"\"}\n",
        "{\"y\":null,\"z\":\"own\"}\n"
    ));
}

#[test]
fn records_without_keys_keep_their_count() {
    case("t", "{}\n{}\n").gives("", &["[]", "[]"]);
}

#[test]
fn a_key_first_seen_late_is_kept() {
    let case = case("t", "{\"id\":1}\n".repeat(50_000) + "{\"id\":2,\"coupon\":\"X\"}\n");
    let (schema, rows) = case.with(|it| it.block_size = 64 << 10).read(None).unwrap();
    assert_eq!(schema, "id: int64\ncoupon: string\n");
    assert_eq!((rows.len(), &*rows[0], &*rows[50_000]), (50_001, "[1,null]", "[2,\"X\"]"));
}

#[test]
fn keys_that_are_ids_become_json_text() {
    let text: String = (0..20_000).map(|n| format!("{{\"by_user\":{{\"u{n}\":1}}}}\n")).collect();
    for size in [1000, 1 << 20] {
        let (schema, rows) = case("t", &text).with(|it| it.block_size = size).read(None).unwrap();
        assert_eq!((&*schema, &*rows[19_999]), ("by_user: json\n", "[{\"u19999\":1}]"));
    }
}

#[test]
fn tiny_records_come_in_blocks_of_bounded_rows() {
    let records = vec!["{\"k\":1}"; 30_000];
    for text in [records.join("\n"), records.concat(), format!("[{}]", records.join(","))] {
        let blocks = case("t", text).blocks(None).unwrap();
        let rows: Vec<_> =
            blocks.iter().map(|it| it.pass_through().unwrap().chunk.rows()).collect();
        assert!(rows.iter().all(|&rows| rows <= 8192), "{rows:?}");
        assert_eq!(rows.iter().sum::<usize>(), 30_000);
    }
}

#[test]
fn sparse_wide_records_come_in_blocks_that_decode_small() {
    let text: String = (0..9000).map(|n| format!("{{\"k{}\":1}}\n", n % 3000)).collect();
    let case = case("t", text);
    let blocks = case.blocks(None).unwrap();
    let size = case.first_output().chunk.memory_size();
    assert!(size < 8 << 20 && blocks[0].size() > size / 2, "{size} of {}", blocks[0].size());
}

#[test]
fn a_path_streams_an_array_that_is_larger_than_a_record_may_be() {
    let items = vec!["{\"a\":1}"; 1000].join(",\n");
    let text =
        format!("{{\n\"skip\": [{items}],\n\"it\\u0065ms\": [{items}],\n\"next\": \"]\"\n}}");
    let case = case("t", text).with(|it| (it.limits.max_record_size, it.block_size) = (100, 64));
    case.fails(&["line 1", "--json-path"]);
    case.with(|it| it.json.path = Some("/items".into())).gives("a: int64", &["[1]"; 1000]);
}

#[test]
fn a_path_that_leads_to_no_array_is_an_error() {
    let at_items = |text| case("t.json", text).with(|it| it.json.path = Some("/items".into()));
    at_items(r#"{"items":[]}"#).gives("", &[]);
    for text in [
        r#"{"a":{"items":[]}}"#,
        r#"{"items":{"a":[]}}"#,
        r#"{"items":[1]}{"items":null}"#,
        "[[]]",
        "7",
    ] {
        at_items(text).fails(&["t.json: line 1", "--json-path /items"]);
    }
    for text in [r#"{"items":[1"#, r#"{"items":[1],"a":"}"#] {
        at_items(text).fails(&["the input ends"]);
    }
}

#[test]
fn a_repeated_top_level_key_gets_a_column() {
    case("t", "{\"a\":1,\"a\":2,\"\\u0061\":3}\n{\"a\":4,\"a\":5}")
        .gives("a: int64; a_2: int64; a_3: int64", &["[3,1,2]", "[5,4,null]"]);
    case("t", "{\"a\":1}\n{\"a\":\"x\",\"a\":2,\"a_2\":true}")
        .typed("a=int8")
        .gives("a: int8; a_3: string; a_2: bool", &["[1,null,null]", "[2,\"x\",true]"]);
}

#[test]
fn broken_records_name_their_line_typed_or_not() {
    let records: [&[u8]; 15] = [
        b"{\"id\":",
        b"{\"id\":1,}",
        b"{\"id\" 1}",
        b"{id:1}",
        b"{\"id\":01}",
        b"{\"id\":1.}",
        b"{\"id\":NaN}",
        b"{\"id\":nul}",
        b"{\"id\":[1}",
        b"{\"id\":\"open}",
        b"{\"id\":\"\\x\"}",
        b"{\"id\":\"a\tb\"}",
        b"{\"id\":\"\xff\"}",
        b"2025-12-31",
        b"\0",
    ];
    for record in records {
        let case =
            case("t.json", [b"{\"id\":1}\n\n", record, b"\n{\"id\":2}\n{\"id\":3}\n"].concat());
        case.fails(&["t.json: line 3: "]);
        for step in STEPS {
            let error = case.blocks(step).and_then(|blocks| pass(&blocks)).unwrap_err();
            assert_data_error(&error, &["t.json: line 3: "]);
        }
    }
}

#[test]
fn a_broken_array_is_an_error() {
    for text in ["[", "[{},", "[{}", "[{},]", "[{} {}]", "[,{}]", "[{}]]", "[{},,{}]"] {
        case("t.json", text).fails(&["t.json: line 1: invalid JSON"]);
    }
}

#[test]
fn limits_name_their_flag() {
    let nested =
        |depth: usize| format!("{{\"a\":{}{}}}", "[".repeat(depth - 1), "]".repeat(depth - 1));
    assert_eq!(case("t", nested(128)).read(None).unwrap().1.len(), 1);
    case("t", nested(129)).fails(&["line 1", "--max-depth"]);
    let deep = case("t", nested(100_000)).with(|it| it.limits.max_depth = usize::MAX);
    assert_eq!(deep.read(None).unwrap().1[0].len(), 200_000);

    case("t", "{\"a\":1}\n{\"b\":1}\n{\"c\":1}\n")
        .with(|it| it.limits.max_columns = 2)
        .fails(&["--max-columns"]);
    for length in [100, 5000] {
        case("t", format!("{{}}\n{{\"a\":\"{}\"}}\n", "x".repeat(length)))
            .with(|it| it.limits.max_record_size = 100)
            .fails(&["line 2", "--max-record-size"]);
    }
}

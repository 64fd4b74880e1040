use std::sync::Arc;

use bucketline_core::Position;
use bucketline_decode::Splitter;
use bytes::Bytes;

use crate::support::{Case, assert_data_error, case, gzip, pass};

#[test]
fn a_bad_json_record_spares_its_neighbours_and_the_types() {
    let records: [&[u8]; 11] = [
        b"{\"id\":",
        b"{\"id\":\"x\",\"other\":[",
        b"{\"id\":0.5,}",
        b"{\"id\":\"open}",
        b"{\"id\":\"open\\",
        b"{\"id\":\"a\"b\"}",
        b"{\"id\":\"\xff\"}",
        b"12 monkeys",
        b"\"id\":1",
        b"}",
        b"{\n  \"id\": oops,\n  \"b\": {\"c\": 1}\n}",
    ];
    for record in records {
        let text = [b"{\"id\":1}\n\n", record, b"\n{\"id\":2}\n{\"id\":3}\n"].concat();
        let case = case("t.json", text).rejecting();
        case.gives("id: int64", &["[1]", "[2]", "[3]"]);
        case.passes("{\"id\":1}\n{\"id\":2}\n{\"id\":3}\n");
        case.refuses(&[(3, record, "")]);
    }
}

#[test]
fn a_backslash_does_not_hide_a_line_end() {
    let case = case("t.json", "{}\n\"a\\\n\"{}}\n{}\n").rejecting();
    case.refuses(&[(2, b"\"a\\", "escape"), (3, b"\"{}}", "quote")]);
}

#[test]
fn a_bad_item_of_an_array_is_rejected_alone() {
    let case = case("t.json", "[{\"a\":NaN},\n {\"a\":1},\n {\"a\":2,}]").rejecting();
    case.gives("a: int64", &["[1]"]);
    case.refuses(&[(1, b"{\"a\":NaN}", "expected a value"), (3, b"{\"a\":2,}", "a key")]);
}

#[test]
fn bad_rows_are_rejected() {
    let text = b"a,b\r\n1,2\r\nx\r\n\"3\"x,4\r\n\xe9,5\r\n\"y\r\n\",z\r\n6,7";
    let case = case("t.csv", text).typed("b=int8").rejecting();
    case.gives("a: int64; b: int8", &["[1,2]", "[6,7]"]);
    case.refuses(&[
        (3, b"x", "1 field"),
        (4, b"\"3\"x,4", "quote"),
        (5, b"\xe9,5", "UTF-8"),
        (6, b"\"y\r\n\",z", "int8"),
    ]);
}

#[test]
fn a_record_that_breaks_a_type_adds_no_column() {
    let case = case("t.json", "{\"a\":1}\n{\"new\":1,\"a\":\"x\"}\n").typed("a=int64").rejecting();
    case.gives("a: int64", &["[1]"]);
    case.refuses(&[(2, b"{\"new\":1,\"a\":\"x\"}", "does not fit the type int64")]);
}

#[test]
fn a_record_past_a_limit_is_passed_over() {
    let huge = "x".repeat(9000);
    for (name, text) in [
        ("t.json", format!("{{\"a\":1}}\n{{\"a\":\"{huge}\"}}\n{{\"a\":2}}\n")),
        ("t.json", format!("[{{\"a\":1}},\n{{\"a\":\"{huge}\"}},{{\"a\":2}}]")),
        ("t.csv", format!("a\n1\n\"{huge}\n\"\n2\n")),
    ] {
        let case = case(name, text)
            .rejecting()
            .with(|it| (it.limits.max_record_size, it.block_size) = (100, 64));
        case.gives("a: int64", &["[1]", "[2]"]);
        let blocks = case.blocks(None).unwrap();
        let found = case.rejects(None);
        assert!(
            matches!(&found[..], [it] if it.rows_before == 1 && it.reason.contains("--max-record-size"))
        );
        for (done, block) in blocks.iter().enumerate() {
            let rest = case.split(name, Arc::new(case.objects[0].1.clone()), block.end()).unwrap();
            assert_eq!(rest.is_empty(), done + 1 == blocks.len());
        }
    }
    let deep =
        case("t.json", "{\"a\":[[1]]}\n{\"a\":1}\n").rejecting().with(|it| it.limits.max_depth = 2);
    deep.refuses(&[(1, b"{\"a\":[[1]]}", "--max-depth")]);
}

#[test]
fn good_records_come_out_before_a_break() {
    let zipped = gzip(b"{\"a\":1}\n{\"a\":2}\n");
    let cases: [(_, &[u8], _); 3] = [
        ("t.json", b"[{\"a\":1},{\"a\":2},{\"a\":", "array is closed"),
        ("t.json.gz", &zipped[..zipped.len() - 3], "truncated"),
        ("t.csv", b"a\n1\n2\n\"3\n4\n", "line 4: a quote opens"),
    ];
    for (name, bytes, cause) in cases {
        let (case, input) = (Case::default().rejecting(), Arc::new(Bytes::copy_from_slice(bytes)));
        let blocks = Splitter::open(name, input, &case.options, vec![], Position::default());
        let mut blocks: Vec<_> = blocks.unwrap().collect();
        assert_data_error(&blocks.pop().unwrap().unwrap_err(), &[cause]);
        let blocks: Vec<_> = blocks.into_iter().flatten().collect();
        assert_eq!(case.rows(&blocks), ["[1]", "[2]"]);
        assert_eq!(pass(&blocks).is_ok(), name != "t.csv");
    }
}

#[test]
fn a_type_for_an_absent_column_takes_no_room_from_the_others() {
    case("t.json", "{\"b\":1,\"c\":2}\n{\n")
        .typed("a=int64")
        .rejecting()
        .with(|it| it.limits.max_columns = 2)
        .gives("b: int64; c: int64", &["[1,2]"]);
}

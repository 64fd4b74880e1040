//! XML, logs, pairs, text, binary and Avro give the same rows wherever they are cut or resumed.

use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, TestRunner},
};
use serde_json::json;

use crate::support::{Case, avro, binary, case, config, pairs};

/// `make` turns a run of `pieces` into an input. Each is read plain and compressed.
fn check<T: Clone + std::fmt::Debug + 'static>(pieces: &[T], make: impl Fn(&[T]) -> Case) {
    let config = Config { cases: 40, ..config() };
    let inputs =
        (prop::collection::vec(select(pieces.to_vec()), 1..10), 1..60_usize, any::<bool>());
    let outcome = TestRunner::new(config).run(&inputs, |(pieces, size, is_compressed)| {
        let mut whole = make(&pieces);
        let expected = whole.read(None).unwrap();
        if is_compressed {
            whole.objects[0].1 = zstd::encode_all(&whole.objects[0].1[..], 1).unwrap().into();
        }
        prop_assert_eq!(whole.read_every_way(size), expected);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn xml() {
    let pieces = [
        "<o><a>1</a></o>",
        "<o><a>01</a><a>é</a></o>",
        "<o k='>'><a u='m'>2.5</a></o>",
        "<o><a><b>1</b><b/></a><o>true</o></o>",
        "<o><a/><c><![CDATA[</o>]]></c></o>",
        "<g>é<o><a><b>x</b></a></o></g>",
        "<o/>",
        "<!-- <o> -->\r\n",
    ];
    check(&pieces, |pieces| {
        case("in.xml", format!("<?xml?><r><o/>{}</r>\n", pieces.concat()))
            .with(|it| it.xml.record = Some("o".into()))
    });
}

#[test]
fn access_logs() {
    let start = "h - - [02/Feb/2025:01:02:03 +0530] ";
    let ends = ["\"-\" 408 -\n", "\"GET /é HTTP/2\" 200 1\r\n\n", "\"\\\"\" 400 0 \"-\" \"x\"\n"];
    check(&ends, |ends| case("in.log", format!("{start}{}", ends.join(start))));
}

#[test]
fn name_value_pairs() {
    check(&["a=1\n", "b=\"é \\\"\" a=01\r\n", "\n", "a= a=2 ", "c=2025-01-01\n"], |pieces| {
        pairs(pieces.concat())
    });
}

#[test]
fn text() {
    for (begin, end) in
        [(None, None), (Some("^1"), None), (None, Some(";$")), (Some("^1"), Some(";$"))]
    {
        check(&["1", "é", ";", "\n", "\r\n", "1;\n"], |pieces| {
            case("in.txt", pieces.concat()).with(|it| {
                it.text.begin = begin.map(|it| it.parse().unwrap());
                it.text.end = end.map(|it| it.parse().unwrap());
            })
        });
    }
}

#[test]
fn binary_records() {
    check(&["\0\0\0", "abé\0", "\n\nlonger text\0"], |it| {
        binary("n: short\ns: string", it.concat())
    });
}

#[test]
fn avro_blocks() {
    check(&[0, 1, 2, 30], |counts| {
        let block = |&count| (count, (0..count).flat_map(|it| avro::long(it * count)).collect());
        let blocks: Vec<_> = counts.iter().map(block).collect();
        case("in.avro", avro::file(&json!("long"), "null", &blocks))
    });
}

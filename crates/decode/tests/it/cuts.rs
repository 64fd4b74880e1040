//! XML, logs, pairs, text, binary and Avro give the same rows wherever they are cut or resumed.

use std::{
    io,
    ops::Range,
    sync::{Arc, Mutex},
};

use bucketline_core::Position;
use bucketline_decode::{Format, Input, Pieces};
use bucketline_schema::Chunk;
use bytes::Bytes;
use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, TestRunner},
};
use serde_json::json;

use crate::{
    avro,
    binary::binary,
    properties::config,
    support::{Case, case, decode, outputs, pass},
};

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
        let cut = whole.clone().with(|it| it.block_size = size);
        prop_assert_eq!(&whole.read(Some(size)).unwrap(), &expected);
        prop_assert_eq!(&cut.read(None).unwrap(), &expected);

        let (name, bytes) = &whole.objects[0];
        let split = |case: &Case, from| case.split(name, Arc::new(bytes.clone()), from).unwrap();
        let blocks = split(&cut, Position::default());
        let columns = cut.resolve(&blocks).unwrap();
        let rows = |blocks: &[_]| decode(blocks, &columns).unwrap().unwrap();
        for (at, block) in blocks.iter().enumerate() {
            for reader in [&whole, &cut] {
                let resumed = [rows(&blocks[..=at]), rows(&split(reader, block.end()))].concat();
                prop_assert_eq!(&resumed, &expected.1);
            }
        }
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
fn pairs() {
    check(&["a=1\n", "b=\"é \\\"\" a=01\r\n", "\n", "a= a=2 ", "c=2025-01-01\n"], |pieces| {
        case("in", pieces.concat()).with(|it| it.format = Some(Format::Kv))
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

/// An object in pieces that have room to spare.
struct Roomy(Mutex<Vec<Bytes>>, u64);

impl Input for Roomy {
    fn size(&self) -> Option<u64> {
        Some(self.1)
    }

    fn open(&self, _: Option<Range<u64>>) -> io::Result<Box<dyn io::Read + Send>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn open_pieces(&self) -> Option<Pieces> {
        Some(Pieces::new(std::mem::take(&mut *self.0.lock().unwrap()).into_iter().map(Ok)))
    }
}

#[test]
fn pieces_with_room_to_spare_become_blocks_without_a_copy() {
    const SIZE: usize = 20_000;
    for (longest, least_in_place) in [(300, 9), (30_000, 0)] {
        let line = |n: usize| format!("{{\"a\":\"{}\"}}\n", "x".repeat(n * 7919 % longest));
        let text: String = (0..20 * SIZE / longest).map(line).collect();
        let roomy = |part: &[u8]| {
            let mut piece = Vec::with_capacity(part.len() + Pieces::SPARE);
            piece.extend_from_slice(part);
            Bytes::from(piece)
        };
        let pieces: Vec<_> = text.as_bytes().chunks(SIZE).map(roomy).collect();
        let places: Vec<_> = pieces.iter().map(|it| it.as_ptr_range()).collect();
        let input = Arc::new(Roomy(pieces.into(), text.len() as u64));
        let case = Case::default().with(|it| it.block_size = SIZE);
        let blocks = case.split("t.json", input, Position::default()).unwrap();
        assert_eq!(pass(&blocks).unwrap(), text);
        let in_place = outputs(&blocks, None).into_iter().filter(|it| {
            matches!(&it.chunk, Chunk::Json(lines) if places.iter().any(|it| it.contains(&lines.bytes().as_ptr())))
        });
        assert!(in_place.count() >= least_in_place);
    }
}

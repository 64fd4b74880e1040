#![no_main]

use bucketline_decode::{Format, Options};
use bucketline_fuzz::{Shared, pick};

const TYPES: [&str; 12] = [
    r#""boolean""#,
    r#""long""#,
    r#"["null","double"]"#,
    r#"["string","null"]"#,
    r#"["int","bytes","null"]"#,
    r#"{"type":"array","items":["null","long"]}"#,
    r#"{"type":"array","items":"null"}"#,
    r#"{"type":"map","values":"string"}"#,
    r#"{"type":"enum","name":"e","symbols":["A","B"]}"#,
    r#"{"type":"fixed","name":"f","size":2}"#,
    r#"{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}"#,
    r#"["null",{"type":"record","name":"in","fields":[{"name":"x","type":"float"}]}]"#,
];
const MARKER: [u8; 16] = [7; 16];

fn long(value: usize) -> Vec<u8> {
    let groups = (0..3).map(|at| (value << 1 >> (7 * at)) as u8 & 0x7f | u8::from(at < 2) << 7);
    groups.collect()
}

fn sized(bytes: &[u8]) -> Vec<u8> {
    [&long(bytes.len()), bytes].concat()
}

libfuzzer_sys::fuzz_target!(|input: (Shared, &[u8], Vec<(u8, &[u8])>, &[u8])| {
    let (shared, types, blocks, rest) = input;
    let field = |(name, &it)| format!(r#"{{"name":"{name}","type":{}}}"#, pick(&TYPES, it));
    let fields: Vec<_> = ('a'..='d').zip(types).map(field).collect();
    let schema = format!(r#"{{"type":"record","name":"row","fields":[{}]}}"#, fields.join(","));
    let mut file = b"Obj\x01\x02".to_vec();
    file.extend([sized(b"avro.schema"), sized(schema.as_bytes()), vec![0], MARKER.into()].concat());
    for (rows, bytes) in blocks {
        file.extend([long(rows.into()), sized(bytes), MARKER.into()].concat());
    }
    file.extend(rest);
    shared.check(Format::Avro, Options::default(), &file);
});

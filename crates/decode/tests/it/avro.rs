use std::io::Write;

use serde_json::{Value, json};

use crate::support::{
    Case,
    avro::{file, long, sized},
    case,
};

/// A file of records whose one field `v` has this type and these encoded values.
fn values(avro_type: Value, values: &[&[u8]]) -> Case {
    let schema =
        json!({"type": "record", "name": "r", "fields": [{"name": "v", "type": avro_type}]});
    let blocks: Vec<_> = values.iter().map(|value| (1, value.to_vec())).collect();
    case("no-extension", file(&schema, "null", &blocks))
}

#[test]
fn logical_types_are_kept() {
    let decimal = json!({"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2});
    values(json!(["null", decimal]), &[b"\x02\x04\xef\xca", b"\0"])
        .gives("v: decimal(9,2)", &["[-41.50]", "[null]"]);
    let micros = json!({"type": "long", "logicalType": "timestamp-micros"});
    values(micros, &[&long(253_402_214_400_000_000)])
        .gives("v: timestamp", &["[<9999-12-31T00:00:00Z>]"]);
    let uuid = "FE7BC30B-4ce8-4c5e-b67c-2234a2d38e66";
    values(json!({"type": "string", "logicalType": "uuid"}), &[&sized(uuid)])
        .gives("v: string", &[&format!("[\"{uuid}\"]")]);
    let duration = json!({"type": "fixed", "name": "d", "size": 12, "logicalType": "duration"});
    values(duration, &[b"\x01\0\0\0\xff\xff\xff\xff\x03\0\0\0"]).gives(
        "v: struct<months: int64, days: int64, milliseconds: int64>",
        &[r#"[{"months":1,"days":4294967295,"milliseconds":3}]"#],
    );
}

#[test]
fn a_decimal_never_loses_its_scale() {
    let decimal = |precision: Value| {
        let stored =
            json!({"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": 2});
        values(stored, &[b"\x02\x05"])
    };
    decimal(Value::Null).gives("v: decimal(38,2)", &["[0.05]"]);
    decimal(json!("9")).gives("v: decimal(9,2)", &["[0.05]"]);
    for precision in [77, 1000] {
        decimal(json!(precision)).gives("v: decimal(76,2)", &["[0.05]"]);
    }
    decimal(json!(1)).fails(&["a decimal of precision 1 and scale 2"]);
    let widest = json!({"type": "bytes", "logicalType": "decimal", "precision": 77, "scale": 38});
    values(widest, &[&[&[64, 0x7f][..], &[0xff; 31]].concat()])
        .fails(&["1: a decimal has more than 76 digits", "as a string"]);
}

#[test]
fn unions_are_unwrapped() {
    let union = json!(["null", "long", "string", "bytes"]);
    values(union.clone(), &[b"\0", b"\x02\x0e", b"\x04\x027", b"\x06\x02\xff"])
        .gives("v: json", &["[null]", "[7]", r#"["7"]"#, r#"["/w=="]"#]);
    values(json!({"type": "array", "items": union}), &[b"\x04\x02\x0e\x04\x02a\0"])
        .gives("v: list<json>", &[r#"[[7,"a"]]"#]);
}

#[test]
fn compressed_blocks_are_checked_and_bounded() {
    let mut deflate = flate2::write::DeflateEncoder::new(Vec::new(), Default::default());
    deflate.write_all(&[2; 500]).unwrap();
    let mut snappy = snap::raw::Encoder::new().compress_vec(&[2; 500]).unwrap();
    let mut crc = flate2::Crc::new();
    crc.update(&[2; 500]);
    snappy.extend(crc.sum().to_be_bytes());
    let zstandard = zstd::encode_all(&[2; 500][..], 1).unwrap();
    let ones = |codec, block| case("in.avro", file(&json!("long"), codec, &[(500, block)]));
    for (codec, block) in [
        ("deflate", deflate.finish().unwrap()),
        ("snappy", snappy.clone()),
        ("zstandard", zstandard),
    ] {
        let ones = ones(codec, block);
        ones.gives("value: int64", &["[1]"; 500]);
        ones.with(|it| it.limits.max_record_size = 100).fails(&["--max-record-size"]);
    }
    *snappy.last_mut().unwrap() ^= 1;
    ones("snappy", snappy).fails(&["checksum"]);
    ones("lzo", Vec::new()).fails(&["lzo"]);
}

#[test]
fn records_without_bytes_still_make_small_blocks() {
    let bytes = file(&json!("null"), "null", &vec![(60_000, Vec::new()); 40]);
    let blocks = case("in.avro", bytes).with(|it| it.block_size = 800_000).blocks(None).unwrap();
    let ends = blocks.iter().map(|block| block.end().records);
    assert!(ends.eq((1..=20).map(|block| block * 120_000)));
}

#[test]
fn a_schema_that_unfolds_past_the_limits_is_refused() {
    let lists = json!({"type": "array", "items": {"type": "array", "items": "long"}});
    let nested = |depth| values(lists.clone(), &[b"\0"]).with(|it| it.limits.max_depth = depth);
    nested(3).gives("v: list<list<int64>>", &["[[]]"]);
    nested(2).fails(&["--max-depth"]);

    let doubled =
        (1..40).fold(json!({"type": "fixed", "name": "n.r0", "size": 0}), |half, level| {
            let other = format!("n.r{}", level - 1);
            let fields = json!([{"name": "a", "type": half}, {"name": "b", "type": other}]);
            json!({"type": "record", "name": format!("n.r{level}"), "fields": fields})
        });
    values(doubled, &[b""]).fails(&["unfolds", "--max-record-size"]);
    let huge = json!(["null", {"type": "fixed", "name": "f", "size": 1 << 30}]);
    case("in.avro", file(&huge, "null", &[(99, vec![0; 99])])).fails(&["--max-record-size"]);
}

#[test]
fn damage_is_an_error() {
    let longs = |count, bytes: &[u8]| file(&json!("long"), "null", &[(count, bytes.into())]);
    let whole = longs(2, b"\x02\x04");
    let wrong_marker = [&whole[..whole.len() - 1], b"!"].concat();
    for bytes in [
        &whole[..whole.len() - 1],
        &wrong_marker,
        &longs(1, b"\x02\x04"),
        &longs(3, b"\x02\x04"),
        &longs(i64::MAX, b"\x02"),
        &file(&json!("long"), "null", &[(1, vec![2, 0x84]), (1, vec![6])]),
        &[&whole[..], &[0x80; 3]].concat(),
        &[&whole[..], &[0x80; 30]].concat(),
    ] {
        case("in.avro", bytes).fails(&["in.avro", "damaged"]);
    }
    for (avro_type, value) in [
        (json!("int"), long(1 << 31)),
        (json!("long"), [&[0xff; 9][..], &[2]].concat()),
        (json!("boolean"), vec![2]),
        (json!("string"), sized(b"\xff")),
        (json!(["null", "long"]), vec![4, 0]),
        (json!({"type": "enum", "name": "e", "symbols": ["a"]}), long(-1)),
        (json!({"type": "array", "items": "null"}), [long(1 << 30), long(0)].concat()),
        (json!({"type": "bytes", "logicalType": "decimal", "precision": 9}), sized([1; 17])),
    ] {
        values(avro_type, &[&value]).fails(&["damaged"]);
    }
    case("in.avro", "a,b\n").fails(&["--from"]);
    values(json!(["null", "r"]), &[b"\0"]).fails(&["contains itself"]);
}

use bucketline_decode::{BinaryLayout, ByteOrder, Format};

use crate::support::{binary, case};

#[test]
fn fields_follow_the_layout_in_either_byte_order() {
    let layout =
        "# A reading\nb: byte\ns: unsigned short\n\ni: INTEGER\nl: long\nf: float\nd: double";
    let fields: [&[u8]; 6] = [
        &(-2_i8).to_be_bytes(),
        &65_000_u16.to_be_bytes(),
        &(-70_000_i32).to_be_bytes(),
        &(i64::MAX - 1).to_be_bytes(),
        &0.1_f32.to_be_bytes(),
        &(-2.5_f64).to_be_bytes(),
    ];
    let schema = "b: int8; s: uint16; i: int32; l: int64; f: float32; d: float64";
    let rows = ["[-2,65000,-70000,9223372036854775806,0.1,-2.5]"; 2];
    binary(layout, fields.concat().repeat(2)).gives(schema, &rows);
    let reversed: Vec<_> = fields.iter().flat_map(|field| field.iter().rev().copied()).collect();
    binary(layout, reversed.repeat(2))
        .with(|it| it.binary.byte_order = ByteOrder::Little)
        .gives(schema, &rows);
}

#[test]
fn strings_are_padded_or_terminated() {
    binary("a: string(3)\n_: skip(1)\nb: string\nc: bytes(2)", b"01\0?long\0\xff\0xyz?\0ab")
        .gives("a: string; b: string; c: binary", &[r#"["01","long",ff00]"#, r#"["xyz","",6162]"#]);
}

#[test]
fn an_object_is_one_record_without_a_layout() {
    case("a.bin", b"\0\n\xff")
        .and("empty.bin", b"")
        .with(|it| it.format = Some(Format::Binary))
        .gives("body: binary", &["[000aff]", "[]"]);
}

#[test]
fn faults_name_their_row() {
    binary("a: short", b"\0\x01\0").fails(&["row 2", "--binary-layout"]);
    binary("a: string", b"a\0\xff\0").fails(&["row 2", "\"a\"", "UTF-8"]);
    binary("a: string", b"a\0far too long")
        .with(|it| it.limits.max_record_size = 4)
        .fails(&["row 2", "--max-record-size"]);
    for layout in ["", "a", "a: word", "a: string(0)", "a: byte\na: byte", "a: skip(1)"] {
        assert!(layout.parse::<BinaryLayout>().is_err(), "{layout}");
    }
}

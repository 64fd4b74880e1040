//! Avro, XML, access logs, pairs, text and binary, through the binary.

use serde_json::{Value, json};

use crate::harness::World;

/// Expects these records from `cat`, and again after a round trip through Parquet.
#[track_caller]
fn check(world: &World, source_and_flags: &str, expected: Value) {
    let printed =
        |arguments: &str| Value::from(world.run(&format!("cat {arguments}")).ok().records());
    assert_eq!(printed(source_and_flags), expected);
    let (source, flags) = source_and_flags.split_once(' ').unwrap_or((source_and_flags, ""));
    world.run(&format!("run {source} gs://lake/out --to parquet --partition= {flags}")).ok();
    assert_eq!(printed("gs://lake/out"), expected);
}

#[test]
fn an_avro_decimal_in_a_union_is_exact() {
    let schema = r#"["null",{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}]"#;
    let (marker, length) = ([7; 16], [(2 * schema.len()) as u8 | 0x80, (schema.len() >> 6) as u8]);
    let header = [b"Obj\x01\x02\x16avro.schema", &length[..], schema.as_bytes(), b"\0", &marker];
    let world = World::new();
    world.put("in", [&header.concat()[..], b"\x04\x0a\x02\x04\xef\xca\0", &marker].concat());
    check(&world, "in", json!([{"value": -41.5}, {"value": null}]));
    assert_eq!(world.run("schema gs://lake/out").ok().stdout, "value: decimal(9,2)\n");
    assert!(world.run("cat in").ok().stdout.starts_with(r#"{"value":-41.50}"#));
}

#[test]
fn xml_has_one_shape() {
    let world = World::new();
    world.put("in.xml", r#"<r><o id="01"><l>a</l><m>1</m></o><o id="02"><l>b</l><l>c</l></o></r>"#);
    let orders = json!([
        {"attr_id": "01", "l": ["a"], "m": [1]},
        {"attr_id": "02", "l": ["b", "c"], "m": null},
    ]);
    check(&world, "in.xml --xml-record o --xml-array m", orders);
}

#[test]
fn an_element_that_repeats_past_the_sample_is_a_list_in_the_whole_write() {
    let world = World::new();
    let padding = format!("<!--{}-->", " ".repeat(1 << 16)).repeat(100);
    world.put("in.xml", format!("<r><o><l>a</l></o>{padding}<o><l>b</l><l>c</l></o></r>"));
    world.run("run in.xml out --to ndjson --partition=").ok();
    assert_eq!(
        world.run("cat out").ok().records(),
        [json!({"l": ["a"]}), json!({"l": ["b", "c"]})]
    );
}

#[test]
fn an_external_entity_is_not_loaded() {
    let world = World::new();
    world.put("note.txt", "from the file");
    world.put("in.xml", r#"<!DOCTYPE r [<!ENTITY e SYSTEM "note.txt">]><r><o>&e;</o></r>"#);
    assert_eq!(world.run("cat in.xml").code(1).says("never loaded").stdout, "");
}

#[test]
fn an_access_log_keeps_dashes_quotes_and_the_instant() {
    let world = World::new();
    let line = r#"2001:db8::9 - "" [02/Feb/2025:01:02:03 +0530] "-" 408 - "-" "tab 7\" hd""#;
    world.put("gs://raw/access.log", line);
    let record = json!({
        "remote_host": "2001:db8::9", "ident": null, "user": "",
        "time": "2025-02-01T19:32:03Z", "time_offset": "+05:30",
        "request": null, "method": null, "path": null, "protocol": null,
        "status": 408, "bytes": null, "referer": null, "user_agent": "tab 7\" hd",
    });
    check(&world, "gs://raw/access.log", json!([record]));
}

#[test]
fn an_empty_value_leaves_the_next_pair_alone() {
    let world = World::new();
    world.put("in.log", r#"user= op=put path="C:\\t\\" q=a=b"#);
    world.run("cat in.log").code(1).says("--from");
    check(
        &world,
        "in.log --from KV",
        json!([{"user": "", "op": "put", "path": "C:\\t\\", "q": "a=b"}]),
    );
}

#[test]
fn text_is_read_by_line_or_by_pattern() {
    let world = World::new();
    world.put("in.txt", "1 a,b\n\n2 c\n");
    let bodies = [json!({"body": "1 a,b"}), json!({"body": ""}), json!({"body": "2 c"})];
    assert_eq!(world.run("cat in.txt").ok().records(), bodies);
    let flags = r"in.txt --text-begin ^\d --text-pattern (?<n>\d)\s(?<rest>.*)";
    check(&world, flags, json!([{"n": 1, "rest": "a,b\n"}, {"n": 2, "rest": "c"}]));
}

#[test]
fn binary_is_read_by_layout_or_whole() {
    let world = World::new();
    world.put("in.bin", b"\x01\x02ab\0");
    world.put("layout", "n: short\ns: string\n");
    check(
        &world,
        "in.bin --binary-layout layout --byte-order little",
        json!([{"n": 513, "s": "ab"}]),
    );
    assert_eq!(world.run("cat in.bin --from binary").ok().json(), json!({"body": "AQJhYgA="}));
    world.put("layout", "n: word\n");
    world.run("cat in.bin --binary-layout layout").code(2).says("line 1");
}

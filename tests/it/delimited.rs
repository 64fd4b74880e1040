//! The flags for delimited text and JSON input.

use serde_json::json;

use crate::harness::World;

#[test]
fn each_flag_gives_the_clean_record() {
    let cases: [(_, &[u8], _); 10] = [
        ("t.csv", b"a:b\n1.5:x\n", "--delimiter :"),
        ("t.csv", b"a,b\n1.5,'x'\n", "--quote '"),
        ("t.csv", b"a,b\n%,\"\n1.5,x\n", "--comment %"),
        ("t.csv", b"by,me\na,b\n1.5,x\n", "--header-line 2"),
        ("t.csv", b"a,b\n 1.5 , x \n", "--trim"),
        ("t.csv", b"a,b,c\n1.5,x\n", "--column-limit 2 --quote NONE"),
        ("t.csv", b"a,b\n\"1,500\",x\n", "--decimal-comma"),
        ("t.csv", b"a\0,\0b\0\n\x001\0.\x005\0,\0x\0", "--encoding UTF-16LE"),
        ("t.json", br#"{"n":1,"items":[{"a":1.5,"b":"x"}]}"#, "--json-path /items"),
        ("t.csv", b"\xef\xbb\xbfsep=;\r\nTitle;;\r\n;;\r\na;b;\r\n1,5;x;\r\n;;\r\n", ""),
    ];
    let world = World::new();
    for (name, bytes, flags) in cases {
        world.put(name, bytes);
        let records = world.run(&format!("cat {name} {flags}")).ok().records();
        assert_eq!(records, [json!({"a": 1.5, "b": "x"})], "{flags}");
    }
}

#[test]
fn two_readings_stay_text_and_the_run_names_the_flag_once() {
    let world = World::new();
    for name in ["in/1.csv", "in/2.csv"] {
        world.put(name, "day,n\n03/04/2025,\"1,234\"\n,\n");
    }
    let doubtful = world.run("cat in").ok().says("--decimal-point");
    assert_eq!(doubtful.json(), json!({"day": "03/04/2025", "n": "1,234"}));
    assert_eq!(doubtful.stderr.matches("column \"day\"").count(), 1);

    let settled =
        world.run("cat in/1.csv --date-format %d/%m/%Y --decimal-point --keep-empty-rows").ok();
    assert_eq!(
        settled.records(),
        [json!({"day": "2025-04-03", "n": 1234}), json!({"day": null, "n": null})]
    );
    assert!(!settled.stderr.contains("stays text"));
}

#[test]
fn source_columns_name_the_object_of_each_record() {
    let world = World::new();
    let expected = [("a.csv", "n\n1\n"), ("b.json", "{\"n\":1}")].map(|(name, text)| {
        let generation = world.server.put("raw", &format!("in/{name}"), text).generation;
        json!({"n": 1, "_source_uri": format!("gs://raw/in/{name}"), "_source_generation": generation})
    });
    assert_eq!(world.run("cat gs://raw/in --source-columns").ok().records(), expected);
    world.run("run gs://raw/in out --to parquet --source-columns").ok();
    assert_eq!(world.run("cat out --source-columns").ok().records(), expected);
}

#[test]
fn refusals_name_their_flag() {
    let world = World::new();
    world.put("t.csv", b"a,b\n1,caf\xe9\n");
    world.put("t.json", "{\"rows\":[]}");
    world.run("cat t.csv").code(1).says("line 2").says("--encoding");
    world.run("cat t.csv --encoding klingon").code(2).says("unknown encoding");
    world.run("cat t.csv --date-format dd/MM").code(2).says("--date-format");
    world.run("cat t.json --json-path /items").code(1).says("--json-path /items");
    assert_eq!(world.run("cat t.csv --encoding windows-1252").ok().json()["b"], "café");
}

#[test]
fn the_text_null_in_a_json_column_stays_apart_from_an_empty_field() {
    let world = World::new();
    world.put("t.csv", "id,doc\n1,null\n2,\n");
    world.run("run t.csv t.parquet --type doc=json").ok();
    let docs = crate::support::records(&world, "t.parquet").into_iter().map(|it| it["doc"].clone());
    assert_eq!(Vec::from_iter(docs), [json!("null"), json!(null)]);
    world.run("run t.parquet back.csv").ok();
    assert_eq!(world.text("back.csv"), world.text("t.csv"));
}

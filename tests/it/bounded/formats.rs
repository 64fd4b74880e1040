//! Every format and codec, in and out.

use bucketline_testkit::Kind;
use parquet::file::reader::FileReader;
use serde_json::json;

use crate::harness::World;
use crate::support::*;

/// The line `{"n":1}`, as the `zstd` and `bzip2` programs compress it.
const ZSTD: &[u8] =
    b"\x28\xb5\x2f\xfd\x04\x58\x41\x00\x00\x7b\x22\x6e\x22\x3a\x31\x7d\x0a\x33\x15\x9b\x3c";
const BZIP2: &[u8] = b"\
    \x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x22\x5e\x04\x73\x00\x00\x03\x59\x80\x00\x10\
    \x10\x00\x20\x10\x00\x01\x00\x0a\x20\x00\x22\x03\x65\x08\x60\x11\x4a\x1f\x17\x72\x45\
    \x38\x50\x90\x22\x5e\x04\x73";

#[test]
fn each_output_has_its_extension_and_content_type_and_reads_back() {
    for (flags, extension, content_type, magic) in [
        ("", ".ndjson", "application/x-ndjson", &b"{"[..]),
        ("--to jsonl", ".jsonl", "application/x-ndjson", b"{"),
        ("--to json", ".json", "application/json", b"["),
        ("--to Parquet", ".parquet", "application/vnd.apache.parquet", b"PAR1"),
        ("--compression GZIP", ".ndjson.gz", "application/gzip", b"\x1f\x8b"),
        ("--to json --compression gzip", ".json.gz", "application/gzip", b"\x1f\x8b"),
        ("--to jsonl --compression zstd", ".jsonl.zst", "application/zstd", &ZSTD[..4]),
        ("--to json --compression zstd", ".json.zst", "application/zstd", &ZSTD[..4]),
    ] {
        let world = World::new();
        world.put("t.json", ndjson(numbered(0..50)));
        world.run(&format!("run t.json gs://lake/out {flags}")).ok();

        let [manifest, object] = &world.server.list("lake", "out/")[..] else { panic!("{flags}") };
        assert_eq!(manifest.content_type.as_deref(), Some("application/json"));
        assert!(object.name.ends_with(extension), "{}", object.name);
        assert_eq!(object.content_type.as_deref(), Some(content_type), "{flags}");
        assert_eq!(object.content_encoding, None, "{flags}");
        assert!(object.bytes().starts_with(magic), "{flags}");
        assert_eq!(world.run("cat gs://lake/out").ok().records(), numbered(0..50), "{flags}");
        if !extension.ends_with(".zst") {
            assert_eq!(committed(&world, "gs://lake/out"), numbered(0..50), "{flags}");
        }
    }
}

#[test]
fn parquet_is_compressed_inside_with_snappy_unless_told_otherwise() {
    for (flags, codec) in [
        ("", "SNAPPY"),
        ("--compression none", "UNCOMPRESSED"),
        ("--compression gzip", "GZIP"),
        ("--compression zstd", "ZSTD"),
    ] {
        let world = World::new();
        world.put("t.json", ndjson(numbered(0..50)));
        world.run(&format!("run t.json out --to parquet {flags}")).ok();
        let file = open_parquet(&world, &only_object(&world, "out"));
        let found = format!("{:?}", file.metadata().row_group(0).column(1).compression());
        assert!(found.starts_with(codec), "{found} with {flags:?}");
        assert_eq!(committed(&world, "out"), numbered(0..50));
        assert_eq!(world.run("cat out").ok().records(), numbered(0..50));
    }
}

#[test]
fn content_encoding_is_set_on_request_and_the_object_still_verifies() {
    let world = World::new();
    world.put("t.json", ndjson(numbered(0..50)));
    world.run("run t.json gs://lake/out --compression gzip --content-encoding").ok();
    let object = &world.server.list("lake", "out/t/")[0];
    assert_eq!(object.content_encoding.as_deref(), Some("gzip"));
    assert_eq!(object.content_type.as_deref(), Some("application/x-ndjson"));
    world.run("verify gs://lake/out --deep").ok();
    assert_eq!(world.run("cat gs://lake/out").ok().records(), numbered(0..50));
}

#[test]
fn a_large_object_goes_up_in_chunks_and_is_one_gzip_member() {
    let (world, input) = (World::new(), wide(0..1200));
    world.put("t.json", ndjson(&input));
    world.run("run t.json gs://lake/out --compression gzip --chunk-size 256KiB").ok();
    let chunks = world.server.requests_of(Kind::UploadChunk);
    assert!(chunks.len() >= 4 && chunks.iter().all(|chunk| chunk.body_size == 256 << 10));
    assert_same(&committed(&world, "gs://lake/out"), &input);
}

#[test]
fn every_spelling_of_the_same_records_gives_the_same_parquet() {
    let lines = ndjson(numbered(1..3));
    let inputs: [(&str, Vec<u8>); 9] = [
        ("plain.csv", "id,label\n1,row 1\n2,row 2\n".into()),
        ("excel.csv", "\u{feff}id;label\r\n1;\"row 1\"\r\n2;row 2".into()),
        ("tabs.tsv", "id\tlabel\n1\trow 1\n2\trow 2\n".into()),
        ("lines.ndjson", lines.clone().into()),
        ("array.json", serde_json::to_vec_pretty(&numbered(1..3)).unwrap()),
        ("joined.json", lines.replace('\n', "").into()),
        ("no-extension", lines.clone().into()),
        ("not-compressed.json.gz", lines.clone().into()),
        ("twice.json.gz", gzip(gzip(&lines))),
    ];
    everywhere(|world, source, destination| {
        inputs.iter().for_each(|(name, bytes)| world.put(&format!("{source}/{name}"), bytes));
        world.run(&format!("run {source} {destination} --to parquet --resource %FN%")).ok();
        let objects = listed(world, destination);
        assert_eq!(objects.len(), inputs.len());
        for (name, records) in objects {
            assert_eq!(records, numbered(1..3), "{name}");
        }
    });
}

#[test]
fn all_members_of_a_compressed_object_are_read_and_a_short_one_is_an_error() {
    let members = [("gz", gzip("{\"n\":1}\n")), ("zst", ZSTD.into()), ("bz2", BZIP2.into())];
    everywhere(|world, source, destination| {
        for (extension, member) in &members {
            let (whole, folder) = (member.repeat(3), format!("{source}/{extension}"));
            world.put(&format!("{folder}/m.{extension}"), &whole);
            world.put(&format!("{folder}/m.jsonl"), &whole);
            let output = format!("{destination}/{extension}");
            world.run(&format!("run {folder} {output}")).ok();
            assert_eq!(committed(world, &output), vec![json!({"n": 1}); 6]);

            world.put(&format!("{folder}/short.{extension}"), &whole[..whole.len() - 4]);
            let output = format!("{destination}/short");
            assert_error(
                world.run(&format!("run {folder} {output}")),
                1,
                &[&format!("short.{extension}")],
            );
            assert_untouched(world, &output);
        }
    });
}

#[test]
fn the_examples_become_typed_parquet() {
    let world = World::new();
    world.put("orders.csv", include_str!("../../../examples/orders.csv"));
    world.put("events.ndjson", include_str!("../../../examples/events.ndjson"));
    world.run("run orders.csv events.ndjson out --to parquet").ok();
    let records = committed(&world, "out");
    assert_eq!(records.len(), 12);
    let event = json!({
        "id": 4, "ts": "at 2026-09-11T07:30:55Z", "type": "page_view", "path": "/beans",
        "user": {"id": 742, "plan": "monthly"}, "tags": ["email", "autumn"], "order_id": null, "total": null,
    });
    let order = json!({
        "order_id": 1003, "placed_at": "at 2026-09-10T13:05:51Z", "country": "FR", "postcode": "06000",
        "item": "Hand grinder", "quantity": 1, "unit_price": 89.0, "gift": true,
        "note": "Card: \"Joyeux anniversaire\"",
    });
    assert_eq!([&records[3], &records[8]], [&event, &order]);
}

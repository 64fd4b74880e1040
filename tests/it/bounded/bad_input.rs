//! Bad input gives one clear error and the right exit code, and leaves nothing behind.

use crate::harness::World;
use crate::support::*;

#[test]
fn a_broken_record_is_named_by_object_and_line() {
    let good = ndjson(numbered(0..6));
    let cases: [(&str, Vec<u8>, &str); 6] = [
        ("cut.ndjson", format!("{good}{{\"id\":").into(), "line 7"),
        ("comma.ndjson", format!("{good}{{\"id\":1,}}\n{good}").into(), "line 7"),
        ("bytes.ndjson", [good.as_bytes(), b"{\"label\":\"\xff\"}\n"].concat(), "line 7"),
        ("ragged.csv", "id,label\n1,\"two\nlines\"\n2,b,extra\n".into(), "line 4"),
        ("quote.csv", "id,label\n1,a\n2,\"never closed\n3,c\n".into(), "line 3"),
        ("footless.parquet", "PAR1 and then nothing".into(), "Parquet"),
    ];
    everywhere(|world, source, destination| {
        world.put(&format!("{source}/good.json"), &good);
        for (name, bytes, place) in &cases {
            let broken = format!("{source}/{name}");
            world.put(&broken, bytes);
            for format in ["ndjson", "parquet"] {
                let output = world
                    .run(&format!("run {source}/good.json {broken} {destination} --to {format}"));
                assert_error(output, 1, &[&uri(world, &broken), place]);
                assert_untouched(world, destination);
            }
        }
    });
}

#[test]
fn a_broken_record_after_much_was_uploaded_publishes_nothing() {
    let input = ndjson(wide(0..PAST_THE_SAMPLE)) + "{\"id\":\n";
    let line = format!("line {}", PAST_THE_SAMPLE + 1);
    everywhere(|world, source, destination| {
        world.put(&format!("{source}/t.json"), &input);
        for target in ["", " --to parquet --roll-records 500", "/one.ndjson"] {
            let output =
                world.run(&format!("run {source} {destination}{target} --chunk-size 256KiB"));
            assert_error(output, 1, &["t.json", &line]);
            assert_untouched(world, destination);
        }
    });
}

#[test]
fn input_past_a_limit_or_outside_a_chosen_type_names_what_to_change() {
    let deep = format!("{{\"a\":{}{}}}", "[".repeat(100_000), "]".repeat(100_000));
    for (input, flags, words) in [
        (&deep[..], "", &["--max-depth"][..]),
        (&deep, "--to parquet", &["--max-depth"]),
        (&ndjson(wide(0..2)), "--max-record-size 1KiB", &["--max-record-size"]),
        ("a,b,c\n1,2,3\n", "--max-columns 2", &["--max-columns"]),
        ("id,qty\n1,2\n2,many\n", "--type qty=int64", &["line 3", "qty", "many"]),
        ("id,price\n1,0.125\n", "--type price=decimal(9,2)", &["line 2", "price", "0.125"]),
    ] {
        let world = World::new();
        world.put("input", input);
        assert_error(world.run(&format!("run input out {flags}")), 1, words);
        assert_untouched(&world, "out");
    }
}

#[test]
fn a_missing_bucket_or_file_is_named() {
    let world = World::new();
    world.put("t.csv", "id\n1\n");
    for command in [
        "run t.csv gs://nowhere/out",
        "run gs://nowhere/in gs://lake/out",
        "run nowhere.csv gs://lake/out",
        "run t.csv nowhere gs://lake/out",
        "cat gs://nowhere/t.csv",
        "schema gs://nowhere/t.csv",
        "runs gs://nowhere/out",
        "verify gs://nowhere/out",
        "check gs://nowhere",
    ] {
        println!("{command}");
        assert_error(world.run(command), 1, &["nowhere"]);
        assert_untouched(&world, "gs://lake");
    }
}

#[test]
fn wrong_usage_exits_with_2_before_any_request() {
    let world = World::new();
    world.put("gs://raw/t.csv", "id\n1\n");
    for (rest, word) in [
        ("gs://lake/out --partition {{.Nope}}", "Nope"),
        ("gs://lake/out --partition dt={{.Date", "--partition"),
        ("gs://lake/out --partition ../{{.Date}}", "--partition"),
        ("gs://lake/out --resource ../up", "resource"),
        ("gs://lake/out --resource _runs", "resource"),
        ("gs://lake/out --to xlsx", "parquet"),
        ("gs://lake/out --compression snappy", "snappy"),
        ("gs://lake/out --type id=integerish", "integerish"),
        ("gs://lake/out --schema absent.txt", "absent.txt"),
        ("gs://lake/out --glob [", "--glob"),
        ("gs://lake/out --chunk-size 1000", "--chunk-size"),
        ("gs://lake/out --run-id a/b", "--run-id"),
        ("gs://lake/out --roll-records 0", "--roll-records"),
        ("gs://lake/out --kms-key short", "--kms-key"),
        ("gs://lake/out --encryption-key-file absent.key", "--encryption-key-file"),
        ("gs://lake/out.parquet --to json", "one file"),
        ("gs://lake/out.json --partition x", "--partition"),
        ("s3://lake/out", "gs://"),
        ("gs://", "bucket"),
        ("out --kms-key projects/p/locations/l/keyRings/r/cryptoKeys/k", "--kms-key"),
        ("out --compression gzip --content-encoding", "bucket"),
    ] {
        println!("{rest}");
        assert_error(world.run(&format!("run gs://raw/t.csv {rest}")), 2, &[word]);
        assert_eq!(world.server.requests().len(), 0);
        assert_untouched(&world, ".");
    }
}

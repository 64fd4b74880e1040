//! No value is changed or dropped on its way through a run.

use bucketline_testkit::Kind;
use serde_json::{Value, json};

use crate::harness::World;
use crate::support::*;

/// What `input` becomes in Parquet: its records there, and the text that `cat` prints for them.
fn through_parquet(input: &str, flags: &str) -> (Vec<Value>, String) {
    let world = World::new();
    world.put("input", input);
    world.run(&format!("run input out --to parquet {flags}")).ok();
    (committed(&world, "out"), world.run("cat out").ok().stdout)
}

fn through_ndjson(input: &str, flags: &str) -> String {
    let world = World::new();
    world.put("input", input);
    world.run(&format!("run input out.ndjson {flags}")).ok();
    world.text("out.ndjson")
}

#[test]
fn json_to_json_keeps_digits_keys_and_escapes() {
    let input = r#"{"id":9223372036854775809,"amt":12345678901234567.89,"z":1.10,"a":1E+400}
{"v":-0,"Ü":"\u00fc\n","opts":{},"v2":[1,"x",null]}
"#;
    assert_eq!(through_ndjson(input, ""), input);
}

#[test]
fn numbers_that_a_double_would_alter_stay_exact() {
    let long = "1234567890".repeat(4);
    let json = format!(
        "{{\"id\":9223372036854775809,\"amt\":12345678901234567.89,\"mix\":9007199254740993,\"long\":{long}}}\n\
         {{\"id\":1,\"amt\":-0.01,\"mix\":0.5,\"long\":2}}\n"
    );
    let csv = format!(
        "id,amt,mix,long\n9223372036854775809,12345678901234567.89,9007199254740993,{long}\n1,-0.01,0.5,2\n"
    );
    for input in [json, csv] {
        let (records, printed) = through_parquet(&input, "");
        let text =
            |row: usize, column: &str| records[row][column].as_str().unwrap().trim_end_matches('.');
        let columns = ["id", "amt", "mix", "long"];
        let first = ["9223372036854775809", "12345678901234567.89", "9007199254740993.0", &long];
        assert_eq!(columns.map(|column| text(0, column)), first);
        assert_eq!(columns.map(|column| text(1, column)), ["1", "-0.01", "0.5", "2"]);
        assert!(
            printed.starts_with("{\"id\":9223372036854775809,\"amt\":12345678901234567.89,"),
            "{printed}"
        );
    }
}

#[test]
fn codes_and_words_stay_text_and_an_empty_field_differs_from_an_empty_string() {
    let input = "acct,phone,sku,plan,region,a,b\n00412,+4915550,12E3,None,NA,\"\",\n";
    let mut expected = json!({
        "acct": "00412", "phone": "+4915550", "sku": "12E3", "plan": "None", "region": "NA", "a": "", "b": null,
    });
    assert_eq!(through_parquet(input, "").0, [expected.clone()]);
    assert_eq!(through_ndjson(input, "").parse::<Value>().unwrap(), expected);

    (expected["acct"], expected["plan"]) = (json!(412), Value::Null);
    assert_eq!(through_parquet(input, "--type acct=int64 --null None").0, [expected]);
}

#[test]
fn times_are_typed_only_where_nothing_is_lost() {
    let input = "day,utc,offset,nanos\n\
        1970-01-03,2025-03-01T23:30:00.000123Z,2025-03-01T23:30:00-05:00,2025-01-01T00:00:00.123456789Z\n";
    let mut expected = json!({
        "day": "day 2",
        "utc": "at 2025-03-01T23:30:00.000123Z",
        "offset": "2025-03-01T23:30:00-05:00",
        "nanos": "2025-01-01T00:00:00.123456789Z",
    });
    assert_eq!(through_parquet(input, "").0, [expected.clone()]);
    expected["offset"] = json!("at 2025-03-02T04:30:00Z");
    assert_eq!(through_parquet(input, "--type offset=timestamp").0, [expected]);
}

#[test]
fn json_that_fits_no_column_type_is_stored_as_text_and_read_back_as_json() {
    let input = [
        json!({"v": 1, "opts": {}, "never": null}),
        json!({"v": "1", "opts": {}, "never": null}),
        json!({"v": {"k": 2}, "opts": null, "never": null}),
    ];
    let (records, printed) = through_parquet(&ndjson(&input), "");
    let column = |name: &str| records.iter().map(|record| record[name].clone()).collect::<Value>();
    assert_eq!(column("v"), json!(["1", "\"1\"", "{\"k\":2}"]));
    assert_eq!(column("opts"), json!(["{}", "{}", null]));
    assert_eq!(printed, ndjson(&input));
}

#[test]
fn ids_used_as_keys_make_one_column() {
    for (rows, flags) in [(20_000, ""), (2, "--type by_user=json")] {
        let input: Vec<_> = (0..rows).map(|n| json!({"by_user": {format!("u{n}"): 1}})).collect();
        let (records, printed) = through_parquet(&ndjson(&input), flags);
        assert_eq!(records[1], json!({"by_user": "{\"u1\":1}"}));
        assert!(printed == ndjson(&input));
    }
}

#[test]
fn parquet_to_parquet_keeps_the_types() {
    let world = World::new();
    world.put("t.csv", "code,price,day\n12,-41.5,2025-03-01\n");
    world.run("run t.csv first.parquet --type code=string --type price=decimal(9,2)").ok();
    world.run("run first.parquet gs://lake/second.parquet").ok();
    let schema = world.run("schema gs://lake/second.parquet").ok().stdout;
    assert_eq!(schema, "code: string\nprice: decimal(9,2)\nday: date\n");
    let printed = world.run("cat gs://lake/second.parquet").ok().stdout;
    assert_eq!(printed, "{\"code\":\"12\",\"price\":-41.50,\"day\":\"2025-03-01\"}\n");
}

#[test]
fn a_field_first_seen_past_the_sample_becomes_a_column_of_every_object() {
    let mut input = wide(0..PAST_THE_SAMPLE);
    input.push(json!({"id": PAST_THE_SAMPLE, "noise": "", "coupon": "X"}));
    let text = ndjson(&input);
    input.iter_mut().rev().skip(1).for_each(|record| record["coupon"] = Value::Null);
    everywhere(|world, source, destination| {
        world.put(&format!("{source}/a.json"), ndjson(numbered(0..3)));
        world.put(&format!("{source}/b.json"), &text);
        let flags = "--to parquet --resource %BN% --roll-records 1000 --chunk-size 256KiB --json";
        let summary = run_with_redo(world, &format!("run {source} {destination} {flags}")).json();

        let expected = [numbered(0..3), input.clone()].concat();
        assert_same(&committed(world, destination), &expected);
        assert_eq!([&summary["rows_read"], &summary["rows_written"]], [expected.len(); 2]);
        assert_eq!([&summary["objects_read"], &summary["objects_written"]], [2, 4]);
        assert_no_bytes_left_in_uploads(world);
    });
}

#[test]
fn a_late_misfit_is_redone_over_the_same_generations() {
    let mut expected = wide(0..PAST_THE_SAMPLE);
    let line = |record: &Value| format!("{},{}\n", record["id"], record["noise"].as_str().unwrap());
    let csv = format!("id,noise\n{}007,last\n", expected.iter().map(line).collect::<String>());
    expected.iter_mut().for_each(|record| record["id"] = json!(record["id"].to_string()));
    expected.push(json!({"id": "007", "noise": "last"}));

    for format in ["parquet", "ndjson"] {
        let world = World::new();
        world.server.create_versioned_bucket("kept");
        world.put("gs://kept/in/t.csv", &csv);
        world.server.after(|request, server| {
            if request.kind == Kind::Download {
                server.put("kept", "in/t.csv", "id,noise\n-1,replaced\n");
                server.put("kept", "in/u.csv", "id,noise\n-2,added\n");
            }
            None
        });
        run_with_redo(&world, &format!("run gs://kept/in gs://lake/out --to {format}"));
        assert_same(&committed(&world, "gs://lake/out"), &expected);
    }
}

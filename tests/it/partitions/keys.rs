use serde_json::json;

use super::{cat, entries, folders};
use crate::{harness::World, support::ndjson};

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

#[test]
fn event_time_names_the_folders_in_any_zone() {
    let cases = [
        ("\"2025-03-01T23:30:00-05:00\"", "UTC", "2025/m=2025-03/dt=2025-03-02/hr=04"),
        ("\"2025-03-01T23:30:00-05:00\"", "America/New_York", "2025/m=2025-03/dt=2025-03-01/hr=23"),
        ("\"2025-01-01T01:00:00.123456789Z\"", "-02:30", "2024/m=2024-12/dt=2024-12-31/hr=22"),
        ("\"2025-07-01T03:59:59Z\"", "America/New_York", "2025/m=2025-06/dt=2025-06-30/hr=23"),
        ("\"1969-12-31T23:59:59.5Z\"", "UTC", "1969/m=1969-12/dt=1969-12-31/hr=23"),
        ("\"2025-03-01 23:30\"", "Asia/Tokyo", "2025/m=2025-03/dt=2025-03-01/hr=23"),
        ("\"9999-12-31\"", "America/New_York", "9999/m=9999-12/dt=9999-12-31/hr=00"),
    ];
    for ((ts, zone, expected), format) in
        cases.iter().flat_map(|it| [(it, "ndjson"), (it, "parquet")])
    {
        let world = World::new();
        world.put("e.ndjson", format!("{{\"ts\":{ts}}}\n"));
        let keys = "year(ts),m=month(ts),dt=day(ts),hr=hour(ts)";
        world
            .run(&format!("run e.ndjson out --to {format} --partition-by {keys} --timezone {zone}"))
            .ok();
        assert_eq!(folders(&world, "out"), [format!("e/year={expected}")], "{ts} as {format}");
    }
}

#[test]
fn what_is_no_time_keeps_its_row_in_the_null_partition() {
    let world = World::new();
    let times = [json!(1740871800), json!("yesterday"), json!(null), json!("2025-03-01")];
    world.put("e.ndjson", ndjson(times.map(|ts| json!({"ts": ts}))));
    let run = world.run("run e.ndjson out --partition-by dt=day(ts)").ok();
    run.says("time in 2 of the records").says("the first has 1740871800 (a number is no time");
    assert_eq!(folders(&world, "out"), ["e/dt=2025-03-01".into(), format!("e/dt={NULL}")]);
    assert_eq!(cat(&world, "out"), cat(&world, "e.ndjson"));
    world.run("run e.ndjson typo --partition-by tz").ok().says("no record has a value in `tz`");
}

#[test]
fn a_field_that_is_no_time_is_warned_of_once() {
    let world = World::new();
    world.put("e.ndjson", "{\"ts\":\"1 March\"}\n");
    let log = world.run("run e.ndjson out --partition-by dt=day(ts),hr=hour(ts)").ok().stderr;
    assert_eq!(log.matches("the first has \"1 March\" (--type ts=").count(), 1, "{log}");
}

#[test]
fn a_time_that_is_rescued_from_its_column_still_names_the_folder() {
    for format in ["parquet", "csv"] {
        let world = World::new();
        for (name, ts, code) in
            [("a", "2025-03-01T10:00:00Z", 0), ("b", "2025-03-02T23:30:00-05:00", 3)]
        {
            world.put(
                &format!("in/{name}.ndjson"),
                ndjson([json!({"ts": ts}), json!({"ts": null})]),
            );
            let run = format!("run in out --state st --to {format} --partition-by dt=day(ts)");
            world.run(&run).code(code);
        }
        let days = ["2025-03-01", "2025-03-03", NULL, NULL];
        assert_eq!(folders(&world, "out"), days.map(|day| format!("in/dt={day}")), "{format}");
    }
}

#[test]
fn hostile_values_stay_in_one_folder_and_come_back() {
    let long = "é/".repeat(900);
    let teams = ["r&d/eu", "..", ".", "", NULL, "null", "a=b", "../../x", "%41", "a\nb\"", "_x"];
    let teams = teams.map(String::from).into_iter().chain([long.clone() + "1", long + "2"]);
    let teams: Vec<_> = teams.map(Some).chain([None]).collect();
    let input =
        ndjson(teams.iter().zip(0..).map(|(team, n)| json!({"a": n, "team": team, "z": 1})));
    for (root, format) in [("out", "parquet"), ("gs://lake/out", "parquet"), ("out", "ndjson")] {
        let world = World::new();
        world.put("e.ndjson", &input);
        world
            .run(&format!("run e.ndjson {root} --to {format} --partition-by team"))
            .ok()
            .says("cut short in 2");
        let found = folders(&world, root);
        assert_eq!(found.len(), teams.len());
        assert!(found.iter().all(|it| it.starts_with("e/team=") && it.matches('/').count() == 1));
        assert!(
            found.contains(&"e/team=r&d%2Feu".into()) && found.contains(&format!("e/team={NULL}"))
        );
        assert_eq!(cat(&world, root), cat(&world, "e.ndjson"));
        world.run(&format!("verify {root} --deep")).ok();
    }
}

#[test]
fn a_moved_column_returns_with_its_type_and_in_its_place() {
    let csv = "zip,id,n,ok,day,at,price,ratio,small,last\n\
        00412,1,7,true,2025-03-01,2025-03-01T10:00:00.5Z,1.50,0.1,3,x\n\
        12,2,-8,false,2025-03-02,2025-03-01T11:00:00Z,22.00,1e300,4,y\n\
        \"\",3,,,,,,,,z\n,4,7,true,,,,,,z\n";
    let world = World::new();
    world.put("t.csv", csv);
    let types = "--type price=decimal(12,2) --type small=int16 --type ratio=float64";
    for format in ["parquet", "ndjson", "csv", "avro"] {
        let run = format!("run {types} --to {format} t.csv");
        world.run(&format!("{run} {format}/whole")).ok();
        world
            .run(&format!("{run} {format}/split --partition-by small,n,zip,ok,day,at,price,ratio"))
            .ok();
        let first = &entries(&world, &format!("{format}/split"))[0];
        assert_eq!(
            first["moved"][1],
            json!({"name": "n", "type": "int64", "position": 2, "value": "7"})
        );
        let expected = cat(&world, &format!("t.csv {types}"));
        assert_eq!(cat(&world, &format!("{format}/split")), expected, "{format}");
        assert_eq!(cat(&world, first["uri"].as_str().unwrap()), expected[1..2]);
        world.put(&format!("alone.{format}"), world.get(first["uri"].as_str().unwrap()).unwrap());
        assert_eq!(cat(&world, &format!("alone.{format}")), [r#"{"id":1,"last":"x"}"#]);
    }
    let schema = |source| world.run(&format!("schema parquet/{source}")).ok().stdout;
    assert_eq!(schema("split"), schema("whole"));
}

#[test]
fn named_keys_templates_and_resources_leave_the_records_whole() {
    let input = concat!(
        r#"{"note":"\"table\":\"x\"}","table":"a","user":{"tags":["}",{"org":0}],"org":"o/1"}}"#,
        "\n",
        r#"{ "note" : "", "t\u0061ble" : "_b", "user" : { "tags" : [], "org" : null } }"#,
        "\n",
    );
    let cases = [
        (
            "--partition-by org=user.org,t=table",
            ["e/org=__HIVE_DEFAULT_PARTITION__/t=_b", "e/org=o%2F1/t=a"],
        ),
        ("--partition {{.Record.table}}/x", ["e/%5Fb/x", "e/a/x"]),
        ("--resource {{.Record.table}} --partition r={{.Resource}}", ["%5Fb/r=%255Fb", "a/r=a"]),
        ("--partition fixed --partition-by t=table", ["e/fixed/t=_b", "e/fixed/t=a"]),
    ];
    for ((flags, expected), format) in cases.iter().flat_map(|it| [(it, "ndjson"), (it, "parquet")])
    {
        let world = World::new();
        world.put("e.ndjson", input);
        world.run(&format!("run e.ndjson out --to {format} {flags}")).ok();
        assert_eq!(folders(&world, "out"), expected, "{flags} as {format}");
        world.run(&format!("run e.ndjson whole --to {format}")).ok();
        assert_eq!(cat(&world, "out"), cat(&world, "whole"));
    }
}

#[test]
fn bad_keys_are_refused_and_leave_nothing() {
    let cases = [
        ("out --partition-by id=country", 2, "overwrite the column `id`"),
        ("out --partition-by COUNTRY", 2, "--partition-by country"),
        ("out --partition-by ID=day(id) --to parquet", 2, "overwrite the column `id`"),
        ("out --partition country={{.Record.country}}", 2, "--partition-by country"),
        ("out --partition-by id,country --to parquet", 2, "every column"),
        ("out --partition-by c=id,C=country", 2, "used twice"),
        ("out --partition-by w=week(id)", 2, "year"),
        ("out --partition-by _id", 2, "KEY=_id"),
        ("out --partition-by id,", 2, "write FIELD"),
        ("out --partition-by d=day(id) --timezone Mars/Olympus", 2, "is unknown"),
        ("out --timezone UTC", 2, "applies only"),
        ("out.ndjson --partition-by id", 2, "need a folder"),
        ("out/x --layout flat --partition-by id", 2, "--layout runs"),
        ("out --partition-by id --max-partitions 1", 1, "raise --max-partitions"),
    ];
    let world = World::new();
    world.put("e.ndjson", ndjson([1, 2].map(|id| json!({"id": id, "country": "DE"}))));
    for (flags, code, words) in cases {
        world.run(&format!("run e.ndjson {flags}")).code(code).says(words);
        assert_eq!(world.names("."), ["e.ndjson"], "{flags}");
    }
}

#[test]
fn late_rows_make_a_new_object_in_their_old_partition() {
    let world = World::new();
    for name in ["a", "b"] {
        world.put(&format!("in/{name}.ndjson"), "{\"ts\":\"2025-03-01T10:00:00Z\"}\n");
        world.run("run in out --state state --partition-by dt=day(ts)").ok();
    }
    assert_eq!(folders(&world, "out"), ["in/dt=2025-03-01"; 2]);
}

#[test]
fn alternating_shapes_and_partitions_make_no_more_files() {
    let world = World::new();
    let row = |n| {
        if n < 30_000 || n % 3 == 0 {
            json!({"p": n % 2, "a": n})
        } else {
            json!({"p": n % 2, "a": n, "b": 2})
        }
    };
    world.put("e.ndjson", ndjson((0..40_000).map(row)));
    world.run("run e.ndjson out --to parquet --partition-by p").ok();
    assert_eq!(folders(&world, "out"), ["e/p=0", "e/p=1"]);
}

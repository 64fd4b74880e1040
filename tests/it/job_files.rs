//! `--config`.

use serde_json::{Value, json};

use crate::{
    harness::{Invocation, World},
    support::{assert_error, assert_untouched, committed},
};

const ENDS: &str = "sources: in\ndestination: out\n";

fn world() -> World {
    let world = World::new();
    world.put("in/a.csv", "id,code\n1,00412\n2,no\n3,1.10\n4,1.1\n");
    world
}

fn with_file(world: &World, args: &str, yaml: &str) -> Invocation {
    world.put("job.yaml", yaml);
    world.command(&format!("{args} --config job.yaml"))
}

#[test]
fn a_file_does_what_its_flags_do_and_its_text_stays_text() {
    let world = world();
    world.put("in/b.txt", "left out");
    let yaml = "\u{feff}destination: out\nsources: [in]\nglob: '*.csv'\nnull: [00412, no, 1.10]\n\
                type: {id: string}\nresource: 007\npartition: ''\njson: true\nwatch: false\n";
    assert_eq!(with_file(&world, "run", yaml).run().ok().json()["resources"], json!(["007"]));
    let codes = [Value::Null, Value::Null, Value::Null, json!(1.1)];
    let rows = (1..).zip(codes).map(|(id, code)| json!({"id": id.to_string(), "code": code}));
    assert_eq!(committed(&world, "out"), Vec::from_iter(rows));
}

#[test]
fn the_command_line_overrides_the_file() {
    let world = world();
    let yaml = "sources: ${UNSET}\nlimit: 1\nnull: [no]\nwatch: true\n";
    let printed = with_file(&world, "cat in --limit 2 --null -- --fail-if-empty", yaml).run().ok();
    assert_eq!(
        printed.records(),
        [json!({"id": 1, "code": "00412"}), json!({"id": 2, "code": "no"})]
    );

    with_file(&world, "cp in/a.csv", "destination: copy.csv\n").run().ok();
    assert_eq!(world.text("copy.csv"), world.text("in/a.csv"));
}

#[test]
fn variables_are_filled_in_but_not_in_templates_or_shell_text() {
    let world = world();
    let yaml = "url: ${FOLDER}/${record:value('/n')}.txt\ncontent: ${A:-b} ${TEXT}\n";
    let put = with_file(&world, "put", yaml).env("FOLDER", "-notes").env("TEXT", "x: [\n");
    put.stdin("{\"n\": 7}\n").run().ok();
    assert_eq!(world.text("-notes/7.txt"), "b x: [\n");

    let yaml =
        "destination: out\nexec: |\n  own=1\n  echo \"own,given\"\n  echo \"${own},${GIVEN}\"\n";
    with_file(&world, "run", yaml).env("GIVEN", "$(echo 2)").run().ok();
    assert_eq!(committed(&world, "out"), [json!({"own": 1, "given": "$(echo 2)"})]);
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let cases: [(&str, &[&str]); 16] = [
        ("partiton-by: a", &[":3:", "did you mean partition-by?"]),
        ("max_rejects: 1", &[":3:", "did you mean max-rejects?"]),
        ("deep: true", &[":3:", "but for verify"]),
        ("config: other.yaml", &[":3:", "unknown key"]),
        ("to: parquet\nto: csv", &[":4:", "already set on line 3"]),
        ("# why\nto: orc", &[":4:", "choose from"]),
        ("layout: deep", &[":3:", "runs|flat"]),
        ("to: [csv, json]", &[":3:", "one value"]),
        ("partition: {{.Date}}", &[":3:", "quotes"]),
        ("partition:\nto: csv", &[":3:", "''"]),
        ("watch: no", &[":3:", "true or false"]),
        ("glob:\n- a\n- ${UNSET}", &[":5:", "UNSET is unset"]),
        ("max-rejects: 3\nto: csv", &[":3:", "--rejects"]),
        ("anonymous: true\ncredentials: key.json\nto: csv", &[":4:", "--anonymous"]),
        ("to: csv\nglob: *.csv", &[":4:", "quote text"]),
        ("---\nto: csv", &[":4:", "one document"]),
    ];
    let world = world();
    for (yaml, words) in cases {
        let output = with_file(&world, "run", &format!("{ENDS}{yaml}\n")).run();
        assert_error(output.says("job.yaml"), 2, words);
    }
    assert_error(world.run("run --config absent.yaml"), 2, &["absent.yaml"]);
    assert_error(with_file(&world, "run", "").run(), 2, &["job.yaml: ", "DST"]);
    let no_destination = with_file(&world, "run", "sources: [in, out]").run();
    assert_error(no_destination, 2, &[":1:", "needs destination"]);
    assert_untouched(&world, "out");
}

#[test]
fn the_value_of_a_variable_is_in_no_error() {
    let world = world();
    for line in ["to: ${SECRET}", "watch: ${SECRET}", "schema: ${SECRET}", "type: id=${SECRET}"] {
        let run = with_file(&world, "run", &format!("{ENDS}{line}\n")).env("SECRET", "hunter\"2");
        let stderr = run.run().code(2).stderr;
        assert!(!stderr.contains("hunter"), "{line}: {stderr}");
    }
}

#[test]
fn no_piece_of_a_variable_or_of_a_command_is_in_a_message() {
    let world = world();
    for lines in [
        "partition: ${TEMPLATE}",
        "partition-by: ${LIST}",
        "exec:\n  psql password=hunter2:",
        "exec: {hunter2}",
        "exec: psql\npassword=hunter2 x: y",
        "exec: |\n  curl\n-H hunter2:",
        "exec: [psql, hunter2]",
    ] {
        let run = with_file(&world, "run -q", &format!("{ENDS}{lines}\n"));
        let stderr = run.env("TEMPLATE", "x{{.hunter2}}").env("LIST", "id,hunter2").run().stderr;
        assert!(!stderr.is_empty() && !stderr.contains("hunter"), "{lines}: {stderr}");
    }
}

#[test]
fn the_example_runs() {
    let world = World::new();
    world.put("examples/orders.csv", include_str!("../../examples/orders.csv"));
    let yaml = include_str!("../../crates/cli/examples/orders.yaml");
    with_file(&world, "run", yaml).env("LAKE", "gs://lake").run().ok();
    assert_eq!(committed(&world, "gs://lake/shop").len(), 6);
}

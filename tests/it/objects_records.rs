//! Object commands that are driven by records on standard input.

use serde_json::{Value, json};

use crate::harness::{World, eventually};

const BUCKET: &str = "${record:value('/bucket')}";
const KEY: &str = "${record:value('/objectKey')}";

/// Stores an object, and gives the event that a sink sends for it.
fn written(world: &World, name: &str) -> String {
    world.put(&format!("gs://lake/{name}"), "rows");
    let event = json!({"type": "gcs-object-written", "bucket": "lake", "objectKey": name, "recordCount": 12});
    format!("{event}\n")
}

#[test]
fn each_written_object_gets_a_record_count() {
    for target in [
        format!("{BUCKET}/{KEY}.recordcount"),
        format!("gs://{BUCKET}/{KEY}.recordcount -"),
        "- --source gs://lake/%SN%.recordcount".into(),
    ] {
        let world = World::new();
        let put = format!("put {target} --content ${{record:value('/recordCount')}}");
        world.command(&put).stdin(written(&world, "w/0.json")).run().ok();
        assert_eq!(world.text("gs://lake/w/0.json.recordcount"), "12");
    }
}

#[test]
fn written_objects_with_a_suffix_move_to_completed() {
    let world = World::new();
    let events = written(&world, "w/0_east") + &written(&world, "w/0_west");
    let flags = "--where objectKey=*_west --on-error discard";
    let mv = world.command(&format!("mv - gs://{BUCKET}/completed/{KEY} {flags}"));
    mv.stdin(events).run().ok().says("1 input discarded");
    assert_eq!(world.names("gs://lake"), ["completed/w/0_west", "w/0_east"]);
}

#[test]
fn the_record_count_becomes_metadata() {
    let world = World::new();
    let tag = world.command("tag -").arg("processed records=${record:value('/recordCount')}");
    tag.stdin(written(&world, "a")).run().ok();
    assert_eq!(world.server.get("lake", "a").unwrap().metadata["processed records"], "12");
}

#[test]
fn commands_feed_each_other() {
    let world = World::new();
    world.put("in/eu/a.csv", "x");
    let mut lines = String::new();
    for command in
        ["ls in", "cp - gs://raw/", "tag - done", "set-class - coldline", "mv - gs://lake/", "ls -"]
    {
        lines = world.command(&format!("{command} --json")).stdin(lines).run().ok().stdout;
    }
    let record: Value = serde_json::from_str(&lines).unwrap();
    assert_eq!([&record["uri"], &record["storage_class"]], ["gs://lake/in/eu/a.csv", "COLDLINE"]);
    assert!(record["metadata"]["done"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok());
}

#[test]
fn a_record_is_acted_on_as_it_comes() {
    let world = World::new();
    let source = "gs://lake/${record:value('/targetFileInfo/objectKey')}";
    let mut rm = world.command(&format!("rm - --source {source}")).open_stdin().spawn();
    for name in ["a", "b"] {
        written(&world, name);
        rm.send(format!("{}\n", json!({"targetFileInfo": {"objectKey": name}})));
        eventually(|| world.names("gs://lake").is_empty());
    }
    rm.wait().ok().says("deleted 2 objects");
}

#[test]
fn a_missing_object_passes_its_record_on() {
    let world = World::new();
    let record = r#"{"uri":"gs://lake/a","price":12.50}"#;
    let output = world.command("rm - --json").stdin(record).run().code(3);
    assert!(output.stdout.contains(&format!(r#""input":{record}"#)), "{}", output.stdout);
    let again = world.command("tag - t --json").stdin(output.stdout).run().code(3);
    assert_eq!(again.json()["type"], "no-data");
}

#[test]
fn bad_records_stop_are_discarded_or_are_rejected() {
    for (bad, cause) in [
        ("{oops", "not JSON"),
        ("[1]", "must be a JSON object"),
        (r#"{"recordCount":1}"#, "no object is named"),
        (r#"{"recordCount":1,"uri":"s3://x/y"}"#, "a location is"),
        (r#"{"uri":"gs://lake/kept","recordCount":null}"#, "--require"),
        (r#"{"uri":"gs://lake/kept","recordCount":0}"#, "--where"),
        (r#"{"uri":"gs://lake/kept","recordCount":1,"generation":"5"}"#, "replaced meanwhile"),
    ] {
        let world = World::new();
        written(&world, "kept");
        let run = |flags: &str| {
            let lines = format!("{}{bad}\n\n{}", written(&world, "a"), written(&world, "z"));
            let rm = format!("rm - --require /recordCount --where recordCount=1* {flags}");
            world.command(&rm).stdin(lines).run()
        };
        run("").code(1).says("line 2").says(cause);
        assert_eq!(world.names("gs://lake"), ["kept", "z"]);
        run("--on-error discard").ok();
        run("--on-error reject").code(3).says(cause);
        run("--rejects gs://raw/bad.ndjson").code(3);
        assert_eq!(world.names("gs://lake"), ["kept"]);
        let reject: Value = serde_json::from_str(&world.text("gs://raw/bad.ndjson")).unwrap();
        assert_eq!(
            reject["input"],
            serde_json::from_str(bad).ok().filter(Value::is_object).unwrap_or(json!(bad))
        );
        assert!(reject["reason"].as_str().unwrap().contains(cause));
    }
}

#[test]
fn a_permission_fault_is_never_discarded() {
    let world = World::new();
    world.server.deny("storage.objects.delete");
    let rm = world.command("rm - --on-error discard").stdin(written(&world, "a"));
    rm.run().code(1).says("storage.objects.delete");
}

#[test]
fn a_second_record_for_one_target_is_refused() {
    let world = World::new();
    let events = written(&world, "eu/day") + &written(&world, "us/day");
    let mv = world.command("mv - gs://raw/%FN% --if-exists overwrite").stdin(events);
    mv.run().code(1).says("same target");
    assert_eq!(
        (world.names("gs://lake"), world.names("gs://raw")),
        (vec!["us/day".into()], vec!["day".into()])
    );
}

#[test]
fn the_events_of_a_dry_run_drive_only_another_dry_run() {
    let world = World::new();
    world.put("gs://raw/a", "x");
    let events = world.run("tag gs://raw/a saved --dry-run --json").ok().stdout;
    world.command("rm - --dry-run").stdin(events.clone()).run().ok();
    world.command("rm -").stdin(events).run().code(1).says("comes from a --dry-run");
    assert_eq!(world.names("gs://raw"), ["a"]);
}

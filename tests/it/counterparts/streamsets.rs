use jiff::Timestamp;
use serde_json::json;

use crate::{
    harness::World,
    support::{assert_error, committed, ndjson},
};

#[test]
fn metadata_from_a_record_goes_to_the_target_alone() {
    let record = ndjson([json!({"uri": "gs://raw/a", "key": "product", "value": "kettle"})]);
    let flags = "--metadata ${record:value('/key')}=${record:value('/value')} --project p --json";
    for (command, event) in [
        ("put gs://lake/a --content x", "gcs-object-created"),
        ("cp - gs://lake/", "gcs-object-copied"),
        ("mv - gs://lake/", "gcs-object-moved"),
    ] {
        let world = World::new();
        world.put("gs://raw/a", "x");
        let output = world.command(&format!("{command} {flags}")).stdin(record.clone()).run().ok();
        assert_eq!(Vec::from_iter(output.records().iter().map(|it| it["type"].clone())), [event]);
        assert_eq!(world.server.get("lake", "a").unwrap().metadata["product"], "kettle");
        assert!(world.server.get("raw", "a").is_none_or(|source| source.metadata.is_empty()));
    }
}

#[test]
fn an_object_is_named_by_its_bucket_and_key_with_no_scheme() {
    for parent in ["", "/targetFileInfo"] {
        let world = World::new();
        world.put("gs://lake/w/0.json", "rows");
        let names = json!({"bucket": "lake", "objectKey": "w/0.json"});
        let record = if parent.is_empty() { names } else { json!({"targetFileInfo": names}) };
        let object =
            format!("${{record:value('{parent}/bucket')}}/${{record:value('{parent}/objectKey')}}");
        for command in
            [format!("tag - seen= --source {object}"), format!("put {object}.done --content x")]
        {
            world.command(&command).stdin(record.to_string()).run().ok();
        }
        assert_eq!(
            json!(world.server.get("lake", "w/0.json").unwrap().metadata),
            json!({"seen": ""})
        );
        assert_eq!(world.text("gs://lake/w/0.json.done"), "x");
    }
}

#[test]
fn a_record_must_meet_every_precondition() {
    let world = World::new();
    let events =
        [("a_west", 10), ("b_west", 9), ("c_east", 10), ("d_west", 10)].map(|(key, count)| {
            world.put(&format!("gs://lake/{key}"), "rows");
            json!({"bucket": "lake", "objectKey": key, "recordCount": count})
        });
    let mv = |flags: &str, condition: &str| {
        let mv = format!("mv - gs:///completed/ --where objectKey=[a-c]* {flags} --where");
        world.command(&mv).arg(condition).stdin(ndjson(&events)).run()
    };
    assert!(mv("", "${record:value('/recordCount') >}").code(2).stderr.contains("condition"));
    assert_eq!(world.server.requests().len(), 0);
    assert_error(mv("", "${record:value('/recordCount') < 0}"), 1, &["line 1", "does not meet"]);

    let condition =
        "${record:value('/recordCount') > 9 && str:endsWith(record:value('/objectKey'), '_west')}";
    mv("--rejects bad.ndjson", condition).code(3).says("3 inputs rejected");
    assert_eq!(world.names("gs://lake"), ["b_west", "c_east", "completed/a_west", "d_west"]);
}

#[test]
fn events_have_the_time_and_can_be_stored_as_an_audit_trail() {
    let (world, began) = (World::new(), Timestamp::now().as_millisecond());
    let put = "bucketline put gs://raw/a --content x --json";
    world.shell(&format!("{put} | bucketline run - gs://lake/audit")).run().ok();
    let [event] = &committed(&world, "gs://lake/audit")[..] else { panic!("not one event") };
    assert_eq!(event["object"], json!({"bucket": "raw", "name": "a"}));
    let time = event["creation_timestamp"].as_i64().unwrap();
    assert!((began..=Timestamp::now().as_millisecond()).contains(&time));
}

#[test]
fn an_executor_can_be_a_job_file_with_a_description() {
    let world = World::new();
    world.put("gs://lake/a", "rows");
    let yaml = "# Notes the count of each written object.\nurl: '-'\nrequire: [/recordCount]\n\
                where: ${record:value('/recordCount') > 0}\non-error: discard\n\
                metadata:\n  processed records: ${record:value('/recordCount')}\n";
    world.put("count.yaml", yaml);
    let events = [12, 0].map(|count| json!({"uri": "gs://lake/a", "recordCount": count}));
    world.command("tag --config count.yaml").stdin(ndjson(&events)).run().ok();
    assert_eq!(
        json!(world.server.get("lake", "a").unwrap().metadata),
        json!({"processed records": "12"})
    );
}

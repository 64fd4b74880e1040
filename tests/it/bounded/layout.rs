//! Names, folders and manifests.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::harness::{Invocation, World};
use crate::support::*;

/// Runs `args`, and gives the run's id and its start, which the id begins with.
fn run(world: &World, args: &str) -> (String, Timestamp) {
    id_and_start(world.command(&format!("run {args}")))
}

fn id_and_start(run: Invocation) -> (String, Timestamp) {
    let before = Timestamp::now().as_millisecond();
    // Fourteen hours ahead of UTC, so that a local time in a name would show.
    let output = run.arg("--json").env("TZ", "LINT-14").run().ok();
    let id = output.json()["run"].as_str().unwrap().to_owned();
    let started: Timestamp = format!("{}.{}Z", &id[..15], &id[15..18]).parse().unwrap();
    assert!((before..=Timestamp::now().as_millisecond()).contains(&started.as_millisecond()));
    (id, started)
}

#[test]
fn a_run_writes_one_dated_object_and_a_manifest_that_describes_it() {
    everywhere(|world, source, destination| {
        world.put(&format!("{source}/accounts.csv"), "id,plan\n1,free\n2,team\n");
        let (id, started) = run(world, &format!("{source}/accounts.csv {destination}"));

        let name = format!("accounts/dt={}/{id}.ndjson", started.strftime("%F"));
        assert_eq!(world.names(destination), [format!("_runs/{id}/_SUCCESS.json"), name.clone()]);
        let (manifest, location) =
            (&world.manifests(destination)[0], format!("{destination}/{name}"));
        assert_eq!((&manifest["version"], &manifest["run"]), (&json!(1), &json!(id)));
        let entry = &manifest["resources"][0];
        assert_eq!(entry["name"], "accounts");
        assert_eq!(entry["uri"], uri(world, &location));
        assert_eq!(entry["key"], location.strip_prefix("gs://lake/").unwrap_or(&name));
        assert_eq!(
            world.text(&location),
            "{\"id\":1,\"plan\":\"free\"}\n{\"id\":2,\"plan\":\"team\"}\n"
        );
        assert_eq!(committed(world, destination).len(), 2);
    });
}

#[test]
fn a_destination_may_be_a_whole_bucket_or_end_in_a_slash() {
    for (destination, prefix) in [("gs://lake", ""), ("gs://lake/", ""), ("gs://lake/a/b/", "a/b/")]
    {
        let world = World::new();
        world.put("t.csv", "id\n1\n");
        let (id, _) = run(&world, &format!("t.csv {destination} --partition="));
        let expected =
            [format!("{prefix}_runs/{id}/_SUCCESS.json"), format!("{prefix}t/{id}.ndjson")];
        assert_eq!(world.names("gs://lake"), expected);
    }
}

#[test]
fn each_source_is_a_resource_with_its_own_columns_and_an_empty_one_has_no_object() {
    everywhere(|world, source, destination| {
        world.put(&format!("{source}/users.csv.gz"), gzip("user\nu1\n"));
        world.put(&format!("{source}/clicks/1.json"), ndjson(numbered(0..2)));
        world.put(&format!("{source}/clicks/2.json"), ndjson(numbered(2..3)));
        world.put(&format!("{source}/refunds.csv"), "id,amount\n");
        let sources = format!("{source}/users.csv.gz {source}/refunds.csv {source}/clicks");
        let (id, _) = run(world, &format!("{sources} {destination} --to parquet --partition="));

        let expected = [
            (format!("clicks/{id}.parquet"), numbered(0..3)),
            (format!("users/{id}.parquet"), vec![json!({"user": "u1"})]),
        ];
        assert_eq!(listed(world, destination), expected);
        assert_eq!(data_names(world, destination).len(), 2);
        let schemas = &world.manifests(destination)[0]["schemas"];
        assert_eq!(schemas["users"], json!([{"name": "user", "type": "string"}]));
    });
}

#[test]
fn a_resource_is_named_outright_or_after_each_object() {
    for (resource, expected) in [("all", vec![("all", 3)]), ("%BN%", vec![("a", 2), ("b", 1)])] {
        let world = World::new();
        for name in ["eu/a.csv", "eu/b.csv", "us/a.csv"] {
            world.put(&format!("in/{name}"), "id\n1\n");
        }
        run(&world, &format!("in out --resource {resource}"));
        let objects = listed(&world, "out");
        let sizes =
            objects.iter().map(|(name, rows)| (name.split('/').next().unwrap(), rows.len()));
        assert_eq!(sizes.collect::<Vec<_>>(), expected);
    }
}

#[test]
fn partition_templates_show_the_start_of_the_run_in_utc() {
    for (template, expected) in [
        ("day={{.Date}}/", "day=%F/"),
        ("{{.Resource}}/run={{.Run}}", "t/run=RUN/"),
        ("m={{.StartedAt.Format \"2006-01\"}}/h={{ .StartedAt.Format \"15\" }}", "m=%Y-%m/h=%H/"),
        ("#{datetime:yyyy/MM/dd/HH}", "%Y/%m/%d/%H/"),
        ("", ""),
    ] {
        let world = World::new();
        world.put("t.csv", "id\n1\n");
        let command = world.command("run t.csv gs://lake/out --partition").arg(template);
        let (id, started) = id_and_start(command);
        let folders = started.strftime(expected).to_string().replace("RUN", &id);
        assert_eq!(data_names(&world, "gs://lake/out"), [format!("t/{folders}{id}.ndjson")]);
    }
}

#[test]
fn a_dt_column_turns_the_default_folder_into_run_dt_however_late_it_appears() {
    for rows_before in [0, PAST_THE_SAMPLE] {
        let mut input = wide(0..rows_before);
        input.push(json!({"id": rows_before, "dt": "yesterday"}));
        for format in ["ndjson", "parquet"] {
            let world = World::new();
            world.put("t.json", ndjson(&input));
            let args = format!("run t.json gs://lake/out --to {format}");
            if rows_before == 0 {
                world.run(&args).ok()
            } else {
                run_with_redo(&world, &args)
            };
            assert!(only_object(&world, "gs://lake/out").starts_with("gs://lake/out/t/run_dt="));
            let output = committed(&world, "gs://lake/out");
            assert_eq!(output.len(), input.len());
            assert_eq!(output.last().unwrap()["dt"], "yesterday");
        }
    }
}

#[test]
fn rolled_objects_are_numbered_and_keep_the_order_of_the_input() {
    everywhere(|world, source, destination| {
        world.put(&format!("{source}/t.json"), ndjson(numbered(0..25)));
        let (id, _) = run(world, &format!("{source} {destination} --partition= --roll-records 10"));
        let expected = [("", 0..10), ("_0001", 10..20), ("_0002", 20..25)]
            .map(|(suffix, ids)| (format!("in/{id}{suffix}.ndjson"), numbered(ids)));
        assert_eq!(listed(world, destination), expected);
    });
}

#[test]
fn a_run_without_rows_has_a_manifest_and_no_data() {
    everywhere(|world, source, destination| {
        world.put(&format!("{source}/empty.ndjson"), "");
        world.put(&format!("{source}/header.csv"), "id,plan\n");
        let (id, _) = run(world, &format!("{source} {destination} --to parquet"));
        assert_eq!(world.names(destination), [format!("_runs/{id}/_SUCCESS.json")]);
        assert_eq!(world.manifests(destination)[0]["resources"], json!([]));
        world.run(&format!("verify {destination} --deep")).ok();
    });
}

#[test]
fn a_destination_with_an_extension_is_one_new_object_without_a_manifest() {
    everywhere(|world, source, destination| {
        world.put(&format!("{source}/a.json"), ndjson(numbered(0..2)));
        world.put(&format!("{source}/b.csv"), "label,id\nrow 2,2\n");
        let names = ["all.json", "all.jsonl.gz", "all.ndjson", "all.parquet"];
        for name in names {
            let file = format!("{destination}/{name}");
            let summary =
                world.run(&format!("run {source}/a.json {source}/b.csv {file} --json")).ok().json();
            assert_eq!(summary["manifests"], Value::Array(Vec::new()));
            assert_eq!(records(world, &file), numbered(0..3));
        }
        let file = format!("{destination}/all.ndjson");
        assert_error(
            world.run(&format!("run {source}/b.csv {file}")),
            1,
            &["all.ndjson", "exists"],
        );
        assert_eq!(records(world, &file), numbered(0..3));
        assert_eq!(world.names(destination), names);
    });
}

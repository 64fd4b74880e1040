use bucketline_testkit::{Attributes, Credentials, Kind, Request};
use jiff::Timestamp;
use serde_json::json;

use crate::{
    harness::World,
    support::{hours_old, ndjson},
};

const OPERATIONS: [&str; 5] = [
    "rm gs://raw/a",
    "cp gs://raw/a gs://lake/",
    "mv gs://raw/a gs://lake/",
    "tag gs://raw/a done",
    "set-class gs://raw/a nearline",
];

#[test]
fn a_record_without_an_object_takes_the_configured_one_or_fails() {
    let world = World::new();
    world.put("gs://raw/a", "x");
    world.command("rm -").stdin("{\"tick\":1}\n").run().code(1).says("--source");
    assert_eq!(world.names("gs://raw"), ["a"]);
    world.command("rm - --source gs://raw/a").stdin("{\"tick\":1}\n").run().ok();
    assert_eq!(world.names("gs://raw"), [""; 0]);
}

#[test]
fn an_object_that_has_the_class_is_not_rewritten() {
    let world = World::new();
    world.put("gs://raw/a", "x");
    let generation = || world.server.get("raw", "a").unwrap().generation;
    let first = generation();
    world.run("set-class gs://raw/a nearline").ok();
    let second = generation();
    assert_eq!(world.run("set-class gs://raw/a nearline --json").ok().json()["already_done"], true);
    assert!(first != second && second == generation());
}

#[test]
fn wrong_object_settings_fail_before_any_request() {
    let world = World::new();
    for command in [
        "erase gs://raw/a",
        "cp gs://raw/a gs://raw/b --if-exists merge",
        "tag gs://raw/a =value",
        "tag gs://raw/a ''",
        "set-class gs://raw/a ''",
        &format!("rm gs://raw/a --credentials absent.json --endpoint {}", world.server.url()),
        "set-class gs://raw/a glacier",
    ] {
        world.shell(&format!("bucketline {command}")).run().code(2);
    }
    assert_eq!(world.server.requests().len(), 0);
}

#[test]
fn each_object_command_needs_only_its_permissions() {
    for (command, needs) in [
        ("rm gs://raw/a", &["get", "delete"][..]),
        ("tag gs://raw/a done", &["get", "update"]),
        ("cp gs://raw/a gs://lake/", &["get", "create"]),
        ("mv gs://raw/a gs://lake/", &["get", "create", "delete"]),
        ("set-class gs://raw/a archive", &["get", "create", "delete"]),
    ] {
        let world = World::new();
        world.put("gs://raw/a", "x");
        let needs: Vec<_> = needs.iter().map(|verb| format!("storage.objects.{verb}")).collect();
        let needs: Vec<_> = needs.iter().map(String::as_str).collect();
        world.server.allow_only(&needs[..needs.len() - 1]);
        world.run(command).code(1);
        world.server.allow_only(&needs);
        world.run(command).ok();
    }
}

#[test]
fn the_usual_tag_and_class_are_named_and_never_assumed() {
    let (world, began) = (World::new(), Timestamp::now().as_second());
    for (command, unnamed) in [
        ("tag gs://raw/a viaducta-processed", "tag gs://raw/a"),
        ("set-class gs://raw/a nearline", "set-class gs://raw/a"),
        (
            "run gs://raw/b out --after-read 'tag viaducta-processed'",
            "run gs://raw/b out --after-read tag",
        ),
        (
            "run gs://raw/b out --after-read 'set-class nearline'",
            "run gs://raw/b out --after-read set-class",
        ),
    ] {
        for name in ["a", "b"].into_iter().filter(|name| world.server.get("raw", name).is_none()) {
            world.server.put_with("raw", name, "{}", Attributes::new().metadata("owner", "ann"));
        }
        world.run(unnamed).code(2);
        world.shell(&format!("bucketline {command}")).run().ok();
    }
    for object in world.server.list("raw", "") {
        let time: Timestamp = object.metadata["viaducta-processed"].parse().unwrap();
        assert!((began..=Timestamp::now().as_second()).contains(&time.as_second()));
        assert_eq!([&object.storage_class, &object.metadata["owner"]], ["NEARLINE", "ann"]);
    }
    assert_eq!(world.run("ls gs://raw --skip-tag viaducta-processed").ok().stdout, "");
}

#[test]
fn a_record_that_names_an_object_may_come_before_the_configured_one() {
    let world = World::new();
    ["named", "configured", "other"]
        .iter()
        .for_each(|name| world.put(&format!("gs://raw/{name}"), "x"));
    let rm = world.command("rm - --source ${record:valueOrDefault('/uri','gs://raw/configured')}");
    rm.stdin(ndjson([json!({"uri": "gs://raw/named"}), json!({"tick": 1})])).run().ok();
    assert_eq!(world.names("gs://raw"), ["other"]);
}

#[test]
fn a_listed_object_keeps_its_whole_name_in_a_target_bucket() {
    let world = World::new();
    world.put("gs://raw/in/eu/day.csv", "12345");
    let listing = world.run("ls gs://raw/in --json").ok().stdout;
    let event = world.command("cp - gs://lake --json").stdin(listing).run().ok().json();
    let copy = world.server.get("lake", "in/eu/day.csv").unwrap();
    assert_eq!((&event["uri"], &event["size"]), (&json!("gs://lake/in/eu/day.csv"), &json!(5)));
    let created: Timestamp = event["created"].as_str().unwrap().parse().unwrap();
    assert_eq!(created.as_millisecond(), copy.created.as_millisecond());
}

#[test]
fn each_operation_works_at_another_endpoint_with_an_inline_key_or_none() {
    let world = World::new();
    for (command, is_guarded) in OPERATIONS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let other = World::new();
        other.put("gs://raw/a", "x");
        other.server.require_auth(is_guarded);
        let key = is_guarded.then(|| other.server.credentials(Credentials::ServiceAccount));
        let command = world.command(&format!("{command} --endpoint {}", other.server.url()));
        command.env("BUCKETLINE_CREDENTIALS_JSON", key.unwrap_or_default()).run().ok();
        assert!(!other.server.mutations().is_empty());
    }
    assert_eq!(world.server.requests().len(), 0);
}

#[test]
fn no_operation_touches_a_generation_that_came_after_its_read() {
    for command in OPERATIONS {
        let world = World::new();
        world.put("gs://raw/a", "old");
        world.server.before(|request, server| {
            if request.is_mutation() {
                server.put("raw", "a", "new");
            }
            None
        });
        world.run(command).code(1).says("replaced meanwhile");
        let object = world.server.get("raw", "a").unwrap();
        assert_eq!((&*object.text(), &*object.storage_class), ("new", "STANDARD"), "{command}");
        assert!(object.metadata.is_empty() && world.names("gs://lake").is_empty(), "{command}");
    }
}

#[test]
fn a_target_that_is_taken_between_the_read_and_the_copy_is_kept() {
    for (policy, code, expected) in
        [("fail", 1, &["theirs"][..]), ("rename", 0, &["theirs", "ours"])]
    {
        let world = World::new();
        world.put("gs://raw/a", "ours");
        world.server.before(|request, server| {
            if request.kind == Kind::Rewrite && server.get("lake", "a").is_none() {
                server.put("lake", "a", "theirs");
            }
            None
        });
        world.run(&format!("cp gs://raw/a gs://lake/ --if-exists {policy}")).code(code);
        assert_eq!(
            Vec::from_iter(world.server.list("lake", "").iter().map(|it| it.text())),
            expected
        );
        let is_pinned = |request: &Request| {
            request.query("ifGenerationMatch").is_some_and(|generation| generation == "0")
                && request.query("ifSourceGenerationMatch").is_some()
        };
        assert!(world.server.mutations().iter().all(is_pinned));
    }
}

#[test]
fn each_class_has_its_minimum_duration() {
    let world = World::new();
    for (class, days) in [("STANDARD", 1), ("NEARLINE", 30), ("COLDLINE", 90), ("ARCHIVE", 365)] {
        for (age, is_early) in [(days - 1, class != "STANDARD"), (days + 1, false)] {
            world.server.put_with("raw", "a", "x", hours_old(24 * age).storage_class(class));
            let event = world.run("rm gs://raw/a --json").ok().json();
            assert_eq!(event["early_deletion"] == true, is_early, "{class} at {age} days");
        }
    }
}

#[test]
fn a_change_of_class_adds_a_version() {
    let world = World::new();
    world.server.create_versioned_bucket("kept");
    world.put("gs://kept/a", "x");
    world.run("set-class gs://kept/a coldline").ok();
    let versions = world.server.versions("kept", "a");
    let versions = versions.iter().map(|it| format!("{} {}", it.storage_class, it.text()));
    assert_eq!(Vec::from_iter(versions), ["STANDARD x", "COLDLINE x"]);
}

//! Object commands lose nothing: not to odd names, collisions, races or `kill -9`.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
};

use bucketline_testkit::{Kind, Rule};
use serde_json::json;

use crate::{harness::World, support::hours_old};

const ODD_NAMES: [&str; 10] = [
    "/top.csv",
    "in/%TS%{{.Run}}",
    "in/../y.csv",
    "in//x.csv",
    "in/5%25+off.csv",
    "in/e\u{301}",
    "in/job#7",
    "in/q [2].csv",
    "in/why?.csv",
    "in/\u{e9}",
];

#[test]
fn every_legal_name_can_be_listed_tagged_moved_and_deleted() {
    let world = World::new();
    ODD_NAMES.iter().for_each(|name| world.put(&format!("gs://raw/{name}"), name));
    let listing = world.run("ls gs://raw --json").ok().stdout;
    world.command("tag - seen").stdin(listing).run().ok().says("tagged 10 objects");
    world.run("mv -r gs://raw gs://lake/%SN% --tag seen").ok();
    assert_eq!(world.names("gs://lake"), ODD_NAMES);
    for name in ODD_NAMES {
        assert_eq!(world.text(&format!("gs://lake/{name}")), name);
        world.command("rm").arg(format!("gs://lake/{name}")).run().ok();
    }
    assert_eq!(world.names("gs://lake").len() + world.names("gs://raw").len(), 0);
}

#[test]
fn no_name_escapes_a_local_folder() {
    let world = World::new();
    for name in ["in/../../y.csv", "in//x.csv", "in/a.csv"] {
        world.put(&format!("gs://raw/{name}"), "x");
    }
    world.run("mv -r gs://raw/in box/out/deep").code(1).says("a local name cannot hold");
    assert_eq!(world.names("box").len(), 0);
    world.run("mv -r gs://raw/in box/out/deep --on-error reject").code(3);
    assert_eq!(world.names("box"), ["out/deep/a.csv"]);
    assert_eq!(world.names("gs://raw"), ["in/../../y.csv", "in//x.csv"]);
}

#[test]
fn wrong_commands_change_nothing() {
    let world = World::new();
    for name in ["in/eu/day.csv", "in/us/day.csv", "x"] {
        world.put(&format!("gs://raw/{name}"), name);
        world.put(name, name);
    }
    for (command, cause) in [
        ("mv -r gs://raw/in gs://raw/done/%FN%", "same target"),
        (
            "mv -r gs://raw/in gs://raw/done/%FN% --if-exists overwrite --on-error discard",
            "same target",
        ),
        ("mv -r in done/%FN%", "same target"),
        ("mv gs://raw/x gs://raw/x --if-exists overwrite", "same object"),
        ("mv x in/../x", "same object"),
        ("mv -r gs://raw/in gs://raw/in", "same object"),
        ("mv -r gs://raw/in gs://raw/in/done", "inside the source"),
        ("cp -r in in/done", "inside the source"),
        ("rm -r gs://raw", "--yes"),
        ("rm gs://raw/in/", "add -r"),
        ("rm in", "add -r"),
        ("rm -r -", "-r takes a prefix"),
        ("tag x done", "needs objects in a bucket"),
        ("set-class -r in archive", "needs objects in a bucket"),
        (
            "cp gs://raw/x y --kms-key projects/p/locations/l/keyRings/r/cryptoKeys/k",
            "needs a bucket",
        ),
    ] {
        world.run(command).code(2).says(cause);
    }
    assert_eq!((world.server.mutations().len(), world.names(".").len()), (0, 3));
    world.run("rm -r gs://raw --yes").ok().says("deleted 3 objects");
}

#[test]
fn links_lead_to_no_loss() {
    let world = World::new();
    world.put("real/a", "x");
    world.put("box/b", "x");
    symlink(world.path("real"), world.path("box/link")).unwrap();
    world.run("mv real/a box/link/a --if-exists overwrite").code(1).says("same object");
    world.run("rm -r box").ok().says("deleted 1 object");
    assert_eq!(world.text("real/a"), "x");
}

#[test]
fn a_name_is_not_a_prefix() {
    let world = World::new();
    for name in ["a.csv", "a.csv.bak", "in/a", "in/done/b", "in2/a"] {
        world.put(&format!("gs://raw/{name}"), "x");
    }
    world.run("mv gs://raw/a.csv gs://lake/b.csv").ok();
    world.run("rm gs://raw/in").code(3);
    world.run("mv -r gs://raw/in gs://raw/in/done --no-recurse").ok();
    assert_eq!(world.names("gs://raw"), ["a.csv.bak", "in/done/a", "in/done/b", "in2/a"]);
    assert_eq!(world.names("gs://lake"), ["b.csv"]);
}

#[test]
fn a_source_replaced_during_its_move_is_left_alone() {
    for command in ["mv gs://raw/in/a gs://lake/", "mv -r gs://raw/in gs://lake/"] {
        let world = World::new();
        world.put("gs://raw/in/a", "old");
        world.server.after(|request, server| {
            if request.kind == Kind::Rewrite {
                server.put("raw", "in/a", "new");
            }
            None
        });
        world.run(command).code(1).says("replaced meanwhile");
        assert_eq!([world.text("gs://raw/in/a"), world.text("gs://lake/a")], ["new", "old"]);
    }
}

#[test]
fn a_target_that_appears_after_the_listing_is_kept() {
    let world = World::new();
    world.put("gs://raw/in/a", "ours");
    world.server.before(|request, server| {
        if request.kind == Kind::Rewrite {
            server.put("lake", "a", "theirs");
        }
        None
    });
    world.run("mv -r gs://raw/in gs://lake/").code(1).says("already exists");
    assert_eq!([world.text("gs://raw/in/a"), world.text("gs://lake/a")], ["ours", "theirs"]);
}

#[test]
fn tags_merge_with_one_set_meanwhile() {
    let world = World::new();
    world.put("gs://raw/a", "x");
    let gate = world.server.hold(Kind::Patch);
    let tag = world.command("tag gs://raw/a ours=1").spawn();
    gate.wait_for_request();
    world.server.tag("raw", "a", "theirs", "2");
    gate.release();
    tag.wait().ok();
    assert_eq!(
        json!(world.server.get("raw", "a").unwrap().metadata),
        json!({"ours": "1", "theirs": "2"})
    );
    assert_eq!(world.server.requests_of(Kind::Patch)[0].status, Some(412));
}

#[test]
fn a_move_killed_at_any_mutation_is_completed_by_a_rerun() {
    let command = "mv -r gs://raw/in gs://lake/ --if-exists rename --concurrency 1";
    for mutation in 0..4 {
        let world = World::new();
        for (location, text) in
            [("gs://raw/in/a", "a"), ("gs://raw/in/b", "b"), ("gs://lake/b", "else")]
        {
            world.put(location, text);
        }
        let gate = world.server.hold(Rule::mutations().skip(mutation));
        assert!(world.command(command).kill_at(&gate));
        gate.release();
        world.run(command).ok();
        let texts =
            Vec::from_iter(world.server.list("lake", "").iter().map(|object| object.text()));
        assert_eq!(texts, ["a", "else", "b"], "mutation {mutation}");
        assert_eq!(world.names("gs://raw").len(), 0);
    }
}

#[test]
fn a_dry_run_changes_nothing_and_shows_early_deletions() {
    let world = World::new();
    for (name, days) in [("in/young", 5), ("in/old", 91)] {
        let cold = hours_old(24 * days).storage_class("COLDLINE");
        world.server.put_with("raw", name, "12345", cold);
    }
    world.put("local/a", "x");
    let early = "2 objects (10 B); 1 object (5 B) inside the minimum storage duration";
    for (command, summary) in [
        ("rm -r gs://raw", early),
        ("mv -r gs://raw/in gs://lake/", early),
        ("set-class -r gs://raw/in archive", early),
        ("cp -r gs://raw/in out", "would copy 2 objects (10 B)\n"),
        ("tag -r gs://raw/in done", "would tag 2 objects"),
        ("put gs://lake/a --content x", "would create 1 object"),
        ("mv local/a out/", "would move 1 object"),
        ("rm local/a", "would delete 1 object"),
    ] {
        let output = world.run(&format!("{command} --dry-run --json")).ok().says(summary);
        assert_eq!(output.json()["dry_run"], true);
    }
    assert_eq!(world.server.mutations().len(), 0);
    assert_eq!(world.names("."), ["local/a"]);
}

#[test]
fn a_private_file_stays_private_when_it_is_copied_or_replaced() {
    for command in [
        "cp private target",
        "mv private target",
        "mv private public --if-exists overwrite",
        "cp public private --if-exists overwrite",
        "cp gs://raw/object private --if-exists overwrite",
        "put private --content new --if-exists overwrite",
    ] {
        let world = World::new();
        ["private", "public", "gs://raw/object"].iter().for_each(|name| world.put(name, name));
        fs::set_permissions(world.path("private"), Permissions::from_mode(0o600)).unwrap();
        let event = world.run(&format!("{command} --json")).ok().json();
        let mode = fs::metadata(event["uri"].as_str().unwrap()).unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600, "{command}");
    }
}

use serde_json::json;

use super::support::{assert_ids, lines, pieces};
use crate::{
    harness::{Output, World, eventually},
    support::{assert_error, assert_untouched, committed},
};

const TABLE: &str = "id,n\n1,2\n";

/// Runs the command `line` beside a file `in` that holds `input`.
fn export(world: &World, input: &str, line: &str) -> Output {
    world.put("in", input);
    world.command("run gs://lake/out --exec").arg(line).run()
}

#[track_caller]
fn fails(input: &str, line: &str, cause: &str) {
    let world = World::new();
    let output = export(&world, input, line);
    assert!(!output.stderr.contains("hunter2"), "{}", output.stderr);
    assert_error(output, 1, &["--exec", cause]);
    assert_untouched(&world, "gs://lake/out");
    assert_eq!(pieces(&world, "home"), []);
}

#[test]
fn a_command_that_fails_commits_nothing_and_is_never_quoted() {
    for ending in
        ["exit 7", "printf '{\"id\":'; exit 7", "kill -9 $$", "exec >&-; sleep 0.2; false"]
    {
        fails(&lines(0..400), &format!("PASSWORD=hunter2; cat in; {ending}"), "--exec failed");
    }
}

#[test]
fn a_part_that_fails_commits_nothing_and_is_never_quoted() {
    for (line, cause) in [
        ("KEY=hunter2 sh -c 'cat in; exit 7' | gzip", "exit status: 7"),
        ("cat in | KEY=hunter2 sh -c 'cat; exit 7' | cat", "exit status: 7"),
        ("KEY=hunter2 sh -c 'cat in; kill -9 $$' | gzip", "exit status: 137"),
        ("(KEY=hunter2 sh -c 'cat in; kill -9 $$' && true) | cat", "exit status: 137"),
        ("KEY=hunter2 sh -c 'kill -USR1 $$' && cat in | cat", "exit status"),
        ("KEY=hunter2 yes 1,2 | head -3", "set +o pipefail"),
        ("KEY=hunter2 cat in | | gzip", "syntax error"),
    ] {
        fails(TABLE, line, cause);
    }
}

#[test]
fn a_pipeline_that_succeeds_is_committed() {
    for line in [
        "cat in | gzip",
        r"echo 'id,n\n1,2' | cat",
        r"printf 'id,n\n1,%s\n' $(echo {1..3} | wc -w | tr 1 2) | cat",
        "false | cat || test $? = 1 && cat in",
        "set +o pipefail; { cat in; yes; } | head -2",
    ] {
        let world = World::new();
        export(&world, TABLE, line).ok();
        assert_eq!(committed(&world, "gs://lake/out"), [json!({"id": 1, "n": 2})], "{line}");
    }
}

#[test]
fn a_finished_run_does_not_start_its_command_again() {
    let world = World::new();
    world.put("in", lines(0..10));
    let run = |ending| {
        let command = format!("PASSWORD=hunter2; echo >> starts; cat in; {ending}");
        world.command("run out --run-id nightly --exec").arg(command).run()
    };
    run("false").code(1);
    run("true").ok();
    run("true").ok().says("already committed");
    assert_eq!(world.text("starts"), "\n\n");
    assert_ids(&world, "out", 0..10);
    assert_eq!(world.manifests("out").len(), 1);
    for name in world.names(".") {
        assert!(!String::from_utf8_lossy(&world.get(&name).unwrap()).contains("hunter2"), "{name}");
    }
}

#[test]
fn a_late_type_redoes_the_write_without_running_the_command_again() {
    let world = World::new();
    let command = r#"echo >> starts; echo '{"n":1}'; sleep 0.3; echo '{"n":1.5}'"#;
    world.command("run out.parquet --exec").arg(command).run().ok();
    assert_eq!(world.run("cat out.parquet").ok().records()[1]["n"], 1.5);
    assert_eq!(world.text("starts"), "\n");
}

#[test]
fn sigterm_ends_the_command_and_commits_nothing() {
    let world = World::new();
    let job = world.command("run out --exec").arg("echo '{\"id\":1}'; exec sleep 600").spawn();
    eventually(|| pieces(&world, "home").iter().any(|&(size, _)| size > 0));
    job.stop().code(1).says("nothing was committed");
    assert_eq!(world.names("out"), [""; 0]);
}

#[test]
fn a_dry_run_starts_nothing() {
    let world = World::new();
    let run = world.command("run out --dry-run --exec").arg("touch started").run().ok();
    assert!(!run.stderr.contains("started"));
    assert_eq!(world.names("."), [""; 0]);
}

#[test]
fn the_id_of_a_finished_run_is_refused_for_another_resource() {
    let world = World::new();
    ["orders.csv", "users.csv"].iter().for_each(|name| world.put(name, "id,n\n1,2\n"));
    let export = |table| {
        let run = format!("run out --run-id night --resource {table} --exec");
        world.command(&run).arg(format!("cat {table}.csv")).run()
    };
    export("orders").ok();
    export("orders").ok().says("nothing to do");
    world.run("run orders.csv out --run-id night").ok().says("nothing to do");
    export("users").code(2).says("a --run-id of its own");
    world.run("run users.csv out --run-id night").code(2).says("\"orders\"");
}

//! Pipelines in `--exec`.

use serde_json::json;

use crate::{
    harness::{Output, World},
    support::{assert_error, assert_untouched, committed},
};

fn export(world: &World, line: &str) -> Output {
    world.put("in", "id,n\n1,2\n");
    world.command("run gs://lake/out --exec").arg(line).run()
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
        let world = World::new();
        let output = export(&world, line);
        assert!(!output.stderr.contains("hunter2"), "{}", output.stderr);
        assert_error(output, 1, &["--exec", cause]);
        assert_untouched(&world, "gs://lake/out");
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
        export(&world, line).ok();
        assert_eq!(committed(&world, "gs://lake/out"), [json!({"id": 1, "n": 2})], "{line}");
    }
}

//! The README and docs/ are true: their commands work, and the tests that they name exist.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::json;

use crate::{
    harness::{World, files_below},
    support::{hours_old, ndjson},
};

/// A command with one of these never ends, or needs another system, so it is only checked.
const ONLY_CHECKED: [&str; 3] = ["--watch", "psql", "tail -F"];

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The paths in the project of the files below one of its folders.
fn files(folder: &str) -> Vec<String> {
    files_below(&project(folder)).iter().map(|name| format!("{folder}/{name}")).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Each command of `page` that starts the binary, on one line and without its comment.
fn commands(page: &str) -> Vec<String> {
    let script = blocks(page, "sh").collect::<String>().replace("cargo run -- ", "bucketline ");
    let script = script.replace("\\\n", " ").replace("|\n", "| ");
    let lines = script.lines().map(|line| line.split(" # ").next().unwrap().trim());
    let calls = lines.filter(|line| !line.starts_with('#') && line.contains("bucketline "));
    calls.map(Into::into).collect()
}

/// All that the commands of `page` expect to find.
fn prepared(page: &str) -> World {
    let world = World::new();
    for example in files("examples") {
        world.put(&example, fs::read(project(&example)).unwrap());
    }
    ["archive", "drops", "my-lake"].iter().for_each(|name| world.server.create_bucket(name));
    for (bucket, name) in [
        ("raw", "in/orders.csv"),
        ("archive", "2025/orders.csv"),
        ("drops", "orders/orders.csv"),
        ("lake", "written/orders_west"),
    ] {
        world.server.put_with(bucket, name, world.text("examples/orders.csv"), hours_old(48));
    }
    let written = json!({"bucket": "lake", "objectKey": "written/orders_west", "recordCount": 6});
    world.put("events.ndjson", ndjson([written]));
    let event = json!({"country": "DE", "ts": "2025-03-02T04:05:06Z", "user": {"org": "acme"}});
    world.put("in/a.ndjson", ndjson([event]));
    world.put("app.log", "2026-09-10 WARN slow\n  and more\n");
    blocks(page, "yaml").take(1).for_each(|job| world.put("job.yaml", job));
    world.run("run examples/events.ndjson gs://lake/events").ok();
    if page.contains("gs://lake/small") {
        world.run("run in gs://lake/small --resource events --partition-by dt=day(ts)").ok();
    }
    world
}

#[test]
fn every_command_works() {
    let mut count = 0;
    for path in [vec!["README.md".into()], files("docs")].concat() {
        let page = fs::read_to_string(project(&path)).unwrap();
        let (world, commands) = (prepared(&page), commands(&page));
        for command in &commands {
            assert!(!command.contains("endpoint"), "it would leave the test server: {command}");
            let line = match ONLY_CHECKED.iter().any(|mark| command.contains(mark)) {
                true => format!("{} --dry-run", &command[command.find("bucketline ").unwrap()..]),
                false => command.clone(),
            };
            let output = world.shell(&line).run();
            // The status of a pipeline is only that of its last part.
            let is_clean = output.status.success() && !output.stderr.contains("error: ");
            let had_input = !output.stderr.contains("there is nothing in");
            assert!(is_clean && had_input, "{path}: {line}\n{}", output.stderr);
        }
        count += commands.len();
    }
    assert!(count >= 25, "only {count} commands were found");
}

#[test]
fn each_counterpart_of_another_tool_names_its_tests() {
    let sources = [files("crates"), files("tests/it")].concat().into_iter();
    let sources = sources.filter(|path| path.ends_with(".rs"));
    let code: String = sources.map(|path| fs::read_to_string(project(&path)).unwrap()).collect();
    let rows = include_str!("../../docs/coming-from.md").lines();
    for row in rows.filter(|row| row.starts_with("| ") && *row != "| There | Here |") {
        let (_, tests) = row.trim_end_matches(" --> |").split_once("<!-- ").expect(row);
        for test in tests.split(' ') {
            assert!(code.contains(&format!("fn {test}()")), "there is no test {test}");
        }
    }
}

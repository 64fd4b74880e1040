//! `--shard`: several processes, one state, one schema.

use bucketline::reader::Shard;
use bucketline_testkit::{Kind, Rule};
use parquet::file::reader::FileReader;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{
    harness::{Output, Process, World, eventually},
    support::{
        assert_error, await_reading, committed, data_objects, ids, ndjson, open_parquet, remove,
        rescued, writes,
    },
};

const LAKE: &str = "gs://lake/out";
const JOB: &str = "run gs://raw/in gs://lake/out --to parquet --lease 2s --json";
const FILES: u64 = 16;
const ROWS: u64 = 3;

fn name(file: u64) -> String {
    format!("in/{file}.ndjson")
}

fn owner(file: u64, count: u32) -> u32 {
    (0..count).find(|&index| Shard::new(index, count).unwrap().owns(&name(file))).unwrap()
}

/// Each of four shards has a column of its own, and its own idea of `v`.
fn record(id: u64) -> Value {
    let shard = owner(id / ROWS, 4);
    let v = [json!(id), json!(true), json!(format!("x{id}")), json!([id])][shard as usize].clone();
    json!({"id": id, "v": v, format!("only{shard}"): id})
}

fn add(world: &World, file: u64) {
    let records: Vec<_> = (file * ROWS..(file + 1) * ROWS).map(record).collect();
    world.put(&format!("gs://raw/{}", name(file)), ndjson(&records));
}

fn world() -> World {
    let world = World::new();
    (0..FILES).for_each(|file| add(&world, file));
    world
}

fn spawn(world: &World, flags: &str, shard: &str) -> Process {
    world.command(&format!("{JOB} {flags} --shard {shard}")).spawn()
}

/// Which shard has to rescue values depends on which was first.
#[track_caller]
fn done(process: Process) -> Output {
    process.wait().done()
}

/// Checks that each record is there once with all its values, and that the columns of any object
/// are the first ones of the widest.
#[track_caller]
fn assert_landed(world: &World, files: u64) {
    let mut rows = committed(world, LAKE);
    rows.sort_by_key(|row| row["id"].as_u64());
    assert_eq!(rows.len() as u64, files * ROWS);
    for (id, row) in (0..).zip(&rows) {
        let rescued = rescued(row);
        for (column, value) in record(id).as_object().unwrap() {
            let kept = rescued.get(column).unwrap_or(&row[column]);
            let as_text = Value::String(value.to_string());
            assert!(kept == value || *kept == as_text, "{column} is not {value} in {row}");
        }
    }
    let columns = |location: &String| {
        let file = open_parquet(world, location);
        file.metadata().file_metadata().schema().get_fields().to_vec()
    };
    let schemas: Vec<_> = data_objects(world, LAKE).iter().map(columns).collect();
    let widest = schemas.iter().max_by_key(|columns| columns.len()).unwrap();
    assert_eq!(widest.len(), 7);
    for columns in &schemas {
        assert!(widest.starts_with(columns), "{columns:?} against {widest:?}");
        assert!(columns.iter().any(|column| column.name() == "_rescued"));
    }
}

/// All four start before any has published a column. One dies just after its commit point.
fn four_shards_and_a_kill(flags: &str, state: &str) -> World {
    let world = world();
    let reading = world.server.hold(Rule::on(Kind::Download).name_contains("in/").always());
    let mut shards = Vec::from_iter((0..4).map(|i| spawn(&world, flags, &format!("{i}/4"))));
    let head = |index| world.get(&format!("{state}/_shards/{index}/_head.json"));
    eventually(|| (0..4).all(|index| head(index).is_some()));
    let victim: Value = serde_json::from_slice(&head(3).unwrap()).unwrap();
    let job = victim["head"]["job"].as_str().unwrap();
    let publishing = world.server.hold(Rule::on(Kind::Move).name_contains(job));
    reading.release();
    publishing.wait_for_request();
    shards.pop().unwrap().kill();
    let logs: String = shards.into_iter().map(|shard| done(shard).stderr).collect();
    assert!(logs.contains("another shard has published other columns"), "{logs}");
    assert!(world.get(&format!("{LAKE}/_runs/r/_SUCCESS.json")).is_none());
    done(spawn(&world, flags, "3/4")).says("this is shard 3/4").says("an earlier process");
    assert_landed(&world, FILES);
    world
}

#[test]
fn continuous_shards_deliver_each_record_once_with_one_schema() {
    for state in ["st", "gs://lake/st"] {
        let flags = format!("--state {state} --roll-records 7");
        let world = four_shards_and_a_kill(&flags, state);
        add(&world, FILES);
        let again = Vec::from_iter((0..4).map(|i| spawn(&world, &flags, &format!("{i}/4"))));
        again.into_iter().for_each(|shard| drop(done(shard)));
        assert_landed(&world, FILES + 1);
        let manifests = world.manifests(LAKE);
        assert!(manifests.iter().all(|manifest| manifest["run"] == manifests[0]["run"]));
    }
}

#[test]
fn bounded_shards_deliver_each_record_once_under_one_manifest() {
    let in_folder = "--run-id r --mode bounded --state st";
    for (flags, state) in [("--run-id r", "gs://lake/out/_runs/r"), (in_folder, "st")] {
        let world = four_shards_and_a_kill(flags, state);
        let [manifest] = &world.manifests(LAKE)[..] else { panic!("not one manifest") };
        assert_eq!(manifest["schemas"]["in"].as_array().unwrap().len(), 7);
        world.run("verify gs://lake/out --deep").ok();
        assert_eq!(done(spawn(&world, flags, "1/4")).json()["already_committed"], true);
    }
}

#[test]
fn the_manifest_survives_the_death_of_the_last_shard_and_a_tie() {
    let (world, flags) = (world(), "--run-id r --rejects gs://lake/bad");
    world.put("gs://raw/in/bad.ndjson", "{\"id\":\n");
    assert_eq!(done(spawn(&world, flags, "0/2")).json()["manifests"], json!([]));
    assert_eq!(world.run("cat gs://lake/out").ok().stdout, "");

    let last_step = || Rule::mutations().name_contains("_SUCCESS").always();
    let (gate, last) = (world.server.hold(last_step()), spawn(&world, flags, "1/2"));
    gate.wait_for_request();
    last.kill();
    world.server.clear_faults();
    assert_eq!(world.manifests(LAKE).len(), 0);

    let tie = world.server.hold(last_step());
    let both = ["0/2", "1/2"].map(|shard| spawn(&world, flags, shard));
    eventually(|| tie.held() >= 2);
    tie.release();
    let manifest = "gs://lake/out/_runs/r/_SUCCESS.json";
    for shard in both {
        assert_eq!(done(shard).json()["manifests"], json!([manifest]));
    }
    assert_landed(&world, FILES);
    assert_eq!(committed(&world, "gs://lake/bad").len(), 1);

    let bytes = world.text(manifest);
    remove(&world, manifest);
    done(spawn(&world, flags, "0/2"));
    assert_eq!(world.text(manifest), bytes);
}

/// Starts shard 0/2 as a watch, and lets it read only once shard 1/2 has published other columns.
fn overtaken_watch(world: &World, flags: &str) -> Process {
    let reading = world.server.hold(Rule::on(Kind::Download).name_contains("in/"));
    let watcher = spawn(world, &format!("--state st --watch --poll 50ms {flags}"), "0/2");
    reading.wait_for_request();
    done(spawn(world, "--state st", "1/2"));
    reading.release();
    watcher
}

#[test]
fn a_stopped_shard_leaves_a_conflicting_write_to_its_next_start() {
    let world = world();
    let mut watcher = overtaken_watch(&world, "--roll-idle 1h");
    await_reading(&world);
    watcher.signal(Signal::TERM);
    done(watcher).says("the next run reads the last records again");
    assert_eq!(world.manifests(LAKE).len(), 1);
    done(spawn(&world, "--state st", "0/2"));
    assert_landed(&world, FILES);
}

#[test]
fn a_watching_shard_redoes_a_write_that_went_idle() {
    let world = world();
    let mut watcher = overtaken_watch(&world, "--roll-idle 500ms");
    eventually(|| writes(&world, LAKE).iter().sum::<u64>() >= FILES * ROWS);
    watcher.signal(Signal::TERM);
    done(watcher).says("another shard has published other columns");
    assert_landed(&world, FILES);
}

#[test]
fn what_shards_cannot_do_is_refused_before_anything_is_written() {
    let world = world();
    world.run("run gs://raw/in out --state split --shard 0/2").ok();
    world.run("run gs://raw/in out --state whole").ok();
    // State in a folder is locked before it is read.
    let names =
        || Vec::from_iter(world.names(".").into_iter().filter(|it| !it.ends_with("/_lock")));
    let before = names();
    let pubsub = "--discover pubsub --subscription projects/p/subscriptions/s";
    for (args, words) in [
        ("run gs://raw/in out --state split --shard 0/3", "has 2 shards, not 3"),
        ("run gs://raw/in out --state split", "a job with shards"),
        ("run gs://raw/in out --state whole --shard 0/2", "a job without shards"),
        ("run gs://raw/in other --state split --shard 1/2", "another job"),
        ("run gs://raw/in out --shard 2/2", "counts from 0"),
        ("run gs://raw/in out --shard 0/2", "--run-id"),
        ("run gs://raw/in out --shard 0/2 --watch", "--state"),
        ("run gs://raw/in out.csv --shard 0/2", "one file"),
        ("run - out --shard 0/2", "a pipe"),
        ("run --exec true out --shard 0/2", "--exec"),
        ("cat - --shard 0/2", "a pipe"),
        (&format!("run gs://raw/in out --state new --shard 0/2 {pubsub}"), "its own subscription"),
    ] {
        assert_error(world.run(args), 2, &[words]);
        assert_eq!(names(), before, "{args}");
    }
    assert_eq!(world.server.mutations().len(), 0);
}

#[test]
fn damaged_shared_state_is_an_error_until_it_is_reset() {
    let world = world();
    let run = || world.run("run gs://raw/in out --state st --shard 0/2");
    run().ok();
    world.put("st/_head.json", world.text("st/_head.json").replace("\"shards\":2", "\"shards\":3"));
    assert_error(run(), 1, &["checksum"]);
    remove(&world, "st/_head.json");
    assert_error(run(), 1, &["_head.json is missing"]);
    world.run("state reset st").ok();
    run().ok();
}

#[test]
fn schedulers_fill_in_the_shard() {
    let world = world();
    let with = |args: &str, variables: &str| {
        let pairs = variables.split(' ').map(|pair| pair.split_once('=').unwrap());
        pairs.fold(world.command(args), |command, (name, value)| command.env(name, value)).run()
    };
    for (flags, variables, index, count) in [
        ("", "CLOUD_RUN_TASK_INDEX=1 CLOUD_RUN_TASK_COUNT=4", 1, 4),
        ("", "BATCH_TASK_INDEX=2 BATCH_TASK_COUNT=3", 2, 3),
        ("", "JOB_COMPLETION_INDEX=0 BUCKETLINE_SHARDS=2", 0, 2),
        ("", "CLOUD_RUN_TASK_INDEX=0 CLOUD_RUN_TASK_COUNT=1", 0, 1),
        ("--shard 3/4", "BATCH_TASK_INDEX=2 BATCH_TASK_COUNT=3", 3, 4),
        ("--shard 0/1", "JOB_COMPLETION_INDEX=2", 0, 1),
    ] {
        let output = with(&format!("cat gs://raw/in {flags}"), variables).ok();
        let mut ids = ids(&output.records());
        ids.sort_unstable();
        let own = (0..FILES * ROWS).filter(|id| owner(id / ROWS, count) == index);
        assert_eq!(ids, Vec::from_iter(own), "{variables}");
        assert_eq!(output.stderr.contains(&format!("shard {index}/{count}")), count > 1);
    }
    assert_error(with("cat gs://raw/in", "JOB_COMPLETION_INDEX=0"), 2, &["BUCKETLINE_SHARDS"]);
    for index in 0..2 {
        let task = format!("CLOUD_RUN_TASK_INDEX={index} CLOUD_RUN_TASK_COUNT=2");
        let output = with("run gs://raw/in out --json", &(task + " CLOUD_RUN_EXECUTION=job-x7"));
        assert_eq!(output.ok().json()["shard"], format!("{index}/2"));
    }
    assert_eq!(world.manifests("out")[0]["run"], "job-x7");
    assert_eq!(committed(&world, "out").len() as u64, FILES * ROWS);
}

#[test]
fn the_state_commands_see_all_shards() {
    let world = world();
    let run = |flags: &str| world.run(&format!("run gs://raw/in out --state st --json {flags}"));
    for file in 0..FILES {
        world.put(&format!("gs://lake/done/{file}.ndjson"), "taken");
    }
    for shard in ["0/2", "1/2"] {
        let args = format!("run gs://raw/in out --state st --shard {shard} --after-read");
        world.command(&args).arg("mv gs://lake/done/").run().code(3);
    }
    let shown = world.run("state show st --json").ok().json();
    let objects =
        shown["each"].as_array().unwrap().iter().map(|it| it["objects"].as_u64().unwrap());
    assert_eq!((&shown["shards"], objects.sum::<u64>()), (&json!(2), FILES));
    for index in 0..2 {
        let name = name((0..FILES).find(|&file| owner(file, 2) == index).unwrap());
        let explained = world.run(&format!("state explain st gs://raw/{name} --json")).ok().json();
        assert_eq!(explained["next"], "skip it: already read");
    }
    (0..FILES).for_each(|file| remove(&world, &format!("gs://lake/done/{file}.ndjson")));
    assert_eq!(world.run("state retry st --json").ok().json()["actions_done"], FILES);

    (0..FILES).for_each(|file| add(&world, file));
    world.run("state reset st").ok();
    let written = |shard| run(shard).ok().json()["rows_written"].as_u64().unwrap();
    let each = ["--shard 0/3", "--shard 1/3", "--shard 2/3"].map(written);
    assert_eq!(each.iter().sum::<u64>(), FILES * ROWS);
}

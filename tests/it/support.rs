//! Inputs, and ways to read outputs back without the product's own decoders.

use std::{
    collections::BTreeSet,
    io::{Read, Write},
    ops::Range,
};

use bucketline_testkit::Kind;
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use parquet::{
    file::reader::{FileReader, SerializedFileReader},
    record::{Field, Row},
};
use serde_json::{Value, json};

use crate::harness::{Output, World};

/// Keeps the waits between retries short.
pub const QUICK: &str = "--retry-interval 1ms";
/// This many [`wide`] records pass 4 MiB: the sample, and the largest object that is fetched whole.
pub const PAST_THE_SAMPLE: u64 = 2600;

/// Runs `test` with a source and a destination folder: first local ones, then ones in buckets.
pub fn everywhere(test: impl Fn(&World, &str, &str)) {
    for (source, destination) in [("in", "out"), ("gs://raw/in", "gs://lake/out")] {
        println!("from {source} to {destination}");
        test(&World::new(), source, destination);
    }
}

/// Runs `args`, and checks that a late value made the run start again. With more threads it would
/// read further ahead, and might see that value in time.
#[track_caller]
pub fn run_with_redo(world: &World, args: &str) -> Output {
    world.command(args).env("RAYON_NUM_THREADS", "1").run().ok().says("afresh")
}

pub fn numbered(ids: Range<u64>) -> Vec<Value> {
    ids.map(|id| json!({"id": id, "label": format!("row {id}")})).collect()
}

/// Records of about 2 kB each, which hardly compress.
pub fn wide(ids: Range<u64>) -> Vec<Value> {
    let record = |id| {
        let mut random = fastrand::Rng::with_seed(id);
        let noise: String = (0..64).map(|_| format!("{:032x}", random.u128(..))).collect();
        json!({"id": id, "noise": format!("x{noise}")})
    };
    ids.map(record).collect()
}

pub fn ndjson(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// How the product names `location`.
pub fn uri(world: &World, location: &str) -> String {
    match location.starts_with("gs://") {
        true => location.into(),
        false => world.path("").canonicalize().unwrap().join(location).display().to_string(),
    }
}

pub fn remove(world: &World, location: &str) {
    match location.strip_prefix("gs://").and_then(|rest| rest.split_once('/')) {
        Some((bucket, name)) => world.server.delete(bucket, name),
        None => std::fs::remove_file(world.path(location)).unwrap(),
    }
}

/// The names below `folder` that a query engine would read.
pub fn data_names(world: &World, folder: &str) -> Vec<String> {
    let is_visible = |name: &String| !name.split('/').any(|part| part.starts_with(['_', '.']));
    world.names(folder).into_iter().filter(is_visible).collect()
}

/// The location of the one data object below `folder`.
#[track_caller]
pub fn only_object(world: &World, folder: &str) -> String {
    let names = data_names(world, folder);
    assert_eq!(names.len(), 1, "{names:?}");
    format!("{folder}/{}", names[0])
}

pub fn open_parquet(world: &World, location: &str) -> impl FileReader + use<> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(&world.get(location).unwrap()).unwrap();
    SerializedFileReader::new(file).unwrap()
}

/// The records of an object, read as its extension says. Parquet's decimals and times become text.
pub fn records(world: &World, location: &str) -> Vec<Value> {
    if location.ends_with(".parquet") {
        let file = open_parquet(world, location);
        return file.get_row_iter(None).unwrap().map(|row| object(&row.unwrap())).collect();
    }
    let mut text = String::new();
    if location.ends_with(".gz") {
        // Like many readers, this one stops after the first member.
        GzDecoder::new(&*world.get(location).unwrap()).read_to_string(&mut text).unwrap();
    } else {
        text = world.text(location);
    }
    match location.trim_end_matches(".gz").ends_with(".json") {
        true => serde_json::from_str(&text).unwrap(),
        false => text.lines().map(|line| serde_json::from_str(line).unwrap()).collect(),
    }
}

fn object(row: &Row) -> Value {
    row.get_column_iter().map(|(name, field)| (name.clone(), value(field))).collect()
}

fn value(field: &Field) -> Value {
    match field {
        Field::Null => Value::Null,
        Field::Bool(flag) => json!(flag),
        Field::Long(number) => json!(number),
        Field::Double(number) => json!(number),
        Field::Str(text) => json!(text),
        Field::Group(row) => object(row),
        Field::ListInternal(list) => list.elements().iter().map(value).collect(),
        Field::Date(days) => json!(format!("day {days}")),
        Field::TimestampMicros(micros) => {
            json!(format!("at {}", jiff::Timestamp::from_microsecond(*micros).unwrap()))
        }
        other => json!(other.to_string()),
    }
}

/// The records that the manifests of `destination` list, each entry checked against its object.
pub fn listed(world: &World, destination: &str) -> Vec<(String, Vec<Value>)> {
    let root = format!("{}/", uri(world, destination));
    let mut objects = Vec::new();
    for manifest in world.manifests(destination) {
        let entries = manifest["resources"].as_array().unwrap();
        assert!(entries.is_sorted_by_key(|entry| entry["key"].as_str()), "{manifest}");
        for entry in entries {
            let location = entry["uri"].as_str().unwrap();
            let (bytes, records) = (world.get(location).expect(location), records(world, location));
            assert_eq!(entry["rows"], records.len(), "{location}");
            assert_eq!(entry["bytes"], bytes.len(), "{location}");
            assert_eq!(entry["crc32c"], format!("{:08x}", crc32c::crc32c(&bytes)), "{location}");
            objects.push((location.strip_prefix(&root).unwrap().to_owned(), records));
        }
    }
    objects
}

/// The records of `destination`, which holds nothing but true manifests and what they list.
pub fn committed(world: &World, destination: &str) -> Vec<Value> {
    let (names, records): (BTreeSet<_>, Vec<_>) = listed(world, destination).into_iter().unzip();
    let mut present = world.names(destination);
    present.retain(|name| !name.starts_with("_runs/"));
    assert_eq!(present, Vec::from_iter(names));
    records.concat()
}

/// Compares many records, and prints only the first that differs.
#[track_caller]
pub fn assert_same(actual: &[Value], expected: &[Value]) {
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert_eq!(actual, expected, "record {index}");
    }
    assert_eq!(actual.len(), expected.len());
}

#[track_caller]
pub fn assert_untouched(world: &World, destination: &str) {
    assert_eq!(world.names(destination), [""; 0]);
    assert_no_bytes_left_in_uploads(world);
}

/// An upload whose start was never answered holds nothing, and has no address to cancel it by.
#[track_caller]
pub fn assert_no_bytes_left_in_uploads(world: &World) {
    let sessions = |kind| {
        let requests = world.server.requests_of(kind);
        BTreeSet::from_iter(requests.iter().map(|request| request.query("upload_id")))
    };
    let ended = &sessions(Kind::CancelUpload) | &sessions(Kind::FinalizeUpload);
    assert!(sessions(Kind::UploadChunk).is_subset(&ended), "an upload was left open");
}

/// Checks the exit code, and that there is one error, which holds all of `words`.
#[track_caller]
pub fn assert_error(output: Output, code: i32, words: &[&str]) {
    let stderr = output.code(code).stderr;
    assert_eq!(stderr.lines().filter(|line| line.starts_with("error: ")).count(), 1, "{stderr}");
    let error = &stderr[stderr.find("error: ").unwrap()..];
    for word in words {
        assert!(error.contains(word), "no {word:?} in: {error}");
    }
}

//! Ways to read outputs back without the product's own decoders.

use std::{
    collections::BTreeSet,
    io::{Read, Write},
};

use flate2::read::GzDecoder;
use parquet::{
    file::reader::{FileReader, SerializedFileReader},
    record::{Field, Row},
};
use serde_json::{Value, json};

use super::uri;
use crate::harness::World;

pub fn ids(records: &[Value]) -> Vec<u64> {
    records.iter().map(|record| record["id"].as_u64().unwrap()).collect()
}

/// The entries of all manifests under `root`, oldest first.
pub fn entries(world: &World, root: &str) -> Vec<Value> {
    let of = |manifest: &Value| manifest["resources"].as_array().unwrap().clone();
    world.manifests(root).iter().flat_map(of).collect()
}

/// The records of each committed write, oldest first.
pub fn writes(world: &World, destination: &str) -> Vec<u64> {
    let rows = |manifest: &Value| {
        let entries = manifest["resources"].as_array().unwrap();
        entries.iter().map(|entry| entry["rows"].as_u64().unwrap()).sum()
    };
    world.manifests(destination).iter().map(rows).collect()
}

/// The values that a record keeps in `_rescued`, or null.
pub fn rescued(record: &Value) -> Value {
    record["_rescued"].as_str().map_or(Value::Null, |text| serde_json::from_str(text).unwrap())
}

/// All names below a destination but those of its manifests.
pub fn beside_manifests(world: &World, root: &str) -> Vec<String> {
    world.names(root).into_iter().filter(|name| !name.starts_with("_runs/")).collect()
}

/// The names below `folder` that a query engine would read.
pub fn data_names(world: &World, folder: &str) -> Vec<String> {
    let is_visible = |name: &String| !name.split('/').any(|part| part.starts_with(['_', '.']));
    world.names(folder).into_iter().filter(is_visible).collect()
}

/// The locations of those objects.
pub fn data_objects(world: &World, folder: &str) -> Vec<String> {
    data_names(world, folder).iter().map(|name| format!("{folder}/{name}")).collect()
}

/// The location of the one data object below `folder`.
#[track_caller]
pub fn only_object(world: &World, folder: &str) -> String {
    let mut objects = data_objects(world, folder);
    assert_eq!(objects.len(), 1, "{objects:?}");
    objects.remove(0)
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
    assert_eq!(beside_manifests(world, destination), Vec::from_iter(names));
    records.concat()
}

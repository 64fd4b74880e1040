//! Avro of random schemas, beside another implementation's reading of it.

use arrow_array::RecordBatch;
use arrow_avro::reader::ReaderBuilder;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use bucketline_schema::Chunk;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{
    avro::{file, long, sized},
    case,
};

fn random_type(random: &mut Rng, depth: u32) -> Value {
    let name = format!("n{}", random.u64(..));
    let plain = match random.u8(..if depth > 0 { 17 } else { 11 }) {
        at @ 0..7 => {
            json!(["boolean", "int", "long", "float", "double", "bytes", "string"][at as usize])
        }
        7 => json!({"type": "int", "logicalType": "time-millis"}),
        8 => json!({"type": "enum", "name": name, "symbols": ["a", "bb", "ccc"]}),
        9 => json!({"type": "fixed", "name": name, "size": random.u8(1..40)}),
        10 => {
            let digits = [38, 60][random.usize(..2)];
            json!({"type": "bytes", "logicalType": "decimal", "precision": digits, "scale": 2})
        }
        11 | 12 => json!({"type": "array", "items": random_type(random, depth - 1)}),
        13 | 14 => json!({"type": "map", "values": random_type(random, depth - 1)}),
        _ => random_record(random, depth - 1),
    };
    match random.u8(..3) {
        0 => json!(["null", plain]),
        1 => json!([plain, "null"]),
        _ => plain,
    }
}

fn random_record(random: &mut Rng, depth: u32) -> Value {
    let name = format!("n{}", random.u64(..));
    let field = |at| json!({"name": format!("f{at}"), "type": random_type(random, depth)});
    json!({"type": "record", "name": name, "fields": Vec::from_iter((0..3).map(field))})
}

fn random_value(random: &mut Rng, of: &Value) -> Vec<u8> {
    if let Some(branches) = of.as_array() {
        let at = random.usize(..branches.len());
        return [long(at as i64), random_value(random, &branches[at])].concat();
    }
    let length = random.usize(..40);
    let mut bytes = |length| Vec::from_iter((0..length).map(|_| random.u8(..)));
    match of["logicalType"].as_str().or(of["type"].as_str()).or(of.as_str()).unwrap() {
        "null" => Vec::new(),
        "float" => bytes(4),
        "double" => bytes(8),
        "bytes" => sized(bytes(length)),
        "decimal" => sized(bytes(1 + length % 15)),
        "fixed" => bytes(of["size"].as_u64().unwrap() as usize),
        "string" => sized("é".repeat(length)),
        "boolean" => vec![random.u8(..2)],
        "int" => long((random.i32(..) >> random.u32(..32)).into()),
        "long" => long(random.i64(..) >> random.u32(..64)),
        "time-millis" => long(random.i64(0..86_400_000)),
        "enum" => long(random.i64(0..3)),
        "record" => {
            let fields = of["fields"].as_array().unwrap().iter();
            fields.flat_map(|field| random_value(random, &field["type"])).collect()
        }
        _ => (0..length % 3).flat_map(|_| random_block(random, of)).chain(long(0)).collect(),
    }
}

/// Two items of an array or a map, under either sort of count.
fn random_block(random: &mut Rng, of: &Value) -> Vec<u8> {
    let mut item = || match of.get("values") {
        Some(values) => [sized(random.u32(..).to_string()), random_value(random, values)].concat(),
        None => random_value(random, &of["items"]),
    };
    let items = [item(), item()].concat();
    if random.bool() { [long(2), items].concat() } else { [long(-2), sized(items)].concat() }
}

fn cells(batch: &RecordBatch) -> Vec<String> {
    let options = FormatOptions::new().with_null("null");
    let columns = batch.columns().iter().map(|it| ArrayFormatter::try_new(it, &options).unwrap());
    let rows = 0..batch.num_rows();
    columns
        .flat_map(|it| Vec::from_iter(rows.clone().map(|row| it.value(row).to_string())))
        .collect()
}

#[test]
fn values_agree_and_damage_never_panics() {
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let schema = random_record(&mut random, 2);
        let mut records: Vec<_> =
            (0..12).flat_map(|_| random_value(&mut random, &schema)).collect();
        let bytes = file(&schema, "null", &[(12, records.clone())]);
        let theirs = ReaderBuilder::new().build(&bytes[..]).unwrap().next().unwrap().unwrap();

        let Chunk::Batch(ours) = case("in.avro", &bytes).first_output().chunk else {
            panic!("not typed")
        };
        assert_eq!(cells(&ours), cells(&theirs), "seed {seed}");

        let at = random.usize(..records.len());
        records[at] = random.u8(..);
        let damaged = case("in.avro", file(&schema, "null", &[(12, records)]));
        if let Err(error) = damaged.resolve(&damaged.blocks(None).unwrap()) {
            assert!(error.to_string().contains("damaged"), "seed {seed}: {error}");
        }
    }
}
